//! Each rule, by one fault planted in a flow that compiles.

use cflow_compiler::{Catalogue, FlowFile};
use serde_json::{Value, json};

use crate::{compile, findings, line};

fn valid() -> Value {
    let case = |id: &str, to: &str| json!({ "id": id, "from": "pick", "to": to, "when": { "outcome": "branch-case", "caseId": id } });
    json!({
        "flowDraft": {
            "flowId": "f", "revision": 1, "name": "F", "objective": "", "workspaceRoot": "/anywhere",
            "nodes": [
                { "id": "a", "kind": "cf-call", "cfRef": { "cfId": "cf", "version": "1.0.0" } },
                { "id": "pick", "kind": "branch", "cond": { "$get": "route" }, "cases": ["x", "y"] },
                { "id": "b", "kind": "cf-call", "cfRef": { "cfId": "builtin:file.extract-text", "version": "1.0.0" },
                  "toolInput": { "source": { "kind": "upstream", "nodeId": "pick", "pointer": "/files" } } },
                { "id": "out", "kind": "output", "outputId": "result" },
            ],
            "edges": [
                { "id": "in", "from": "$entry", "to": "a" }, { "id": "e", "from": "a", "to": "pick" },
                case("x", "b"), case("y", "out"), { "id": "end", "from": "b", "to": "out" },
            ],
            "resources": [{ "id": "db", "type": "database", "access": "read", "required": true }],
            "limits": { "maxConcurrency": 2, "maxNodeDispatches": 32 },
        },
        "cfDrafts": [{
            "cfId": "cf", "revision": 1, "name": "Cf", "does": "Read @{a.md}", "fileReferences": ["a.md"],
            "effects": [{ "type": "file-read", "scope": "workspace", "description": "Reads" }],
        }],
    })
}

/// `valid`, with `value` at `pointer`. A last key of `-` appends.
fn planted(pointer: &str, value: Value) -> String {
    let mut flow = valid();
    let pointer = if pointer.starts_with("/cfDrafts") {
        pointer.into()
    } else {
        format!("/flowDraft{pointer}")
    };
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match (flow.pointer_mut(parent).unwrap(), key.parse::<usize>()) {
        (Value::Array(items), Ok(index)) => items[index] = value,
        (Value::Array(items), Err(_)) => items.push(value),
        (parent, _) => parent[key] = value,
    }
    format!("{flow:#}")
}

