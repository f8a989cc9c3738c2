//! What a plan does with values as it runs: conditions, contracts, bindings and tasks.

use cflow_compiler::{CfDraft, Condition, Contract, Program, ResourceProfile, hello_world};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::compile;
use crate::files::FULL;

fn typed<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

#[test]
fn a_condition_names_its_case_from_the_steps_input() {
    let input = json!({
        "flowInput": { "kind": "early", "own": " x ", "list": [7] },
        "upstream": [
            { "nodeId": "a", "output": { "kind": "late", "own": null } },
            { "nodeId": "b", "output": { "kind": "last" } },
        ],
    });
    let of = |id| json!({ "$at": { "kind": "upstream", "nodeId": id, "pointer": "/kind" } });
    for (cond, case) in [
        (json!({ "$get": "kind" }), Some("late")),
        (json!({ "$or": [false] }), Some("false")),
        (json!({ "$get": "own" }), Some("x")),
        (json!({ "$get": "list.0" }), Some("7")),
        (json!({ "$get": "list" }), None),
        (json!({ "$at": { "kind": "flow-input", "pointer": "/kind" } }), Some("early")),
        (of("b"), Some("last")),
        (of("absent"), None),
        (json!({ "$eq": [of("a"), "late"] }), Some("true")),
        (json!({ "$eq": ["$input", "$inputContext"] }), Some("true")),
        (json!({ "$eq": [{ "$get": "kind", "a": 1 }, "late"] }), Some("false")),
        (json!({ "$and": [1, of("absent")] }), Some("false")),
        (json!({ "$or": [false, 0] }), Some("true")),
    ] {
        assert_eq!(Condition::new(&cond).unwrap().case(&input).as_deref(), case, "{cond}");
    }
    for cond in [json!({ "$get": "" }), json!({ "$not": 1 }), json!({ "$and": [{ "$at": 1 }] })] {
        assert!(Condition::new(&cond).is_err(), "{cond}");
    }
}

#[test]
fn a_breach_of_a_contract_is_found_and_placed() {
    let priced = json!({ "type": "object", "properties": { "price": { "type": "integer" } } });
    for (schema, value, breach) in [
        (json!({}), json!(1), None),
        (Contract::any_object(), json!({}), None),
        (Contract::any_object(), json!([]), Some("it is not an object")),
        (json!({ "type": "array" }), json!({}), Some(r#"{} is not of type "array""#)),
        (priced.clone(), json!({ "price": 1 }), None),
        (
            priced.clone(),
            json!({ "price": "a" }),
            Some(r#"at `/price`, "a" is not of type "integer""#),
        ),
        (priced, json!("a".repeat(400)), Some(r#"value is not of type "object""#)),
    ] {
        assert_eq!(Contract::new(&schema).unwrap().breach(&value).as_deref(), breach, "{schema}");
    }
}

#[test]
fn a_breach_names_its_place_its_keyword_and_its_limit() {
    for (schema, value, expected) in [
        (Contract::any_object(), json!([]), json!(["", "type", "object"])),
        (json!({ "required": ["to"] }), json!({}), json!(["", "required", "to"])),
        (json!({ "items": { "minimum": 1 } }), json!([0]), json!(["/0", "minimum", 1])),
        (json!({ "type": "array" }), json!(1), json!(["", "type", "array"])),
        (json!({ "enum": [1, 2] }), json!(3), json!(["", "enum", null])),
    ] {
        let breaches = Contract::new(&schema).unwrap().breaches(&value);
        let [breach] = &breaches[..] else { panic!("{schema}: {breaches:?}") };
        assert_eq!(json!([breach["at"], breach["keyword"], breach["limit"]]), expected);
    }
}

#[test]
fn a_profile_binds_each_required_resource_once_and_by_its_type() {
    let wanted: Vec<_> = typed(json!([
        { "id": "db", "type": "database" },
        { "id": "mail", "type": "smtp", "required": false },
    ]));
    for (bindings, expected) in [
        (&[("db", "database")][..], "1 bound"),
        (&[("mail", "smtp")], "RESOURCE_BINDING_REQUIRED"),
        (&[("db", "smtp")], "RESOURCE_TYPE_MISMATCH"),
        (&[("db", "database"), ("db", "database")], "RESOURCE_BINDING_DUPLICATE"),
        (&[("db", "database"), ("cache", "redis")], "RESOURCE_BINDING_UNKNOWN_REQUIREMENT"),
    ] {
        let bindings = bindings
            .iter()
            .map(|(id, kind)| json!({ "requirementId": id, "resourceId": "r", "type": kind }));
        let profile: ResourceProfile = typed(json!({ "bindings": Value::from_iter(bindings) }));
        let outcome = profile.bind(&wanted).map(|bound| format!("{} bound", bound.len()));
        assert_eq!(outcome.unwrap_or_else(|error| error.code().to_string()), expected);
    }
}

#[test]
fn a_task_has_its_guidance_and_lists_its_files_only_if_it_may_read_them() {
    let files = "Look at these files first. Their paths start at the workspace:\n1. a.md\n";
    for (effect, references, listed) in [
        ("file-read", json!(["a.md"]), files),
        ("file-read", json!([]), ""),
        ("command", json!(["a.md"]), ""),
    ] {
        let draft: CfDraft = typed(json!({
            "cfId": "cf", "revision": 2, "does": " Read. ", "input": " ", "output": "A list",
            "effects": [{ "type": effect, "scope": "workspace", "description": "It must" }],
            "fileReferences": references,
        }));
        let mut version = draft.compile().unwrap();
        let Program::Task { task, .. } = &version.program else { panic!("{version:?}") };
        assert_eq!(*task, format!("Read.\n{listed}Output guidance: A list"));
        assert_eq!((&*draft.reference().to_string(), version.is_intact()), ("cf@2.0.0", true));
        version.draft.effects.clear();
        assert!(!version.is_intact());
    }
}

#[test]
fn only_capabilities_that_are_neither_built_in_nor_its_own_are_missing() {
    let mut source = crate::read(FULL).unwrap().source().clone();
    assert!(source.missing_capabilities().is_empty() && !hello_world().cf_drafts.is_empty());
    let own = source.cf_drafts.remove(0).reference();
    assert_eq!(Vec::from_iter(source.missing_capabilities()), [&own]);
}

#[test]
fn a_graph_shows_each_kind_of_step_and_of_edge() {
    let chart = compile(FULL).unwrap().plan.mermaid();
    for line in [
        r#"n1{"What is it? #128512;"}"#,
        r#"n2[["fix"]]"#,
        r#"n3["lint (each)"]"#,
        r#"n4[/"ship"/]"#,
        r#"n6(["result"])"#,
        "entry --> n0",
        r#"n1 -->|"bug"| n2"#,
        "n2 -.->|failed| n5",
    ] {
        assert!(chart.lines().any(|it| it.trim() == line), "{line}\n{chart}");
    }
}
