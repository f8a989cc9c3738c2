//! The plugin for Cindy, which has no MCP settings. It reaches the tools through the Bridge.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::layout::{Content, Part, SIGNATURE, with_constant};
use super::{Host, Machine};
use crate::tools;

/// Cindy refuses a manifest with more than sixteen.
const TOOLS: [&str; 16] = [
    "flow_start",
    "flow_finish",
    "flow_status",
    "flow_submit_requirement",
    "flow_claim",
    "flow_dispatch",
    "flow_verdict",
    "flow_run_verify",
    "flow_falsify",
    "flow_check_scope",
    "flow_add_user_msg",
    "flow_trigger_check",
    "flow_bypass",
    "flow_diff_hunks",
    "flow_revert_plan",
    "flow_audit",
];

pub(super) fn folder(machine: &Machine) -> PathBuf {
    machine.user_home.join(".cindy/ghosts/cflow")
}

pub(super) fn parts(machine: &Machine) -> Vec<Part> {
    let mut environment = machine.environment(Host::Cindy);
    environment.as_object_mut().into_iter().for_each(|it| it.retain(|_, value| !value.is_null()));
    let worker = with_constant(
        include_str!("../../plugins/cindy-worker.cjs"),
        "PROGRAM",
        &json!(machine.program),
    );
    let files = [
        ("ghost.json", format!("{:#}\n", manifest()), r#""id": "cflow""#),
        ("main.js", include_str!("../../plugins/cindy-main.cjs").into(), SIGNATURE),
        ("worker.cjs", with_constant(&worker, "ENVIRONMENT", &environment), SIGNATURE),
    ];
    let part = |(name, text, sign)| Part {
        path: folder(machine).join(name),
        content: Content::Whole { text, sign, mode: 0o644 },
    };
    files.map(part).into()
}

fn manifest() -> Value {
    let tools = tools::specs().iter().filter(|spec| TOOLS.contains(&spec.name)).map(|spec| {
        json!({ "name": spec.name, "description": spec.description(), "parameters": spec.input_schema() })
    });
    json!({
        "schemaVersion": 3,
        "minCindyVersion": "0.0.0",
        "id": "cflow",
        "name": "cflow",
        "description": "Checks that a change stayed in scope, and that its tests pass and prove something.",
        "whenToUse": "Call flow_start before the first edit to a project's files, and flow_finish after the last.",
        "version": env!("CARGO_PKG_VERSION"),
        "entry": "main.js",
        "command": "cflow",
        "sessionContext": true,
        "node": { "entry": "worker.cjs", "protocol": "json-rpc-stdio", "lifecycle": "on-demand", "idleTimeoutSeconds": 300 },
        "tools": Vec::from_iter(tools),
    })
}
