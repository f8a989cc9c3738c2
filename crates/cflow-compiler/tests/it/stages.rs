//! Graphs from stage lists, and what a revision keeps.

use cflow_compiler::stages::{Proposed, Stage, build, check_grounding, contract_of, outline};
use cflow_compiler::{Catalogue, Contract, FlowSource, hello_world};
use cflow_core::{Code, Result};
use serde_json::{Value, json};

use crate::files::FULL;
use crate::read;

fn revise(base: &FlowSource, stages: Value) -> Result<FlowSource> {
    let built =
        build(base, &serde_json::from_value::<Vec<Stage>>(stages).unwrap(), &Catalogue::new())?;
    cflow_compiler::compile(&built, &Catalogue::new()).map(|_| built)
}

fn draft(stages: Value) -> Result<FlowSource> {
    let mut base = FlowSource::default();
    base.flow_draft.flow_id = "f".into();
    revise(&base, stages)
}

fn step(name: &str) -> Value {
    json!({ "name": name, "does": format!("Do {name}") })
}

fn edges(source: &FlowSource) -> String {
    Vec::from_iter(source.flow_draft.edges.iter().map(|it| format!("{}>{}", it.from, it.to)))
        .join(" ")
}

#[test]
fn parallel_groups_and_branches_become_the_same_graph_every_time() {
    let stages = json!([
        { "kind": "parallel", "routes": [{ "stages": [step("a")] }, { "stages": [step("b"), step("c")] }] },
        { "kind": "branch", "name": "Good?", "routes": [
            { "caseId": "no", "condition": "It is bad", "endsFlow": true },
            { "caseId": "yes", "condition": "It is good", "stages": [{ "kind": "approval", "name": "Ask", "does": "Go?" }] },
        ] },
        { "kind": "command", "name": "Ship", "command": "make ship" },
    ]);
    let source = draft(stages.clone()).unwrap();
    assert_eq!(
        edges(&source),
        "$entry>step-1 $entry>step-2 step-2>step-3 step-1>join-1 step-3>join-1 join-1>branch-1 \
         branch-1>step-4 step-4>step-5 branch-1>output step-5>output"
    );
    assert_eq!(draft(stages).unwrap(), source);
    assert_eq!(
        draft(Value::from_iter((0..40).map(|it| step(&it.to_string()))))
            .unwrap()
            .flow_draft
            .limits
            .max_node_dispatches,
        Some(41)
    );
}

#[test]
fn an_ill_formed_list_is_refused_whole_and_an_answer_has_no_room_for_edges() {
    let ending = |case: &str| json!({ "caseId": case, "condition": case, "endsFlow": true });
    for stages in [
        json!([]),
        json!([{ "name": "Idle" }]),
        json!([{ "name": "Unknown", "cfId": "absent" }]),
        json!([{ "kind": "branch", "routes": [ending("a")] }]),
        json!([{ "kind": "branch", "routes": [ending("a"), ending("b")] }, step("late")]),
    ] {
        assert_eq!(draft(stages).unwrap_err().code(), Code::RuntimeProposalInvalid);
    }
    let contract = Contract::new(&contract_of::<Proposed>()).unwrap();
    let answer = json!({ "flowName": "F", "stages": [{ "kind": "cf-call", "name": "a", "does": "b", "cfId": null, "cond": null, "routes": [] }] });
    assert_eq!(contract.breach(&answer), None);
    for (pointer, key) in
        [("", "edges"), ("", "planHash"), ("/stages/0", "version"), ("/stages/0", "programHash")]
    {
        let mut answer = answer.clone();
        answer.pointer_mut(pointer).unwrap()[key] = json!("x");
        assert!(contract.breach(&answer).is_some(), "{key}");
    }
}

