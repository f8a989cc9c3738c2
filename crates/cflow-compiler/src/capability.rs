//! Capabilities: what a step does, under which contracts, and with which effects.

use std::collections::BTreeSet;

use cflow_core::{Code, Digest, EffectType, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::contract::{self, Contract};
use crate::problems::{At, Message, Problems};

pub(crate) const BUILTIN_PREFIX: &str = "builtin:";
const WORKSPACE: &str = "workspace";
const MAX_FILES: usize = 100;
const MAX_PATH_CHARS: usize = 1024;
const MAX_ID_CHARS: usize = 160;

/// A declared effect.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Effect {
    /// Its type.
    pub r#type: Option<EffectType>,
    /// Always `workspace`.
    pub scope: String,
    /// Why the step needs it.
    pub description: String,
}

impl From<EffectType> for Effect {
    fn from(r#type: EffectType) -> Self {
        let description = r#type.description();
        Self { r#type: Some(r#type), scope: WORKSPACE.into(), description: description.into() }
    }
}

/// Names one version of a capability.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CfRef {
    /// The capability's id.
    pub cf_id: String,
    /// Its version: the draft's revision, then `.0.0`.
    pub version: String,
}

impl CfRef {
    /// Whether it names a tool that comes with cflow.
    pub fn is_builtin(&self) -> bool {
        self.cf_id.starts_with(BUILTIN_PREFIX)
    }
}

impl std::fmt::Display for CfRef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}@{}", self.cf_id, self.version)
    }
}

/// A capability as its author writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct CfDraft {
    /// Its id.
    pub cf_id: String,
    /// Counts its saves, from 1.
    pub revision: u32,
    /// Its name for people.
    pub name: String,
    /// What the agent is to do. It may mention a listed file as `@{path}`.
    pub does: String,
    /// Guidance on the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// Guidance on the output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// Constraints on how it is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<String>,
    /// A JSON Schema for the whole input. By default, any object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_contract: Option<Value>,
    /// A JSON Schema for the output. By default, any object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_contract: Option<Value>,
    /// What it may do besides answering.
    pub effects: Vec<Effect>,
    /// Files of the workspace that it should look at.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub file_references: Vec<String>,
    /// The agent for steps that name none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_executor: Option<String>,
    /// Only built-in tools have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution: Option<Value>,
}

/// What an executor is given to do: a task for an agent (0.2), or a built-in tool (0.3).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "version", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants' fields are named for what they hold")]
pub enum Program {
    /// A task in prose.
    #[serde(rename = "0.2")]
    Task { cf_id: String, source_revision: u32, task: String },
    /// A built-in tool.
    #[serde(rename = "0.3")]
    Builtin {
        kind: String,
        cf_id: String,
        source_revision: u32,
        tool: String,
        tool_version: String,
    },
}

/// A compiled capability. Once published, it never changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CfVersion {
    /// Its id.
    pub cf_id: String,
    /// Its version.
    pub version: String,
    /// What it was compiled from.
    pub draft: CfDraft,
    /// What it does.
    pub program: Program,
    /// Covers the program, both contracts and the effects.
    pub program_hash: Digest,
    /// When it was published.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<String>,
}

impl CfVersion {
    /// Whether it is still what its hash says.
    pub fn is_intact(&self) -> bool {
        Self::new(self.draft.clone(), self.program.clone()).program_hash == self.program_hash
    }

    pub(crate) fn new(draft: CfDraft, program: Program) -> Self {
        let CfRef { cf_id, version } = draft.reference();
        let [input, output] = draft.contracts();
        let program_hash = program_hash(&input, &output, &draft.effects, &program);
        Self { cf_id, version, draft, program, program_hash, created_at: None }
    }
}

pub(crate) fn program_hash(
    input: &Value,
    output: &Value,
    effects: &[Effect],
    program: &Program,
) -> Digest {
    Digest::of_canonical(&json!({
        "inputContract": input, "outputContract": output, "effects": effects, "program": program,
    }))
}

impl CfDraft {
    /// The version that this draft compiles to.
    pub fn reference(&self) -> CfRef {
        CfRef { cf_id: self.cf_id.clone(), version: format!("{}.0.0", self.revision.max(1)) }
    }

    /// Compiles the draft, or refuses it with every problem.
    pub fn compile(&self) -> Result<CfVersion> {
        let mut problems = Problems::default();
        let version = self.compile_at(&At::default(), &mut problems);
        Error::unless_clear(problems.findings).map(|_| version)
    }

