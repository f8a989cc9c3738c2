//! What the short form stands for.

use cflow_compiler::{Catalogue, EffectType, FlowFile, builtins};
use serde_json::{Value, json};

use crate::{compile, read};

/// The draft of `step`, after a step `a`.
fn draft(step: &str) -> Value {
    json!(
        read(format!("steps: [{{ id: a, value: 1 }}, {{ id: b, {step} }}]"))
            .unwrap()
            .source()
            .flow_draft
    )
}

#[test]
fn each_shorthand_has_its_long_form() {
    let at = |source| json!({ "$at": source });
    for (step, pointer, expected) in [
        ("value: 1", "/revision", json!(1)),
        ("extract: a.pdf", "/nodes/1/toolInput/source/paths", json!(["a.pdf"])),
        ("branch: { on: k, cases: [x, y], default: y }", "/nodes/1/cases", json!(["x", "y"])),
        ("branch: { on: k, cases: [x] }", "/nodes/1/cond", json!({ "$get": "k" })),
        (
            "branch: { on: input, cases: [x] }",
            "/nodes/1/cond",
            at(json!({ "kind": "flow-input", "pointer": "" })),
        ),
        (
            "branch: { on: a, cases: [x] }",
            "/nodes/1/cond",
            at(json!({ "kind": "upstream", "nodeId": "a", "pointer": "" })),
        ),
    ] {
        assert_eq!(draft(step).pointer(pointer), Some(&expected), "{step}");
    }
}

#[test]
fn a_case_guards_a_step_that_needs_others_too() {
    let flow = "steps:
      - { id: input, value: 1 }
      - { id: a, value: 1 }
      - { id: pick, branch: { on: a.kind, cases: [x, y] } }
      - { id: b, value: 1, when: x, needs: [input] }";
    let guards = compile(flow)
        .unwrap()
        .plan
        .edges
        .into_iter()
        .filter_map(|it| it.when)
        .filter(|it| it.guard);
    assert_eq!(Vec::from_iter(guards.filter_map(|it| it.case_id)), ["x"]);
}

#[test]
fn a_step_has_the_effects_that_it_declares_or_else_its_programs() {
    let plan = compile("steps: [{ id: a, run: x }, { id: b, run: x, effects: [file-read] }]")
        .unwrap()
        .plan;
    let effects = plan.nodes.iter().flat_map(|node| plan.effects(node));
    assert_eq!(Vec::from_iter(effects), [EffectType::Command, EffectType::FileRead]);
}

#[test]
fn a_built_in_tool_describes_itself_and_cannot_be_published_over() {
    for builtin in builtins() {
        let draft = &builtin.draft;
        assert!(draft.revision == 1 && !draft.name.is_empty() && !draft.does.is_empty());
        assert!(draft.execution.is_some() && draft.compile().is_err());
    }
}

#[test]
fn capabilities_may_be_added_and_only_those_that_are_called_are_pinned() {
    let mut source = read("steps: [{ id: a, agent: x, does: Read }]").unwrap().source().clone();
    let called = source.cf_drafts.remove(0);
    let mut idle = called.clone();
    idle.cf_id = "idle".into();
    let mut file = FlowFile::from(source);
    file.add_capabilities(vec![called.clone(), idle]);
    let programs = file.compile(&Catalogue::new()).unwrap().programs;
    assert_eq!(Vec::from_iter(programs.into_keys()), [called.reference()]);
}

#[test]
fn a_failure_leads_to_a_step_above_only_if_that_reads_as_a_handler() {
    for (first, second, is_refused) in [
        ("", "", true),
        ("", ", needs: [a]", true),
        (", on_failure: b", "", false),
        ("", ", needs: [c]", false),
    ] {
        let flow = format!(
            "steps:\n- {{ id: a, value: 1{first} }}\n- {{ id: b, value: 1{second} }}\n\
             - {{ id: c, value: 1, needs: [a], on_failure: b }}"
        );
        let found = Vec::from_iter(
            crate::findings(&flow).iter().map(|it| (it.code.as_str(), crate::line(it))),
        );
        assert_eq!(
            found,
            Vec::from_iter(is_refused.then_some(("NON_TERMINATING_PATH", 4))),
            "{flow}"
        );
    }
}