#[test]
fn a_revision_keeps_all_that_it_does_not_mention() {
    for base in [hello_world(), read(FULL).unwrap().source().clone()] {
        let mut same = revise(&base, json!(outline(&base))).unwrap();
        same.flow_draft.revision -= 1;
        assert_eq!(same, base);
    }

    let text = "steps:
      - { id: a, run: make, effects: [], retry: 3, on_failure: tell }
      - { id: b, agent: codex, does: Old, timeout: 1m }
      - { id: c, needs: [a], value: 1 }
      - { id: d, needs: [b, c], value: 2 }
      - { id: tell, run: mail }";
    let base = read(text).unwrap().source().clone();
    let group = json!({ "kind": "parallel", "routes": [{ "stages": [{ "id": "b", "does": "New" }] }, { "stages": [{ "id": "c" }] }] });
    let revised = revise(&base, json!([{ "id": "a" }, group, step("last")])).unwrap();
    assert_eq!(
        edges(&revised),
        "$entry>a a>b a>c b>join-1 c>join-1 join-1>step-1 step-1>$output a>tell tell>$output"
    );
    let [old, new] = [&base, &revised].map(|it| &it.flow_draft.nodes);
    assert_eq!(
        (&new[0], &new[1].executor, new[1].timeout_ms),
        (&old[0], &old[1].executor, Some(60_000))
    );
    assert_eq!((&*revised.cf_drafts[0].does, revised.cf_drafts[0].revision), ("New", 2));
}

#[test]
fn a_quote_must_be_long_enough_and_really_there() {
    let documents = [
        "# Release\n\nFirst **run the tests**,\nthen tag the commit.",
        "发布之前，必须先运行全部测试。",
    ];
    let cases = [
        (json!("first run the tests, then"), None),
        (json!("Run the tests … tag the commit"), None),
        (json!("必须先运行全部测试"), None),
        (json!("ＲＵＮ the tests then"), None),
        (json!("test"), Some(Code::RuntimeProposalUngrounded)),
        (json!("f…i…r…s…t…r…u…n…t…h…e…t"), Some(Code::RuntimeProposalUngrounded)),
        (json!("tag the commit … run the tests"), Some(Code::RuntimeProposalUngrounded)),
        (json!("then deploy to production"), Some(Code::RuntimeProposalUngrounded)),
        (json!(null), Some(Code::RuntimeProposalUnquoted)),
    ];
    for (quote, code) in cases {
        let stage: Stage =
            serde_json::from_value(json!({ "name": "a", "sourceQuote": quote })).unwrap();
        assert_eq!(
            check_grounding(&[stage], &documents, |_| true).err().map(|it| it.code()),
            code,
            "{quote}"
        );
    }
}

/// A stage list in brief: `id`, `(a | b)` for a group, and `id?(x: a | y!: )` for a branch.
#[test]
fn a_revision_keeps_the_join_of_a_group() {
    let group = json!({ "kind": "parallel", "routes": [{ "stages": [step("a")] }, { "stages": [step("b")] }] });
    let base = draft(json!([group])).unwrap();
    assert_eq!(edges(&revise(&base, json!(outline(&base))).unwrap()), edges(&base));
}

fn sketch(stages: &[Stage]) -> String {
    let stage = |stage: &Stage| {
        let routes = stage.routes.iter().map(|route| match (&*route.case_id, route.ends_flow) {
            ("", _) => sketch(&route.stages),
            (case, ends) => {
                format!("{case}{}: {}", if ends { "!" } else { "" }, sketch(&route.stages))
            }
        });
        match (&stage.id, Vec::from_iter(routes).join(" | ")) {
            (Some(id), routes) if routes.is_empty() => id.clone(),
            (Some(id), routes) => format!("{id}?({routes})"),
            (None, routes) => format!("({routes})"),
        }
    };
    Vec::from_iter(stages.iter().map(stage)).join(" ")
}

fn source(steps: &str) -> FlowSource {
    read(format!("steps: [{steps}]")).unwrap().source().clone()
}

