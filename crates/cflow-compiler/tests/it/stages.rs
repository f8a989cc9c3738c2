//! Graphs from stage lists, and stage lists from graphs.

use cflow_compiler::stages::{Proposed, Stage, build, check_grounding, contract_of, outline};
use cflow_compiler::{Catalogue, Contract, FlowSource};
use cflow_core::{Code, Result};
use serde_json::{Value, json};

use crate::read;

pub(crate) fn revise(base: &FlowSource, stages: Value) -> Result<FlowSource> {
    let built =
        build(base, &serde_json::from_value::<Vec<Stage>>(stages).unwrap(), &Catalogue::new())?;
    cflow_compiler::compile(&built, &Catalogue::new()).map(|_| built)
}

pub(crate) fn draft(stages: Value) -> Result<FlowSource> {
    let mut base = FlowSource::default();
    base.flow_draft.flow_id = "f".into();
    revise(&base, stages)
}

pub(crate) fn step(name: &str) -> Value {
    json!({ "name": name, "does": format!("Do {name}") })
}

pub(crate) fn edges(source: &FlowSource) -> String {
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
fn a_quote_must_be_long_enough_and_really_there() {
    let documents = [
        "# Release\n\nFirst **run the tests**,\nthen tag the commit.",
        "发布之前，必须先运行全部测试。",
    ];
    let cases = [
        (json!("first run the tests, then"), None),
        (json!("Run the tests … tag the commit"), None),
        (json!("必须先运行全部测试"), None),
        (json!("ＲＵＮ ｔｈｅ ｔｅｓｔｓ then"), None),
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

pub(crate) fn source(steps: &str) -> FlowSource {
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

#[test]
fn only_new_stages_need_a_quote_and_only_with_attachments() {
    for (kind, documents, is_new, is_refused) in [
        ("command", &["text"][..], true, true),
        ("command", &["text"], false, false),
        ("command", &[], true, false),
        ("parallel", &["text"], true, false),
    ] {
        let stage = serde_json::from_value(json!({ "kind": kind })).unwrap();
        assert_eq!(check_grounding(&[stage], documents, |_| is_new).is_err(), is_refused);
    }
}

#[test]
fn an_outline_ends_where_a_list_would_be_nested_too_deep() {
    let branch =
        |level| format!("{{ id: p{level}, branch: {{ on: k, cases: [x, y] }}, when: x }},");
    let flow = "{ id: p0, branch: { on: k, cases: [x, y] } },".to_owned()
        + &String::from_iter((1..9).map(branch));
    assert_eq!(sketch(&outline(&source(&flow))).matches('?').count(), 5);
}
