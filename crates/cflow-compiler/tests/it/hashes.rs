//! What each hash covers, and what it leaves out.

use cflow_compiler::{FlowPlan, to_yaml};
use cflow_core::{Code, Digest};
use serde_json::json;

use crate::files::FULL;
use crate::{compile, read};

fn sealed(workspace: &str, version: &str) -> FlowPlan {
    let mut plan = compile(FULL).unwrap().plan;
    plan.seal(workspace, version);
    plan
}

#[test]
fn an_export_in_either_format_compiles_to_the_same_content() {
    let source = json!(read(FULL).unwrap().source());
    assert!(to_yaml(&source).starts_with("flowDraft:"));
    for text in [to_yaml(&source), source.to_string()] {
        assert_eq!(
            compile(text).unwrap().plan.content_hash,
            compile(FULL).unwrap().plan.content_hash
        );
    }
}

#[test]
fn the_content_hash_follows_behaviour_and_not_spelling() {
    let hash = |from, to| compile(FULL.replacen(from, to, 1)).unwrap().plan.content_hash;
    let same = [
        ("timeout: 90", "timeout: 1m 30s"),
        ("name: 修复", "name: other"),
        ("does_file: task.md", "does: Fix it."),
    ];
    same.into_iter().for_each(|(from, to)| assert_eq!(hash(from, to), hash("", ""), "{to}"));
    let other = [
        ("clippy", "fmt"),
        ("effects: []", "effects: [command]"),
        ("isolate: true", "effects: [file-write]"),
        ("output: { type: object }", "output: { type: array }"),
        ("maxConcurrency: 3", "maxConcurrency: 4"),
        ("needs: [fix, lint]", "needs: [lint]"),
        ("does_file: task.md", "does: Break it."),
    ];
    other.into_iter().for_each(|(from, to)| assert_ne!(hash(from, to), hash("", ""), "{to}"));
}

#[test]
fn the_plan_hash_adds_version_and_workspace_over_canonical_json() {
    let plan = sealed("here", "1.0.0");
    for other in [sealed("there", "1.0.0"), sealed("here", "2.0.0")] {
        assert!(other.content_hash == plan.content_hash && other.plan_hash != plan.plan_hash);
    }
    let mut fields = json!(plan);
    fields.as_object_mut().unwrap().remove("planHash");
    assert_eq!(Digest::of_canonical(&fields), plan.plan_hash);
}

#[test]
fn a_stored_plan_loads_only_as_it_was() {
    let plan = sealed("here", "1.0.0");
    let stored = json!(plan).to_string();
    assert_eq!(FlowPlan::load(stored.as_bytes(), plan.plan_hash).unwrap(), plan);
    for (from, to) in [("clippy", "clippz"), ("Fix it.", "Fix at."), ("file-write", "command")] {
        let error =
            FlowPlan::load(stored.replacen(from, to, 1).as_bytes(), plan.plan_hash).unwrap_err();
        assert_eq!(error.code(), Code::PlanHashMismatch);
    }
    let mut resealed: FlowPlan =
        serde_json::from_str(&stored.replacen("Fix it.", "Fix at.", 1)).unwrap();
    resealed.seal("here", "1.0.0");
    let error =
        FlowPlan::load(json!(resealed).to_string().as_bytes(), resealed.plan_hash).unwrap_err();
    assert!(error.worst().message.contains("a program differs"));
}

/// Never changed to fit: a flow that users have tested must keep the hash that it was tested under.
#[test]
fn a_flow_keeps_the_content_hash_of_plan_format_0_7() {
    assert_eq!(
        compile(FULL).unwrap().plan.content_hash.to_string(),
        "blake3:b046ea3c3b0568d7ec798699841c6e7c2c70d693df25eb99af7cb13942c309e4"
    );
}

#[test]
fn a_plan_that_is_whole_and_not_the_one_asked_for_is_refused() {
    let (plan, other) = (sealed("here", "1.0.0"), sealed("here", "2.0.0"));
    let load = |stored: &FlowPlan, expected| {
        FlowPlan::load(json!(stored).to_string().as_bytes(), expected).unwrap_err().code()
    };
    assert_eq!(load(&other, plan.plan_hash), Code::PlanHashMismatch);
    let mut relabelled = plan.clone();
    relabelled.plan_hash = other.plan_hash;
    assert_eq!(load(&relabelled, plan.plan_hash), Code::PlanHashMismatch);
    let mut hollow = plan.clone();
    hollow.programs.clear();
    hollow.seal("here", "1.0.0");
    assert_eq!(load(&hollow, hollow.plan_hash), Code::PlanHashMismatch);
}