#[test]
fn an_outline_shows_the_order_the_groups_and_the_routes_that_end() {
    let pick = "p, branch: { on: k, cases: [x, y, z] }";
    for (steps, expected) in [
        ("a; b; c, needs: [a, b]".to_owned(), "a b c"),
        ("a; b; c, needs: []; d, needs: [b, c]; e".into(), "(a b | c) d e"),
        ("a, on_failure: h; b; h".into(), "a b"),
        (format!("{pick}; a, when: x; b, when: y"), "p?(x: a | y: b | z: )"),
        (format!("{pick}; a, when: x; b, when: y; c, needs: [a, b]"), "p?(x: a | y: b | z!: ) c"),
    ] {
        let steps = steps.split("; ").map(|step| {
            format!("{{ id: {step}{} }}", if step.contains("branch") { "" } else { ", value: 1" })
        });
        assert_eq!(sketch(&outline(&source(&Vec::from_iter(steps).join(", ")))), expected);
    }
}

#[test]
fn an_outline_says_what_each_step_does() {
    let base = source(
        "{ id: a, run: make }, { id: b, approval: Go? }, { id: c, agent: x, does: Read }, \
         { id: d, value: 1 }, { id: e, branch: { cases: { x: It is, y: It is not } } }",
    );
    let route = |case, condition| json!({ "caseId": case, "condition": condition, "stages": [] });
    let expected = json!([
        { "kind": "command", "id": "a", "name": "a", "command": "make" },
        { "kind": "approval", "id": "b", "name": "b", "does": "Go?" },
        { "kind": "cf-call", "id": "c", "name": "c", "does": "Read", "effects": ["file-read"] },
        { "kind": "cf-call", "id": "d", "name": "d", "cfId": "builtin:value.constant" },
        { "kind": "branch", "id": "e", "name": "e", "routes": [route("x", "It is"), route("y", "It is not")] },
    ]);
    assert_eq!(json!(outline(&base)), expected);
}

#[test]
fn a_revised_step_keeps_its_settings_only_while_it_stays_of_its_kind() {
    let base = source(
        "{ id: z, value: 1 }, { id: a, name: Make, run: make, env: { A: b }, timeout: 1s, uses: [z] }",
    );
    let revised = |stage: Value| {
        let mut source = json!(revise(&base, json!([{ "id": "z" }, stage])).unwrap());
        let node = source["flowDraft"]["nodes"][1].take();
        json!([node["id"], node["name"], node["uses"], node["toolInput"], node["timeoutMs"]])
    };
    assert_eq!(
        revised(json!({ "kind": "command", "name": "Make", "command": "make all" })),
        json!(["a", "Make", ["z"], { "command": "make all", "env": { "A": "b" } }, 1000])
    );
    assert_eq!(
        revised(json!({ "kind": "approval", "id": "a", "does": "Go?" })),
        json!(["a", "Make", ["z"], { "question": "Go?" }, null])
    );
    assert_eq!(
        revised(json!({ "id": "a", "name": "Ask", "does": "Build" })),
        json!(["a", "Ask", ["z"], null, 1000])
    );
}

#[test]
fn a_list_past_its_limits_or_with_misplaced_routes_is_refused() {
    let group = |routes: Vec<Value>| json!([{ "kind": "parallel", "routes": routes }]);
    let lane = |stages: Value| json!({ "stages": stages });
    let one = || lane(json!([step("a")]));
    let nested =
        |depth| (0..depth).fold(json!([step("a")]), |inner, _| group(vec![one(), lane(inner)]));
    let steps = |count| Value::from(vec![step("a"); count]);
    for (last, next) in [
        (nested(4), nested(5)),
        (steps(200), steps(201)),
        (group(vec![one(); 8]), group(vec![one(); 9])),
        (group(vec![one(); 2]), group(vec![one(), lane(json!([]))])),
        (
            group(vec![one(); 2]),
            group(vec![one(), json!({ "stages": [step("a")], "endsFlow": true })]),
        ),
        (json!([{ "does": "a" }]), json!([{ "does": "a", "routes": [one()] }])),
    ] {
        draft(last).unwrap();
        assert_eq!(draft(next).unwrap_err().code(), Code::RuntimeProposalInvalid);
    }
}
