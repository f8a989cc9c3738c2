//! Edits: the changed functions, statements, manifest entries and files of a change, each with its role.

use std::fmt;

use cflow_core::RepoPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What an edit is, which decides what it needs.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EditRole {
    /// Code, data that the program reads, and anything unknown. It needs a witness.
    Behaviour,
    /// A test, a helper, a golden file or a check's settings. Its old form must hold on the new code.
    Test,
    /// A dependency in a manifest, or a lock file.
    Dependency,
    /// Settings of a tool that no check runs, CI, a benchmark or an example.
    Tooling,
    /// A style sheet, a picture, a font or a translation.
    Asset,
    /// Layout, a type annotation with no effect, a version number or a package's metadata.
    Inert,
    /// A page, a comment or a docstring.
    Docs,
}

impl fmt::Display for EditRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Behaviour => "behaviour",
            Self::Test => "test",
            Self::Dependency => "dependency",
            Self::Tooling => "tooling",
            Self::Asset => "asset",
            Self::Inert => "inert",
            Self::Docs => "docs",
        })
    }
}

/// One changed function, statement, manifest entry or file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Edit {
    /// From the root of the work tree.
    pub path: String,
    /// Its first line in the new file. Null for a whole file, an entry, or something that is gone.
    pub line: Option<usize>,
    /// Its last line.
    pub end_line: Option<usize>,
    /// The name of the definition or the entry, if it has one.
    pub name: Option<String>,
    /// What it is.
    pub role: EditRole,
}

impl Edit {
    pub(crate) fn of_file(path: &RepoPath, role: EditRole) -> Self {
        Self { path: path.to_string(), line: None, end_line: None, name: None, role }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "`{name}` in ")?;
        }
        f.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}
