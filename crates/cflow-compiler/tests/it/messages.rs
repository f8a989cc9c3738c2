//! What a problem says, and where it points.

use cflow_compiler::{FlowFile, hello_world};
use cflow_core::{Code, Finding};
use serde_json::json;

use crate::{findings, line, read};

fn told(text: &str) -> Vec<String> {
    Vec::from_iter(findings(text).iter().map(|it| format!("{} {}", it.message, it.next)))
}

#[test]
fn a_problem_is_told_in_the_words_of_the_file() {
    for (step, words) in [
        ("run: x, value: 1", "The step has both `run` and `value`."),
        ("name: b", "The step does not say what it is."),
        ("run: x, effects: [wrong]", "`effects` cannot be `wrong`. Use one of"),
        ("run: x, effects: 1", "`effects` does not fit: found integer `1`, expected a list."),
        ("run: x, needs: [nowhere]", "There is no step `nowhere`. Name a step of this flow."),
        ("run: x, output: { allOf: [{ $ref: far.json }] }", "outside the schema, to `far.json`"),
        ("run: x, output: { $ref: '#/absent', title: a }", "It is not a JSON Schema"),
    ] {
        let told = told(&format!("steps: [{{ id: a, {step} }}]"));
        assert!(matches!(&told[..], [only] if only.contains(words)), "{step}: {told:?}");
    }
}

#[test]
fn a_long_cycle_is_one_problem_that_names_its_first_steps() {
    for (length, end) in [(11, "`s10`."), (12, "`s11`."), (14, "`s11` and more.")] {
        let steps = (0..length)
            .map(|it| format!("{{ id: s{it}, run: x, needs: [s{}] }},", (it + 1) % length));
        let found = findings(&format!("steps: [{}]", String::from_iter(steps)));
        assert!(matches!(&found[..], [only] if only.message.ends_with(end)), "{found:?}");
    }
}

#[test]
fn only_so_many_problems_get_a_guess_at_what_was_meant() {
    let told =
        told(&format!("steps: [{{ id: build, run: x, needs: [{}] }}]", "biuld, ".repeat(300)));
    assert_eq!(told.iter().filter(|it| it.contains("Did you mean `build`?")).count(), 200);
}

#[test]
fn a_misspelt_capability_is_matched_with_the_one_that_exists() {
    let text = json!(hello_world()).to_string();
    let id = &hello_world().cf_drafts[0].cf_id;
    let told = told(&text.replacen(&format!(r#""cfId":"{id}""#), &format!(r#""cfId":"{id}s""#), 1));
    assert!(told[0].ends_with(&format!("Did you mean `{id}`?")), "{told:?}");
}

#[test]
fn a_problem_is_about_its_step_or_else_its_key() {
    let found = findings("limits: { maxConcurrency: 0 }\nsteps: [{ id: a, run: ' ' }]");
    assert_eq!(Vec::from_iter(found.iter().map(|it| &*it.subject)), ["maxConcurrency", "a"]);
}

#[test]
fn a_later_finding_about_a_node_gets_the_line_of_its_key() {
    let file = read("steps:\n  - id: a\n    agent: x\n    does: y").unwrap();
    let finding = file.about_node(Finding::new(Code::BadValue, "a", "", ""), 0, "executor");
    assert_eq!(Vec::from_iter(file.locate(vec![finding]).iter().map(line)), [3]);
}

#[test]
fn a_draft_that_comes_as_json_is_refused_for_each_part_that_does_not_fit() {
    let mut source = json!(hello_world());
    source["flowDraft"]["nodes"] = json!(vec![json!({ "gates": {} }); 40]);
    let refusal = FlowFile::from_json(source).check_form().unwrap_err();
    assert_eq!(Vec::from_iter(refusal.findings().iter().map(|it| it.code)), [Code::UnknownKey; 40]);
}
