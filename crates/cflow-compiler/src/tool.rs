//! The built-in tools (program 0.3), and what each takes as its `toolInput`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::capability::BUILTIN_PREFIX;
use crate::tool_fault::ToolFault;
use crate::{CfDraft, CfRef, CfVersion, EffectType, FlowCall, Node, Program, ValueSource};

const COMMAND: &str = "command.run";
const VALUE: &str = "value.constant";
const APPROVAL: &str = "person.approve";
const FLOW: &str = "flow.run";
const EXTRACT: &str = "file.extract-text";

/// A call of a built-in tool.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Tool {
    /// Runs a shell command.
    Command(CommandInput),
    /// Gives a constant.
    Value(Value),
    /// Asks a person.
    Approval(ApprovalInput),
    /// Reads documents.
    Extract(ExtractInput),
    /// Runs another flow.
    Flow(FlowCall),
}

/// The `toolInput` of `builtin:command.run`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CommandInput {
    /// The shell command. No value is ever pasted into it.
    pub command: String,
    /// Variables to set for it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

/// The `toolInput` of `builtin:person.approve`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ApprovalInput {
    /// What the person is asked.
    pub question: String,
}

/// The `toolInput` of `builtin:file.extract-text`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ExtractInput {
    /// Where the paths come from.
    pub source: ExtractSource,
    /// The encoding of text files without a byte order mark. By default it is detected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// Cuts each document's text at this many characters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_chars: Option<usize>,
    /// Fails the step unless every file is read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub require_all: bool,
}

/// Where an extraction finds its files, folders and globs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ExtractSource {
    /// They are listed here.
    Files {
        /// Paths in the workspace.
        paths: Vec<String>,
    },
    /// One path, or a list of them, stands in the step's input.
    #[serde(untagged)]
    Input(ValueSource),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ValueInput {
    value: Value,
}

impl Tool {
    /// Reads the `toolInput` of the tool `name`, or says what is wrong with it.
    pub fn new(name: &str, input: &Value) -> Result<Self, String> {
        Self::read(name, input).map_err(|fault| fault.to_string())
    }

    pub(crate) fn read(name: &str, input: &Value) -> Result<Self, ToolFault> {
        let is_text_map =
            |env: &Value| env.as_object().is_some_and(|it| it.values().all(Value::is_string));
        let tool = match name {
            COMMAND if input.get("env").is_some_and(|env| !is_text_map(env)) => {
                return Err(ToolFault::VariablesNotText);
            }
            COMMAND => CommandInput::deserialize(input).map(Self::Command),
            VALUE => ValueInput::deserialize(input).map(|it| Self::Value(it.value)),
            APPROVAL => ApprovalInput::deserialize(input).map(Self::Approval),
            EXTRACT => ExtractInput::deserialize(input).map(Self::Extract),
            FLOW if input["repeat"].as_object().is_some_and(|it| !it.contains_key("max")) => {
                return Err(ToolFault::NoMaxRounds);
            }
            FLOW => FlowCall::deserialize(input).map(Self::Flow),
            _ => return Err(ToolFault::Unreadable(format!("this cflow has no tool `{name}`"))),
        };
        let tool = tool.map_err(|error| ToolFault::Unreadable(error.to_string()))?;
        tool.fault().map_or(Ok(tool), Err)
    }

    /// The tool that `node` calls, if it calls one rightly.
    pub(crate) fn of(node: &Node) -> Option<Self> {
        let called = node.cf_ref.as_ref()?;
        match &builtins().iter().find(|it| it.draft.reference() == *called)?.program {
            Program::Builtin { tool, .. } => Self::new(tool, node.tool_input.as_ref()?).ok(),
            Program::Task { .. } => None,
        }
    }

    fn fault(&self) -> Option<ToolFault> {
        match self {
            Self::Flow(call) => call.fault(),
            Self::Command(it) if it.command.trim().is_empty() => Some(ToolFault::NoCommand),
            Self::Command(CommandInput { command, env }) => {
                let is_bad = |(name, text): (&String, &String)| {
                    name.is_empty() || name.contains(['=', '\0']) || text.contains('\0')
                };
                (command.contains('\0') || env.iter().any(is_bad)).then_some(ToolFault::BadVariable)
            }
            Self::Approval(it) if it.question.trim().is_empty() => Some(ToolFault::NoQuestion),
            Self::Extract(it) if it.max_chars == Some(0) => Some(ToolFault::NoChars),
            Self::Extract(ExtractInput { encoding: Some(label), .. })
                if encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).is_none() =>
            {
                Some(ToolFault::UnknownEncoding)
            }
            Self::Extract(ExtractInput { source: ExtractSource::Files { paths }, .. }) => {
                paths.is_empty().then_some(ToolFault::NoFiles)
            }
            _ => None,
        }
    }

    /// The `cfRef` and `toolInput` of a node that makes this call.
    pub(crate) fn call(&self) -> (CfRef, Value) {
        let (name, input) = match self {
            Self::Command(input) => (COMMAND, json!(input)),
            Self::Value(value) => (VALUE, json!({ "value": value })),
            Self::Approval(input) => (APPROVAL, json!(input)),
            Self::Extract(input) => (EXTRACT, json!(input)),
            Self::Flow(call) => (FLOW, json!(call)),
        };
        (CfRef { cf_id: format!("{BUILTIN_PREFIX}{name}"), version: "1.0.0".into() }, input)
    }
}

/// The capabilities that come with cflow.
pub fn builtins() -> &'static [CfVersion] {
    // The contracts and effects are part of every plan's hash, and so cannot change.
    static BUILTINS: LazyLock<[CfVersion; 5]> = LazyLock::new(|| {
        [
            (
                COMMAND,
                "Run a command",
                "Runs a shell command, with the input as JSON on stdin. Its stdout is the output.",
                Some(EffectType::Command),
            ),
            (VALUE, "Constant", "Gives a constant value.", None),
            (APPROVAL, "Ask a person", "Waits for a person's yes, then passes its input on.", None),
            (
                EXTRACT,
                "Extract text",
                "Reads the text of documents in the workspace.",
                Some(EffectType::FileRead),
            ),
            (FLOW, "Run a flow", "Runs another flow, and gives its result.", None),
        ]
        .map(|(tool, name, does, effect)| {
            let cf_id = format!("{BUILTIN_PREFIX}{tool}");
            let draft = CfDraft {
                cf_id: cf_id.clone(),
                revision: 1,
                name: name.into(),
                does: does.into(),
                output_contract: Some(json!({})),
                effects: effect.map(Into::into).into_iter().collect(),
                execution: Some(json!({ "kind": "builtin", "tool": tool, "version": "1" })),
                ..CfDraft::default()
            };
            let (kind, tool, tool_version) = ("builtin".into(), tool.into(), "1".into());
            CfVersion::new(
                draft,
                Program::Builtin { kind, cf_id, source_revision: 1, tool, tool_version },
            )
        })
    });
    &*BUILTINS
}
