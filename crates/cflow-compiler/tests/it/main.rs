//! Tests of the compiler, on flows that are held in memory.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod files;
mod hashes;
mod lowering;
mod messages;
mod revisions;
mod rules;
mod stages;
mod values;

use cflow_compiler::{Catalogue, Compiled, FlowFile};
use cflow_core::{Finding, Result};

fn read(bytes: impl AsRef<[u8]>) -> Result<FlowFile> {
    let beside = |name: &str| {
        if name == "task.md" { Ok("Fix it.\n".into()) } else { Err("it is not there".into()) }
    };
    FlowFile::read("flow.yaml", bytes.as_ref(), &beside)
}

fn compile(bytes: impl AsRef<[u8]>) -> Result<Compiled> {
    read(bytes)?.compile(&Catalogue::new())
}

/// Every error and warning.
fn findings(text: &str) -> Vec<Finding> {
    compile(text).map_or_else(|error| error.findings().to_vec(), |compiled| compiled.warnings)
}

fn line(finding: &Finding) -> u64 {
    finding.location.as_ref().and_then(|it| it.line).unwrap_or_default()
}
