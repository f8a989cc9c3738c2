//! The kinds of change.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a change sets out to be. It decides what the proof must show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Behaviour changes, and a test must show it.
    #[default]
    Change,
    /// Only tests change.
    Tests,
    /// Only docs and other `no_proof` paths change.
    Docs,
    /// Code changes and behaviour does not.
    Refactor,
    /// Anything but behaviour changes: a version, a dependency, layout, tooling or an asset.
    Chore,
    /// Only tests change, and a new one fails: it shows a fault that is not to be fixed yet.
    Repro,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Change => "change",
            Self::Tests => "tests",
            Self::Docs => "docs",
            Self::Refactor => "refactor",
            Self::Chore => "chore",
            Self::Repro => "repro",
        })
    }
}