#[test]
fn each_rule_of_the_long_form_has_its_code_and_a_line() {
    assert!(findings(&valid().to_string()).is_empty());
    let edge = |from: &str, to: &str| json!({ "id": "extra", "from": from, "to": to });
    let cases = [
        ("/cfDrafts/0/does", json!(" "), "CF_DOES_REQUIRED"),
        ("/cfDrafts/0/does", json!("See @{b.md}"), "FILE_MENTION_NOT_INDEXED"),
        ("/cfDrafts/0/cfId", json!("builtin:mine"), "CF_ID_INVALID"),
        ("/cfDrafts/0/cfId", json!(" "), "CF_ID_INVALID"),
        ("/cfDrafts/0/execution", json!({}), "CF_ID_INVALID"),
        ("/cfDrafts/0/effects/0/type", json!("network"), "CF_EFFECT_TYPE_INVALID"),
        ("/cfDrafts/0/effects/0/scope", json!("home"), "CF_EFFECT_SCOPE_INVALID"),
        ("/cfDrafts/0/effects/0/description", json!(""), "CF_EFFECT_DESCRIPTION_REQUIRED"),
        ("/cfDrafts/0/inputContract", json!({ "type": "thing" }), "CF_INPUT_CONTRACT_INVALID"),
        (
            "/cfDrafts/0/outputContract",
            json!({ "$ref": "file:///etc/passwd" }),
            "CF_OUTPUT_CONTRACT_INVALID",
        ),
        (
            "/cfDrafts/0/fileReferences",
            json!(Vec::from_iter((0..101).map(|it| it.to_string()))),
            "CF_FILE_REFERENCES_LIMIT",
        ),
        ("/cfDrafts/0/fileReferences/-", json!("../up"), "CF_FILE_PATH_INVALID"),
        ("/cfDrafts/0/fileReferences/-", json!("a.md"), "CF_FILE_PATH_INVALID"),
        ("/flowId", json!("a@1"), "FLOW_ID_INVALID"),
        ("/nodes", json!([]), "FLOW_EMPTY"),
        ("/inputContract", json!(5), "FLOW_INPUT_CONTRACT_INVALID"),
        ("/limits/maxConcurrency", json!(0), "FLOW_INVALID_CONCURRENCY"),
        ("/limits/maxNodeDispatches", json!(-1), "FLOW_INVALID_DISPATCH_LIMIT"),
        ("/limits/maxNodeDispatches", json!(2), "DISPATCH_LIMIT_LOW"),
        ("/nodes/0/kind", json!("loop"), "FLOW_NODE_KIND_INVALID"),
        ("/nodes/0/id", json!(""), "FLOW_NODE_ID_REQUIRED"),
        ("/nodes/-", json!({ "id": "a", "kind": "join" }), "FLOW_DUPLICATE_NODE"),
        ("/nodes/0/cfRef/version", json!("2.0.0"), "UNKNOWN_CF"),
        ("/nodes/0/outputContract", json!({ "required": 1 }), "FLOW_OUTPUT_CONTRACT_INVALID"),
        ("/nodes/0/toolInput", json!({}), "TOOL_INPUT_INVALID"),
        ("/nodes/0/inputDefaults", json!({ "id": 9_007_199_254_740_993_u64 }), "BAD_VALUE"),
        ("/nodes/0/outputId", json!("x"), "BAD_VALUE"),
        ("/nodes/0/cases", json!(["x"]), "BAD_VALUE"),
        ("/nodes/0/uses", json!(["a"]), "SOURCE_NOT_UPSTREAM"),
        ("/nodes/0/uses", json!(["b"]), "SOURCE_NOT_UPSTREAM"),
        ("/nodes/2/toolInput", json!(null), "TOOL_INPUT_INVALID"),
        ("/nodes/2/toolInput/source/nodeId", json!("a"), "SOURCE_NOT_UPSTREAM"),
        ("/edges/0/from", json!("pick"), "FLOW_NO_ENTRY"),
        ("/edges/1/when", json!({ "outcome": "maybe" }), "FLOW_EDGE_OUTCOME_INVALID"),
        ("/edges/1/id", json!(""), "FLOW_EDGE_ID_REQUIRED"),
        ("/edges/1/id", json!("in"), "FLOW_DUPLICATE_EDGE"),
        ("/edges/-", edge("a", "nowhere"), "BAD_EDGE_TO"),
        ("/edges/-", edge("nowhere", "a"), "BAD_EDGE_FROM"),
        ("/edges/-", edge("b", "a"), "NON_TERMINATING_PATH"),
        ("/edges/-", edge("a", "a"), "NON_TERMINATING_PATH"),
        ("/nodes/-", json!({ "id": "lost", "kind": "output" }), "UNREACHABLE_NODE"),
        ("/nodes/3", json!({ "id": "out", "kind": "join" }), "FLOW_NO_OUTPUT"),
        ("/edges/-", edge("out", "b"), "OUTPUT_MUST_BE_TERMINAL"),
        ("/edges/4", edge("a", "out"), "NON_TERMINAL_NODE"),
        ("/nodes/1/cases", json!([]), "BRANCH_CASES_REQUIRED"),
        ("/nodes/1/cases/-", json!("x"), "BRANCH_CASE_IDS_INVALID"),
        ("/nodes/1/caseConditions", json!({ "x": "It is x" }), "BRANCH_CONDITION_REQUIRED"),
        ("/nodes/1/cond", json!({ "$eq": [1] }), "BRANCH_CONDITION_INVALID"),
        ("/nodes/1/cases/-", json!("z"), "BRANCH_CASES_INCOMPLETE"),
        ("/edges/-", edge("pick", "out"), "BRANCH_CASES_INCOMPLETE"),
        (
            "/edges/1/when",
            json!({ "outcome": "branch-case", "caseId": "x" }),
            "BRANCH_EDGE_SOURCE_REQUIRED",
        ),
        ("/edges/2/when/caseId", json!("z"), "UNKNOWN_BRANCH_CASE"),
        ("/resources/0/id", json!(""), "RESOURCE_REQUIREMENT_ID_REQUIRED"),
        ("/resources/-", json!({ "id": "db", "type": "x" }), "DUPLICATE_RESOURCE_REQUIREMENT"),
        ("/resources/0/type", json!(""), "RESOURCE_TYPE_REQUIRED"),
    ];
    for (pointer, value, code) in cases {
        let found = findings(&planted(pointer, value));
        assert!(
            found.iter().any(|it| it.code.as_str() == code && line(it) > 1),
            "{pointer}: no {code} in {found:#?}"
        );
    }
}

