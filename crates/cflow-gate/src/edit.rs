//! Edits: the changed functions, statements, manifest entries and files of a change, each with its role.

use std::fmt;

use cflow_core::Few;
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

/// What the tests show of one edit to behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EditEvidence {
    /// A named test fails when this edit alone is undone, or emptied if it is new.
    Proved,
    /// Tests run all of it, and none was seen to notice.
    Run,
    /// No test runs it, or some of its statements.
    Unrun,
    /// The time or the language did not allow an answer.
    Unknown,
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
    /// What the tests show of it. Null unless it is behaviour.
    #[serde(default)]
    pub evidence: Option<EditEvidence>,
    /// Up to three tests that fail when it alone is undone.
    #[serde(default)]
    pub tests: Vec<String>,
    /// If it is `unrun`, the first line of each changed statement that no test runs.
    #[serde(default)]
    pub unrun_lines: Vec<usize>,
}

impl Edit {
    pub(crate) fn of_file(path: &RepoPath, role: EditRole) -> Self {
        Self {
            path: path.to_string(),
            line: None,
            end_line: None,
            name: None,
            role,
            evidence: None,
            tests: Vec::new(),
            unrun_lines: Vec::new(),
        }
    }

    /// Its unrun lines, in words.
    pub(crate) fn unrun_text(&self) -> String {
        let noun = if self.unrun_lines.len() == 1 { "line" } else { "lines" };
        format!("{noun} {}", Few::of(&self.unrun_lines))
    }
}

/// Where `edits` are, for a finding's field: with no word of any language.
pub(crate) fn places(edits: &[&Edit]) -> Few {
    Few::of(edits.iter().map(|edit| {
        let line = edit.line.map(|line| format!(":{line}")).unwrap_or_default();
        let name = edit.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        format!("{}{line}{name}", edit.path)
    }))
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