    pub(crate) fn contracts(&self) -> [Value; 2] {
        [&self.input_contract, &self.output_contract]
            .map(|it| it.clone().unwrap_or_else(Contract::any_object))
    }

    pub(crate) fn compile_at(&self, at: &At, problems: &mut Problems) -> CfVersion {
        let id = &self.cf_id;
        let is_reserved = id.starts_with(BUILTIN_PREFIX) || self.execution.is_some();
        if id.trim().is_empty() || id.chars().count() > MAX_ID_CHARS || is_reserved {
            problems.add(
                Code::CfIdInvalid,
                &at.key("cfId"),
                format!("`{id}` cannot be a capability's id."),
                format!("Use 1 to {MAX_ID_CHARS} characters, without `builtin:` or `execution`."),
            );
        }
        if self.does.trim().is_empty() {
            let (message, next) = ("It does not say what to do.", "Describe the work in `does`.");
            problems.add(Code::CfDoesRequired, &at.key("does"), message, next);
        }
        check_effects(&self.effects, &at.key("effects"), problems);
        let (input, output) = (self.input_contract.as_ref(), self.output_contract.as_ref());
        contract::check(input, Code::CfInputContractInvalid, &at.key("inputContract"), problems);
        contract::check(output, Code::CfOutputContractInvalid, &at.key("outputContract"), problems);
        self.check_files(at, problems);
        let program = Program::Task {
            cf_id: id.clone(),
            source_revision: self.revision.max(1),
            task: self.task(),
        };
        CfVersion::new(self.clone(), program)
    }

    fn task(&self) -> String {
        let mut lines = vec![self.does.trim().to_owned()];
        let touches_files = self.effects.iter().any(|it| it.r#type != Some(EffectType::Command));
        if touches_files && !self.file_references.is_empty() {
            lines.push("Look at these files first. Their paths start at the workspace:".into());
            let files = self.file_references.iter().zip(1..);
            lines.extend(files.map(|(path, number)| format!("{number}. {path}")));
        }
        let guidance = [
            ("Input guidance", &self.input),
            ("Output guidance", &self.output),
            ("Process constraints", &self.process),
        ];
        for (label, text) in guidance {
            let text = text.as_deref().map(str::trim).filter(|text| !text.is_empty());
            lines.extend(text.map(|text| format!("{label}: {text}")));
        }
        lines.join("\n")
    }

    fn check_files(&self, at: &At, problems: &mut Problems) {
        let list = at.key("fileReferences");
        if self.file_references.len() > MAX_FILES {
            let message = format!("It lists more than {MAX_FILES} files.");
            problems.add(Code::CfFileReferencesLimit, &list, message, "Name their folder instead.");
        }
        let mut seen = BTreeSet::new();
        for (index, path) in self.file_references.iter().enumerate() {
            if !is_plain_path(path) || !seen.insert(path.as_str()) {
                problems.add(
                    Code::CfFilePathInvalid,
                    &list.key(index),
                    format!("`{path}` is repeated, or is not a plain path in the workspace."),
                    "Give each path once, with `/` between its parts, and no `.` or `..` part.",
                );
            }
        }
        let mentions = self.does.split("@{").skip(1).filter_map(|it| Some(it.split_once('}')?.0));
        for path in mentions.filter(|path| !seen.contains(path)) {
            let message = format!("It mentions `{path}`, which is not among its files.");
            let message = Message::with_variant("file-unlisted", message).with_field("path", path);
            problems.add(Code::FileMentionNotIndexed, &at.key("does"), message, "List the file.");
        }
    }
}

fn is_plain_path(path: &str) -> bool {
    path.chars().count() <= MAX_PATH_CHARS
        && !path.contains(['\\', '\0'])
        && path.as_bytes().get(1) != Some(&b':')
        && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

pub(crate) fn check_effects(effects: &[Effect], at: &At, problems: &mut Problems) {
    for (index, effect) in effects.iter().enumerate() {
        let at = at.key(index);
        if effect.r#type.is_none() {
            let next = "Use `file-read`, `file-write` or `command`.";
            problems.add(Code::CfEffectTypeInvalid, &at.key("type"), "It has no type.", next);
        }
        if effect.scope != WORKSPACE {
            let message = format!("`{}` is not a scope.", effect.scope);
            problems.add(Code::CfEffectScopeInvalid, &at.key("scope"), message, "Use `workspace`.");
        }
        if effect.description.trim().is_empty() {
            let (message, next) = ("It has no description.", "Say why the step needs the effect.");
            problems.add(Code::CfEffectDescriptionRequired, &at.key("description"), message, next);
        }
    }
}