#[test]
fn every_problem_is_reported_at_once_with_its_line_and_none_twice() {
    let text = "\
limits: { maxConcurency: 2 }
steps:
  - id: a
    run: make
    timeot: 10m
    needs: [c]
  - id: a
    value: 1
  - id: c
    needs: [a, nope]
    agent: codex
    effects: [file-wirte]
    output: { $ref: 'http://localhost/x.json' }
  - { id: d, when: foo, rnu: ls }
";
    let found = findings(text);
    let expected = [
        (1, "UNKNOWN_KEY"),
        (3, "NON_TERMINATING_PATH"),
        (5, "UNKNOWN_KEY"),
        (7, "FLOW_DUPLICATE_NODE"),
        (9, "CF_DOES_REQUIRED"),
        (10, "BAD_EDGE_FROM"),
        (12, "CF_EFFECT_TYPE_INVALID"),
        (13, "CF_OUTPUT_CONTRACT_INVALID"),
        (14, "UNKNOWN_BRANCH_CASE"),
        (14, "UNKNOWN_KEY"),
    ];
    assert_eq!(Vec::from_iter(found.iter().map(|it| (line(it), it.code.as_str()))), expected);
    assert_eq!(
        [&*found[2].next, &found[6].next],
        ["Did you mean `timeout`?", "Did you mean `file-write`?"]
    );
}

#[test]
fn each_mistake_of_the_short_form_is_one_problem() {
    let cases = [
        ("{ id: b }", "STEP_KIND_REQUIRED"),
        ("{ id: b, run: x, value: 1 }", "STEP_KIND_REQUIRED"),
        ("{ run: x }", "FLOW_NODE_ID_REQUIRED"),
        ("{ id: a.b, run: x }", "FLOW_NODE_ID_REQUIRED"),
        ("{ id: b, run: ' ' }", "TOOL_INPUT_INVALID"),
        ("{ id: b, run: [x] }", "BAD_VALUE"),
        ("{ id: b, run: x, timeout: soon }", "BAD_VALUE"),
        ("{ id: b, run: x, does: y }", "BAD_VALUE"),
        ("{ id: b, run: x, model: y }", "BAD_VALUE"),
        ("{ id: b, run: x, retry: 0, effects: [] }", "BAD_VALUE"),
        ("{ id: b, run: x, retry: 2 }", "RETRY_LIMITED"),
        ("{ id: b, run: x, on_failure: nobody }", "BAD_EDGE_TO"),
        ("{ id: b, run: x, needs: [], uses: [a] }", "SOURCE_NOT_UPSTREAM"),
        ("{ id: b, run: x, each: inptu.files }", "SOURCE_NOT_UPSTREAM"),
        ("{ id: b, run: x, gate: { scope: [../up] } }", "BAD_SCOPE"),
        ("{ id: b, run: x, gate: { scope: [src] }, effects: [] }", "BAD_VALUE"),
        ("{ id: b, approval: Go?, timeout: 1m }", "BAD_VALUE"),
        ("{ id: b, agent: x, does_file: absent.md }", "BAD_VALUE"),
        ("{ id: b, branch: { cases: [x, y] } }", "BRANCH_CONDITION_REQUIRED"),
        ("{ id: b, value: 1, when: a.x }", "BRANCH_EDGE_SOURCE_REQUIRED"),
        ("{ id: b, extract: { files: [a.pdf], encoding: klingon } }", "TOOL_INPUT_INVALID"),
    ];
    for (step, code) in cases {
        let found = findings(&format!("steps:\n  - {{ id: a, value: 1 }}\n  - {step}\n"));
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| (it.code.as_str(), line(it)))),
            [(code, 3)],
            "{step}"
        );
    }
}

