//! Files as people save them, and files that are meant to do harm.

use cflow_compiler::{MAX_FILE_BYTES, file_schema, hello_world};
use cflow_core::Code;
use serde_json::json;

use crate::{compile, line, read};

/// Every key of the short form.
pub(crate) const FULL: &str = "\
name: 修复
objective: Fix things
input: { type: object }
limits: { maxConcurrency: 3 }
budget: { time: 2h, tokens: 1000, cost: 1.5 }
resources: [{ id: db, type: database, access: write, required: false }]
x-shared: &safe { effects: [] }
steps:
  - id: 读取
    extract: { from: input.files, encoding: gb18030, max_chars: 100, all: true }
  - id: sort
    name: What is it? 😀
    branch: { on: 读取.kind, cases: { bug: It is broken, no: It is not }, default: other, agent: codex }
  - id: fix
    when: bug
    agent: codex
    model: large
    does_file: task.md
    files: [README.md]
    output: { type: object }
    gate: { scope: [src], verify: make test, kind: change, acceptance: [It works], attempts: 2, review: { agent: gemini, does: Be strict } }
    isolate: true
    on_failure: tell
  - id: lint
    <<: *safe
    run: |
      cargo clippy
      echo done
    env: { LEVEL: 2 }
    each: input.crates
    timeout: 90
    retry: { attempts: 2, backoff: 1s }
    on_failure: continue
  - { id: ship, needs: [fix, lint], join: any, uses: [读取], approval: Ship it? }
  - { id: tell, value: null }
";

#[test]
fn a_file_with_a_bom_crlf_or_utf16_reads_like_a_clean_one() {
    let windows = FULL.replace('\n', "\r\n");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(bytes));
    let marked = format!("\u{FEFF}{windows}");
    let clean = compile(FULL).unwrap().plan;
    for bytes in [
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
    ] {
        assert_eq!(compile(bytes).unwrap().plan, clean);
    }
    assert_eq!(clean.nodes[1].node.cases, ["bug", "no", "other"]);
}

#[test]
fn json_reads_as_any_writer_spells_it() {
    let text = "{\n\t\"name\": \"\\ud83d\\ude00\\/\",\n\t\"steps\": [{\"id\":\"a\",\"value\":{\"n\":1e3,\"s\":\"1.0\"}}]\n}";
    let source = read(text).unwrap().source().clone();
    assert_eq!(source.flow_draft.name, "😀/");
    assert_eq!(
        source.flow_draft.nodes[0].tool_input,
        Some(json!({ "value": { "n": 1000.0, "s": "1.0" } }))
    );
}

#[test]
fn what_is_no_flow_or_past_a_limit_is_refused_with_its_place() {
    let laughs =
        (1..12).map(|it| format!("x-{it}: &a{it} [{}]\n", format!("*a{}, ", it - 1).repeat(9)));
    let cases = [
        (format!("x-0: &a0 [lol]\n{}", String::from_iter(laughs)), Code::TooLarge),
        (
            format!("x-0: &a '{}'\nx-1: [{}]", "x".repeat(100_000), "*a, ".repeat(5000)),
            Code::TooLarge,
        ),
        (format!("\nsteps: {}{}", "[".repeat(100_000), "]".repeat(100_000)), Code::TooLarge),
        (format!("\nsteps: {}{}", "[".repeat(70), "]".repeat(70)), Code::TooLarge),
        ("name: a\nname: b\n".into(), Code::BadFlowFile),
        ("name: a\nsteps: [\n".into(), Code::BadFlowFile),
        ("name: a\n---\nname: b\n".into(), Code::BadFlowFile),
        ("name: a\nx: .inf\n".into(), Code::BadFlowFile),
    ];
    for (text, code) in cases {
        let error = read(&text).unwrap_err();
        assert!(error.code() == code && line(error.worst()) > 0, "{text:.60}: {error}");
    }
    let others: [(&[u8], _); 4] = [
        (b"", Code::BadFlowFile),
        (b"- a", Code::BadFlowFile),
        (b"a: \xB2\xE2", Code::BadFlowFile),
        (&vec![b' '; MAX_FILE_BYTES + 1], Code::TooLarge),
    ];
    others.into_iter().for_each(|(bytes, code)| assert_eq!(read(bytes).unwrap_err().code(), code));
}

#[test]
fn a_file_may_have_16_mib_and_no_more() {
    // Bytes that are no text are refused next, and at once.
    let codes = [0, 1, 2].map(|more| read(vec![0xC0; (16 << 20) + more]).unwrap_err().code());
    assert_eq!(codes, [Code::BadFlowFile, Code::TooLarge, Code::TooLarge]);
}

#[test]
fn a_contract_that_refers_to_itself_for_ever_does_no_harm() {
    let schema = json!({ "$defs": { "a": { "$ref": "#/$defs/b" }, "b": { "$ref": "#/$defs/a" } }, "$ref": "#/$defs/a", "type": "object" });
    let verdict = cflow_compiler::Contract::new(&schema).map(|contract| contract.breach(&json!(1)));
    assert_ne!(verdict, Ok(None));
}

#[test]
fn the_editors_schema_takes_both_forms_and_no_unknown_key() {
    let schema = jsonschema::validator_for(&file_schema()).unwrap();
    let (_, mut short) = cflow_compiler::FlowFile::document("", FULL.as_bytes()).unwrap();
    assert!(schema.is_valid(&short) && schema.is_valid(&json!(hello_world())));
    assert!(!schema.is_valid(&json!({ "steps": [{ "id": "a", "run": ["x"] }] })));
    short["steps"][0]["timeot"] = json!("1m");
    assert!(!schema.is_valid(&short));
}

#[test]
fn names_stay_text_in_a_graph() {
    let chart =
        compile("steps: [{ id: a, name: '\"]; click n0 <b>', value: 1 }]").unwrap().plan.mermaid();
    assert_eq!(chart.lines().nth(2), Some(r##"  n0["#34;#93;#59; click n0 #60;b#62;"]"##));
}
