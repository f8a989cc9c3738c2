//! The programs in which people run their agents.

use std::fmt;
use std::str::FromStr;

use cflow_core::{Code, Error};
use serde::{Serialize, Serializer};

/// A program in which people run an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Host {
    /// Claude Code.
    ClaudeCode,
    /// OpenAI's Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// OpenCode.
    OpenCode,
    /// Cursor.
    Cursor,
    /// Visual Studio Code.
    VsCode,
    /// Windsurf, also called Devin Desktop.
    Windsurf,
    /// Cline.
    Cline,
    /// Claude Desktop.
    ClaudeDesktop,
    /// Cindy.
    Cindy,
}

impl Host {
    /// Every host.
    pub const ALL: &[Self] = &[
        Self::ClaudeCode,
        Self::Codex,
        Self::Gemini,
        Self::OpenCode,
        Self::Cursor,
        Self::VsCode,
        Self::Windsurf,
        Self::Cline,
        Self::ClaudeDesktop,
        Self::Cindy,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
            Self::Windsurf => "windsurf",
            Self::Cline => "cline",
            Self::ClaudeDesktop => "claude",
            Self::Cindy => "cindy",
        }
    }

    /// Whether it calls the gate by itself, and not only when the agent does.
    pub fn has_hooks(self) -> bool {
        !matches!(self, Self::ClaudeDesktop | Self::Cindy)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Host {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name())
    }
}

impl FromStr for Host {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|host| host.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|host| host.name()).collect();
            let next = format!("Use one of {}.", names.join(", "));
            Error::new(Code::BadUsage, name, "No host has that name.", next)
        })
    }
}