#[test]
fn uses_may_name_any_ancestor_and_nothing_else_however_many_there_are() {
    let chain = |used: &dyn Fn(usize) -> usize| {
        let steps =
            (1..200).map(|it| format!("  - {{ id: s{it}, value: 1, uses: [s{}] }}\n", used(it)));
        format!("steps:\n  - {{ id: s0, value: 1 }}\n{}", String::from_iter(steps))
    };
    let plan = compile(chain(&|it| it / 2)).unwrap().plan;
    assert_eq!(plan.limits.max_node_dispatches, 201);
    let found = findings(&chain(&|it| if it == 150 { 151 } else { it - 1 }));
    assert_eq!(Vec::from_iter(found.iter().map(|it| &*it.subject)), ["s150"]);
}

#[test]
fn each_limit_takes_its_last_value_and_refuses_the_next() {
    let text = |length| json!("x".repeat(length));
    let nested =
        |depth, wrap: fn(Value) -> Value| (0..depth).fold(json!(1), |inner, _| wrap(inner));
    let (in_list, in_map): (fn(_) -> _, fn(_) -> _) = (|it| json!([it]), |it| json!({ "a": it }));
    let files =
        |count| Value::from_iter((1..count).map(|it| format!("f{it}")).chain(["a.md".into()]));
    let retry = |attempts| json!({ "action": "retry", "maxAttempts": attempts });
    let named = |length| json!({ "cfId": text(length), "does": "Read" });
    let exact = 9_007_199_254_740_991_u64;
    for (pointer, last, next) in [
        ("/flowId", text(128), text(129)),
        ("/flowId", json!("a b"), json!("a\tb")),
        ("/limits/maxConcurrency", json!(1024), json!(1025)),
        ("/limits/maxNodeDispatches", json!(4), json!(3)),
        ("/limits/maxTokens", json!(1), json!(0)),
        ("/limits/maxTokens", json!(exact), json!(exact + 1)),
        ("/nodes/0/inputDefaults", json!(exact), json!(exact + 1)),
        ("/nodes/0/inputDefaults", nested(64, in_list), nested(65, in_list)),
        ("/nodes/0/inputDefaults", nested(64, in_map), nested(65, in_map)),
        ("/nodes/0/timeoutMs", json!(2_592_000_000_u64), json!(2_592_000_001_u64)),
        ("/nodes/0/onError", retry(100), retry(101)),
        (
            "/nodes/1/cond",
            json!({ "$eq": [1, { "$or": [] }] }),
            json!({ "$eq": [1, { "$or": [{ "$at": { "kind": "upstream", "nodeId": "b" } }] }] }),
        ),
        ("/nodes/2/toolInput/source/pointer", json!(""), json!("files")),
        ("/nodes/2/toolInput/maxChars", json!(1), json!(0)),
        (
            "/nodes/2/toolInput/source",
            json!({ "kind": "files", "paths": ["a"] }),
            json!({ "kind": "files", "paths": [] }),
        ),
        ("/edges/0/when", json!({ "outcome": "completed" }), json!({ "outcome": "failed" })),
        (
            "/edges/1/when",
            json!({ "outcome": "completed" }),
            json!({ "outcome": "completed", "caseId": "x" }),
        ),
        ("/cfDrafts/-", named(160), named(161)),
        ("/cfDrafts/0/fileReferences", files(100), files(101)),
        ("/cfDrafts/0/fileReferences/-", text(1024), text(1025)),
        ("/cfDrafts/0/fileReferences/-", json!("ab:c"), json!("c:a")),
        ("/cfDrafts/0/fileReferences/-", json!("a/b"), json!("a\\b")),
    ] {
        // As JSON, since a file has a limit of depth of its own.
        let is_clean = |value| {
            let file = FlowFile::from_json(serde_json::from_str(&planted(pointer, value)).unwrap());
            file.compile(&Catalogue::new()).is_ok_and(|compiled| compiled.warnings.is_empty())
        };
        assert_eq!([is_clean(last), is_clean(next)], [true, false], "{pointer}");
    }
}

