//! The agents that need no manifest.

use serde_json::{Value, json};

use crate::Manifest;

/// What any agent needs to reach its provider and to run a project's tools.
const COMMON_VARIABLES: [&str; 23] = [
    "LANG",
    "LC_*",
    "TERM",
    "TZ",
    "USER",
    "SHELL",
    "XDG_*",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_*",
    "DO_NOT_TRACK",
    "AWS_EC2_METADATA_DISABLED",
    "METADATA_SERVER_DETECTION",
    "CARGO_HOME",
    "RUSTUP_*",
    "VIRTUAL_ENV",
    "JAVA_HOME",
];

/// In the order in which one is chosen as the default.
pub(crate) fn all() -> Vec<Manifest> {
    let presets: Vec<Value> =
        serde_json::from_str(include_str!("presets.json")).expect("the presets are JSON");
    let complete = |mut preset: Value| {
        let common = json!({ "schemaVersion": 1, "backend": "acp", "timeoutMs": 3_600_000, "maxOutputBytes": 4 << 20 });
        common
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| preset[key] = value.clone());
        let mut manifest = Manifest::read(&preset, "presets").expect("the presets are manifests");
        manifest.env_allowlist.extend(COMMON_VARIABLES.map(Into::into));
        manifest
    };
    presets.into_iter().map(complete).collect()
}

/// Variables that the agent `id` gets unless its user has set them.
pub(crate) fn variables(id: &str) -> &'static [(&'static str, &'static str)] {
    match id {
        // By default it tries a refused key for three minutes.
        "claude-code" => &[("CLAUDE_CODE_MAX_RETRIES", "4")],
        // By default it asks for nothing.
        "opencode" => &[("OPENCODE_PERMISSION", r#"{"edit":"ask","bash":"ask","webfetch":"ask"}"#)],
        _ => &[],
    }
}
