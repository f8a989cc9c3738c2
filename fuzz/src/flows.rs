//! Flow files: a refusal has a place in the file, and a flow survives storing and exporting.

use cflow_compiler::{Catalogue, Compiled, FlowFile, FlowPlan, decode, stages, to_yaml};
use cflow_core::{Finding, Result};
use serde_json::json;

use crate::assert_explained;

pub(crate) fn run(bytes: &[u8]) {
    match compile(bytes) {
        Err(error) => assert_placed(error.findings(), bytes),
        Ok((file, compiled)) => {
            assert_placed(&compiled.warnings, bytes);
            assert_exports(&file, &compiled.plan);
            assert_loads(compiled.plan);
            stages::outline(file.source());
        }
    }
}

fn compile(bytes: &[u8]) -> Result<(FlowFile, Compiled)> {
    let beside = |name: &str| match name {
        "task.md" => Ok("Fix it.\n".into()),
        _ => Err("it is not there".into()),
    };
    let file = FlowFile::read("flow.yaml", bytes, &beside)?;
    let compiled = file.compile(&Catalogue::new())?;
    Ok((file, compiled))
}

fn assert_placed(findings: &[Finding], bytes: &[u8]) {
    assert_explained(findings);
    // The end of the file counts as a line of its own.
    let lines = decode(bytes).map_or(0, |text| text.split('\n').count() as u64) + 1;
    for line in findings.iter().filter_map(|finding| finding.location.as_ref()?.line) {
        assert!((1..=lines).contains(&line), "line {line} is not in the file: {findings:?}");
    }
}

fn assert_exports(file: &FlowFile, plan: &FlowPlan) {
    let source = json!(file.source());
    for export in [to_yaml(&source), source.to_string()] {
        let again = compile(export.as_bytes()).map(|(_, compiled)| compiled.plan.content_hash);
        assert_eq!(again, Ok(plan.content_hash), "the export differs: {export}");
    }
}

fn assert_loads(mut plan: FlowPlan) {
    plan.seal("workspace", "1.0.0");
    let loaded = FlowPlan::load(json!(plan).to_string().as_bytes(), plan.plan_hash);
    assert_eq!(loaded.map(|loaded| loaded.mermaid()), Ok(plan.mermaid()));
}
