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
