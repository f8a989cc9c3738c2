//! How to start an agent, as its manifest says.

use std::collections::BTreeMap;

use cflow_core::{Code, Finding};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How cflow talks to an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Backend {
    /// By the Agent Client Protocol, on its standard input and output.
    Acp,
    /// It takes one prompt, prints its answer and ends.
    Cli,
    /// It is code in this process. No manifest can say so.
    Builtin,
}

/// How a `cli` agent gets its prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PromptTransport {
    /// As its last argument.
    #[default]
    Argument,
    /// On standard input.
    Stdin,
}

/// What an agent's answer is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OutputMode {
    /// The last JSON value in its text.
    #[default]
    Json,
    /// Its text, as `{content}`.
    Text,
}

/// The session mode to set, where the agent offers it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Modes {
    /// Inside cflow's sandbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandboxed: Option<String>,
    /// Without it, for a step that only reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    /// Without it, for a step that writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<String>,
}

/// How to start an agent. It holds the names of variables, and never their values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Manifest {
    /// Always 1.
    pub schema_version: u32,
    /// 2 to 64 of `a-z`, `0-9` and `._-`, with a letter or digit first.
    pub id: String,
    /// Its name for people.
    pub name: String,
    /// What it is.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// How cflow talks to it.
    pub backend: Backend,
    /// The program. One that starts with `./` or `../` is relative to the manifest.
    pub command: String,
    /// Its arguments. No shell reads them.
    #[serde(default)]
    pub args: Vec<String>,
    /// The arguments with which a `cli` agent prints its version. Default: `--version`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version_args: Option<Vec<String>>,
    /// Another program that it needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assistant_command: Option<String>,
    /// A variable that gets the full path of that program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assistant_path_environment: Option<String>,
    /// How a `cli` agent gets its prompt.
    #[serde(default)]
    pub prompt_transport: PromptTransport,
    /// What its answer is.
    #[serde(default)]
    pub output_mode: OutputMode,
    /// The time limit of a step that names none.
    #[serde(default = "five_minutes")]
    pub timeout_ms: u64,
    /// How much it may say in one turn.
    #[serde(default = "one_mebibyte")]
    pub max_output_bytes: usize,
    /// The variables that it inherits, beside `PATH` and `HOME`. A final `*` matches any ending.
    #[serde(default = "locale")]
    pub env_allowlist: Vec<String>,
    /// More arguments for a `cli` agent, by its strongest effect: `none`, `read`, `write` or `full`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub permission_args: BTreeMap<String, Vec<String>>,
    /// Folders of its own that the sandbox lets it write. Each may start with `~` or `$NAME`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub state_paths: Vec<String>,
    /// The session mode to set.
    #[serde(default)]
    pub modes: Modes,
    /// The model for steps that name none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// How its user installs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub install: Option<String>,
    /// How its user signs in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sign_in: Option<String>,
    /// False keeps it from being used.
    #[serde(default = "yes")]
    pub enabled: bool,
    /// Only describes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capabilities: Option<Value>,
    /// Only describes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traits: Option<Value>,
}

fn five_minutes() -> u64 {
    300_000
}

fn one_mebibyte() -> usize {
    1 << 20
}

fn locale() -> Vec<String> {
    ["HOME", "PATH", "LANG", "LC_ALL"].map(Into::into).into()
}

fn yes() -> bool {
    true
}

impl Manifest {
    /// Reads one manifest of the file `file`, or says which field is wrong.
    pub fn read(value: &Value, file: &str) -> Result<Self, Finding> {
        let refuse = |field: &str, reason: &dyn std::fmt::Display| {
            let field = if field == "." { "The manifest".into() } else { format!("`{field}`") };
            Finding::new(
                Code::BadManifest,
                file,
                format!("{field} is wrong: {reason}."),
                "Correct it; until then the agent is left out.",
            )
        };
        let manifest: Self = serde_path_to_error::deserialize(value).map_err(|error| {
            let field = error.path().to_string();
            let refusal =
                refuse(&field, error.inner()).with_field("said", error.inner().to_string());
            if field == "." {
                refusal.with_variant("manifest-unfit")
            } else {
                refusal.with_variant("manifest-field-unfit").with_field("key", field)
            }
        })?;
        match manifest.fault() {
            Some((field, reason)) => Err(refuse(field, &reason)
                .with_variant("manifest-breaks-rule")
                .with_field("key", field)
                .with_field("rule", field)),
            None => Ok(manifest),
        }
    }

    /// An agent with every default.
    pub fn plain(id: &str, backend: Backend, command: &str) -> Option<Self> {
        let fields = serde_json::json!({ "schemaVersion": 1, "id": id, "name": id, "backend": backend, "command": command });
        Self::deserialize(fields)
            .ok()
            .filter(|it| backend == Backend::Builtin || it.fault().is_none())
    }

    fn fault(&self) -> Option<(&'static str, &'static str)> {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let is_id = (2..=64).contains(&self.id.len())
            && self.id.starts_with(is_plain)
            && self.id.chars().all(|c| is_plain(c) || "._-".contains(c));
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let are_names =
            self.env_allowlist.iter().all(|it| is_name(it.strip_suffix('*').unwrap_or(it)));
        let levels = ["none", "read", "write", "full"];
        let rules = [
            ("schemaVersion", self.schema_version == 1, "it must be 1"),
            ("id", is_id, "it must be 2 to 64 of `a-z`, `0-9` and `._-`"),
            (
                "name",
                (1..=80).contains(&self.name.trim().chars().count()),
                "it must have 1 to 80 characters",
            ),
            ("description", self.description.chars().count() <= 400, "it may have 400 characters"),
            ("backend", self.backend != Backend::Builtin, "it must be `acp` or `cli`"),
            ("command", !self.command.trim().is_empty(), "it is blank"),
            ("args", self.args.len() <= 40, "there may be 40"),
            (
                "versionArgs",
                self.version_args.as_ref().is_none_or(|it| it.len() <= 10),
                "there may be 10",
            ),
            (
                "assistantPathEnvironment",
                self.assistant_path_environment.as_deref().is_none_or(is_name),
                "it must be a variable's name",
            ),
            (
                "timeoutMs",
                (1000..=3_600_000).contains(&self.timeout_ms),
                "it must be from 1000 to 3600000",
            ),
            (
                "maxOutputBytes",
                (1 << 10..=16 << 20).contains(&self.max_output_bytes),
                "it must be from 1 KiB to 16 MiB",
            ),
            (
                "envAllowlist",
                self.env_allowlist.len() <= 40 && are_names,
                "it takes up to 40 names, and no values",
            ),
            (
                "permissionArgs",
                self.permission_args.keys().all(|it| levels.contains(&&**it)),
                "its keys are `none`, `read`, `write` and `full`",
            ),
            (
                "statePaths",
                self.state_paths
                    .iter()
                    .all(|it| it.starts_with(['~', '$']) || std::path::Path::new(it).is_absolute()),
                "each must be absolute, or start with `~` or `$NAME`",
            ),
        ];
        rules.into_iter().find(|(_, holds, _)| !holds).map(|(field, _, reason)| (field, reason))
    }
}
