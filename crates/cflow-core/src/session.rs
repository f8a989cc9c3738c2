//! Who is speaking, and in which conversation.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_BYTES: usize = 1024;

/// The name of one conversation with an agent. It is never rewritten, so two never collide.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, description = "")]
pub struct SessionId(String);

impl SessionId {
    /// The id as it was given.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The session of a call that names none.
impl Default for SessionId {
    fn default() -> Self {
        Self("unknown".to_owned())
    }
}

impl TryFrom<String> for SessionId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        if (1..=MAX_BYTES).contains(&id.len()) {
            Ok(Self(id))
        } else {
            Err(format!("a session id has 1 to {MAX_BYTES} bytes"))
        }
    }
}

impl std::str::FromStr for SessionId {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        id.to_owned().try_into()
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The way by which something was said to the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Channel {
    /// A tool call, whatever it says about the user.
    Agent,
    /// A person's command in a terminal.
    Terminal,
    /// A person's answer to a question that the MCP host put to them.
    Elicitation,
    /// A person's answer, collected by a program that embeds the gate.
    Embedder,
    /// A person's click in the workbench.
    Workbench,
    /// A command that was given without a terminal, so perhaps by no person.
    Script,
    /// A flow's driver, acting on a plan that a person wrote or published.
    Flow,
    /// What a person typed, as their agent's host handed it to the prompt hook.
    PromptHook,
    /// A host's edit hook or stop hook.
    Hook,
}

impl Channel {
    /// Whether a person can decide through it.
    pub fn is_person(self) -> bool {
        !matches!(self, Self::Agent | Self::Script | Self::Flow | Self::PromptHook | Self::Hook)
    }
}
