//! What an agent says: its last value is its answer, and its stages give a flow or a reason.

use std::sync::LazyLock;

use cflow_acp::find_json;
use cflow_compiler::stages::{self, Proposed, Replied};
use cflow_compiler::{Catalogue, FlowFile, FlowSource, compile};
use serde_json::{Value, json};

use crate::assert_explained;

/// The flow that a reply revises.
static BASE: LazyLock<FlowSource> = LazyLock::new(|| {
    let flow = include_bytes!("../seeds/flows/short.yaml");
    let file = FlowFile::read("flow.yaml", flow, &|_| Ok("Fix it.".into()));
    file.expect("the seed is a flow").source().clone()
});

pub(crate) fn run(text: &str) {
    let answers = [
        ("object", json!({ "the": ["answer"] })),
        ("array", json!([{ "the": "answer" }])),
        ("integer", json!(42)),
    ];
    for (kind, answer) in answers {
        let contract = json!({ "type": kind });
        let found = find_json(&format!("{text}\n```json\n{answer}\n```"), &contract);
        assert_eq!(found, Some(answer), "what was said before hides the answer");
    }
    let Some(value) = find_json(text, &json!({})) else { return };
    assert_eq!(find_json(&format!("{value:#}"), &json!({})).as_ref(), Some(&value));
    build_flow(value);
}

fn build_flow(value: Value) {
    let catalogue = Catalogue::new();
    let built = if let Ok(proposed) = serde_json::from_value::<Proposed>(value.clone()) {
        let mut base = FlowSource::default();
        base.flow_draft.flow_id = "proposed".into();
        stages::build(&base, &proposed.stages, &catalogue)
    } else if let Ok(Replied { stages: Some(stages), .. }) = serde_json::from_value(value) {
        stages::build(&BASE, &stages, &catalogue)
    } else {
        return;
    };
    match built.and_then(|source| compile(&source, &catalogue).map(|_| source)) {
        Ok(source) => drop(stages::outline(&source)),
        Err(error) => assert_explained(error.findings()),
    }
}
