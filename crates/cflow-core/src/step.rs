//! What a step of a flow may do, what it uses, and how it fails.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fields::Fields;
use crate::{Code, Error, Finding};

/// How deep a step's own output may nest.
pub const MAX_VALUE_DEPTH: usize = 64;

/// A way in which a step touches the world.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EffectType {
    /// It reads files in the workspace.
    FileRead,
    /// It changes files in the workspace.
    FileWrite,
    /// It runs commands, which may do anything.
    Command,
}

impl EffectType {
    /// What a step with this effect does, as a sentence without its subject.
    #[doc(hidden)]
    pub fn description(self) -> &'static str {
        match self {
            Self::FileRead => "Reads files in the workspace",
            Self::FileWrite => "Changes files in the workspace",
            Self::Command => "Runs commands",
        }
    }

    /// Whether doing it twice may differ from doing it once.
    pub fn changes_things(self) -> bool {
        self != Self::FileRead
    }
}

/// What one turn of an agent used. What the agent did not report is absent, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Tokens in and out.
    pub tokens: Option<u64>,
    /// US dollars.
    pub cost_usd: Option<f64>,
}

/// What a failed or interrupted try has done to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EffectState {
    /// Nothing, or nothing that was not taken back. Only such a try is ever repeated.
    None,
    /// It began its work, and ended by itself without finishing.
    Started,
    /// It finished its work, and then failed.
    Committed,
    /// It was stopped or lost on the way.
    Unknown,
}

/// Why a try of a step failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StepError {
    /// The stable name of this kind of failure.
    pub code: Code,
    /// What happened.
    pub message: String,
    /// The next step for a person.
    pub next: String,
    /// Whether another try might succeed.
    pub retryable: bool,
    /// What the try has done to the world.
    pub effect_state: EffectState,
    /// The values in the message, by name. `variant` says which message of the code it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fields: Fields,
}

impl StepError {
    /// A failure that another try might mend, with unknown effects.
    pub fn new(code: Code, message: impl Into<String>, next: impl Into<String>) -> Self {
        let (message, next) = (message.into(), next.into());
        Self {
            code,
            message,
            next,
            retryable: true,
            effect_state: EffectState::Unknown,
            fields: None,
        }
    }

    /// An executor's own failure. If the step declares effects it is not tried again, unless
    /// [`with_effects`](Self::with_effects) says that there were none.
    pub fn other(message: impl fmt::Display) -> Self {
        Self::new(
            Code::StepFailed,
            message.to_string(),
            "Remove the cause, and run the flow again.",
        )
    }

    /// A value is past the limit of size or depth.
    pub fn too_large() -> Self {
        let message =
            format!("The value is larger than 64 MiB, or nests deeper than {}.", MAX_VALUE_DEPTH);
        let error = Self::new(
            Code::ValueTooLarge,
            message,
            "Write large data to a file, and pass its path on.",
        );
        error.permanent().with_effects(EffectState::None)
    }

    /// Says what the try has done to the world.
    #[must_use]
    pub fn with_effects(self, effect_state: EffectState) -> Self {
        Self { effect_state, ..self }
    }

    /// Says that another try would fail alike.
    #[must_use]
    pub fn permanent(self) -> Self {
        Self { retryable: false, ..self }
    }

    /// The failure as a finding about `subject`.
    pub fn about(&self, subject: impl fmt::Display) -> Finding {
        let finding = Finding::new(self.code, subject, &self.message, &self.next);
        Finding { fields: self.fields.clone(), ..finding }
    }
}

impl From<Error> for StepError {
    fn from(error: Error) -> Self {
        let Finding { code, subject, message, next, fields, .. } = error.worst();
        let failure = Self::new(*code, format!("{subject}: {message}"), next).permanent();
        Self { fields: fields.clone(), ..failure }.with_field("subject", subject)
    }
}

impl fmt::Display for StepError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for StepError {}