#[test]
fn a_setting_that_could_not_be_obeyed_is_refused() {
    for step in [
        "{ id: $b, run: x }",
        "{ id: b, approval: ' ' }",
        "{ id: b, run: x, env: { '': 1 } }",
        "{ id: b, run: x, env: { 'A=B': 1 } }",
        "{ id: b, run: x, env: { A: \"\\0\" } }",
        "{ id: b, run: \"x\\0\" }",
        "{ id: b, value: 1, isolate: true }",
        "{ id: b, run: x, gate: { scope: [] } }",
        "{ id: b, run: x, gate: { scope: [a], review: { agent: ' ' } } }",
        "{ id: b, agent: x, does: y, does_file: task.md }",
        "{ id: b, extract: { files: [a], from: input.files } }",
        "{ id: b, branch: { on: k, cases: [x, y] }, isolate: true }",
        "{ id: b, branch: { cases: { x: ' ', y: It is } } }",
        "{ id: input, run: x, each: input.files }",
    ] {
        let found = findings(&format!("steps:\n  - {{ id: a, value: 1 }}\n  - {step}\n"));
        assert!(found.iter().any(|it| it.blocks() && line(it) == 3), "{step}: {found:?}");
    }
}

#[test]
fn only_keys_for_editors_and_exports_are_passed_over() {
    for (key, is_passed_over) in [
        ("$schema: a", true),
        ("x-a: 1", true),
        ("ok: true", true),
        ("ok: false", false),
        ("on: true", false),
    ] {
        let file = crate::read(format!("{key}\nsteps: [{{ id: a, value: 1 }}]")).unwrap();
        assert_eq!(file.check_form().is_ok(), is_passed_over, "{key}");
    }
}

#[test]
fn a_step_uses_the_step_whose_list_it_reads_beside_those_that_it_names() {
    let flow = "steps: [{ id: a, value: 1 }, { id: b, value: 1 }, { id: c, run: x, uses: [b], each: a.list }]";
    assert_eq!(compile(flow).unwrap().plan.nodes[2].node.uses, ["b", "a"]);
}

#[test]
fn too_many_steps_or_too_many_edges_are_refused_by_themselves() {
    let small = cflow_compiler::hello_world();
    let (mut long, mut dense) = (small.clone(), small.clone());
    long.flow_draft.nodes.resize(100_000 + 1, small.flow_draft.nodes[0].clone());
    dense.flow_draft.edges.resize(500_000 + 1, small.flow_draft.edges[0].clone());
    for source in [long, dense] {
        let refusal = cflow_compiler::compile(&source, &Catalogue::new()).map(drop).unwrap_err();
        assert_eq!(refusal.code(), cflow_core::Code::TooLarge);
    }
}

#[test]
fn a_command_keeps_its_output_contract() {
    let plan = compile("steps: [{ id: a, run: x, output: { type: array } }]").unwrap().plan;
    assert_eq!(*plan.contracts(&plan.nodes[0]).unwrap()[1], json!({ "type": "array" }));
}
