//! What is told of an agent while it works.

use cflow_core::{StepError, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_TITLE_BYTES: usize = 300;
const MAX_DETAIL_BYTES: usize = 8 << 10;

/// One thing that is worth recording.
#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    /// Something happened.
    Trace(Trace),
    /// A turn ended, however it went.
    Used(Usage),
}

/// What a trace is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TraceKind {
    /// A stage of the conversation.
    Stage,
    /// The agent's plan.
    Plan,
    /// A call of a tool, or a request for permission.
    Tool,
    /// Something that the agent said.
    Notice,
    /// Something that went wrong.
    Error,
}

/// One line of an agent's trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Trace {
    /// What it is about.
    pub kind: TraceKind,
    /// What happened, in a line.
    pub title: String,
    /// More about it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// How a tool call stands, or how a request was answered.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub status: String,
    /// Present if cflow worded the title, or the detail of a denial: names which text that is.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub variant: String,
    /// The failure that it tells of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<StepError>>,
}

impl Trace {
    /// A trace with only a title.
    pub fn new(kind: TraceKind, title: &str) -> Self {
        Self {
            kind,
            title: clip(title, MAX_TITLE_BYTES),
            detail: String::new(),
            status: String::new(),
            variant: String::new(),
            error: None,
        }
    }

    /// The agent ended a turn with `said`.
    pub(crate) fn answer(said: &str) -> Self {
        Self::new(TraceKind::Notice, "Answer").variant("answer").detail(said)
    }

    /// The agent is asked again, because its answer had `fault`.
    pub(crate) fn repair(fault: &StepError) -> Self {
        let trace = Self::new(TraceKind::Stage, "Asking for a repaired answer").variant("repair");
        trace.detail(&fault.message).error(fault)
    }

    pub(crate) fn variant(self, variant: &str) -> Self {
        Self { variant: variant.into(), ..self }
    }

    pub(crate) fn error(self, error: &StepError) -> Self {
        Self { error: Some(Box::new(error.clone())), ..self }
    }

    pub(crate) fn detail(self, detail: &str) -> Self {
        Self { detail: clip(detail, MAX_DETAIL_BYTES), ..self }
    }

    pub(crate) fn status(self, status: &str) -> Self {
        Self { status: status.into(), ..self }
    }
}

/// The start of `text`. It is cut between words, so that redaction never meets half a secret.
pub(crate) fn clip(text: &str, bytes: usize) -> String {
    let text = text.trim();
    if text.len() <= bytes {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(bytes)];
    format!("{}…", start.trim_end_matches(|c: char| c.is_ascii_graphic()))
}
