//! What a reviewer still has to read: the edits that no test proves, and those that no test can.

use std::fmt;

use cflow_core::RepoPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::edit::{Edit, EditEvidence, EditRole};
use crate::policy::{self, Policy};
use crate::split::{Split, is_ci_file, is_host_setting};

const MAX_PLACES: usize = 200;

/// Where a reviewer's time is best spent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ReadingList {
    /// How many edits there are to behaviour.
    pub behaviour_edits: usize,
    /// How many of those a test proves.
    pub proved: usize,
    /// The first 200 places, in the order of their reasons.
    pub places: Vec<PlaceToRead>,
}

/// One place that is left to read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PlaceToRead {
    /// Why.
    pub reason: ReadReason,
    /// From the root of the work tree.
    pub path: String,
    /// Its first line in the new file. Null for a whole file, or something that is gone.
    pub line: Option<usize>,
    /// The definition, test or entry, if it has a name.
    pub name: Option<String>,
    /// What is to be said of it, in a few words.
    pub remark: String,
}

/// Why a place is to be read, the weightiest first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReadReason {
    /// No test runs the edit, or some of it.
    Unrun,
    /// Tests run the edit, and none was seen to notice it.
    Run,
    /// Nothing is known of the edit.
    Unknown,
    /// An old test, or what it expects, was edited or removed.
    OldTest,
    /// The settings of CI or of a check changed.
    Ci,
    /// The policy changed, or the settings of an agent's host.
    Policy,
    /// A dependency changed.
    Dependency,
    /// The path is sensitive.
    Sensitive,
    /// It is a style sheet, a picture or a translation, which no test sees.
    Asset,
}

impl ReadingList {
    /// For the change `split`, whose `edits` have their evidence.
    pub(crate) fn of(edits: &[Edit], split: &Split, policy: &Policy) -> Self {
        let mut list = Self::default();
        for edit in edits {
            list.behaviour_edits += usize::from(edit.role == EditRole::Behaviour);
            list.proved += usize::from(edit.evidence == Some(EditEvidence::Proved));
            if let Some((reason, remark)) = why_to_read(edit, split) {
                let Edit { path, line, name, .. } = edit.clone();
                let line = edit.unrun_lines.first().copied().or(line);
                list.places.push(PlaceToRead { reason, path, line, name, remark });
            }
        }
        list.places.extend(split.edited_tests.iter().filter_map(|it| it.to_read(&split.focus)));
        for path in &split.edited_test_support {
            list.add_file(path, ReadReason::OldTest, "old tests depend on it");
        }
        for path in split.paths().filter(|path| policy.is_sensitive(path)) {
            list.add_file(path, ReadReason::Sensitive, "a sensitive path");
        }
        list.places.sort_by_key(|place| place.reason);
        list.places.truncate(MAX_PLACES);
        list
    }

    /// Unless the file is there as a whole already.
    fn add_file(&mut self, path: &RepoPath, reason: ReadReason, remark: &str) {
        let path = path.to_string();
        if !self.places.iter().any(|it| it.path == path && it.line.is_none()) {
            let remark = remark.into();
            self.places.push(PlaceToRead { reason, path, line: None, name: None, remark });
        }
    }

    /// Whether it has nothing to say.
    pub fn is_empty(&self) -> bool {
        self.behaviour_edits == 0 && self.places.is_empty()
    }

    /// Such as "9 of 12 edits proved; read these 3".
    pub fn headline(&self) -> String {
        let Self { behaviour_edits, proved, places } = self;
        let edits = match behaviour_edits {
            0 => "No edit to behaviour".into(),
            1 => format!("{proved} of 1 edit proved"),
            all => format!("{proved} of {all} edits proved"),
        };
        match (behaviour_edits - proved, places.len()) {
            (_, 0) => edits,
            (0, 1) | (1, _) => format!("{edits}; read this one"),
            (0, count) | (count, _) => format!("{edits}; read these {count}"),
        }
    }

    /// The edits that are not proved, and then the other places.
    pub fn parts(&self) -> (&[PlaceToRead], &[PlaceToRead]) {
        self.places.split_at(self.places.partition_point(|it| it.reason < ReadReason::OldTest))
    }
}

fn why_to_read(edit: &Edit, split: &Split) -> Option<(ReadReason, String)> {
    let path = RepoPath::parse(edit.path.as_bytes()).unwrap_or_default();
    let (reason, remark) = match (edit.evidence, edit.role) {
        (Some(EditEvidence::Proved), _) => return None,
        (Some(EditEvidence::Unrun), _) => {
            return Some((ReadReason::Unrun, format!("no test runs {}", edit.unrun_text())));
        }
        (Some(EditEvidence::Run), _) => {
            (ReadReason::Run, "tests run it, and none was seen to notice the edit")
        }
        (Some(_), _)
            if edit.line.is_none() && edit.name.is_some() && crate::ecosystem::is_source(&path) =>
        {
            (ReadReason::Unknown, "it is gone")
        }
        (Some(_), _) => (ReadReason::Unknown, "not known to be tested"),
        _ if path.file_name() == policy::FILE_NAME => (ReadReason::Policy, "the policy"),
        _ if is_host_setting(&path) => (ReadReason::Policy, "the settings of an agent's host"),
        _ if is_ci_file(&path) => (ReadReason::Ci, "CI settings"),
        (_, EditRole::Test) if split.settings.contains(&path) => {
            (ReadReason::Ci, "the settings of a check")
        }
        (_, EditRole::Dependency) => (ReadReason::Dependency, "dependencies"),
        (_, EditRole::Asset) => (ReadReason::Asset, "an asset, which no test sees"),
        _ => return None,
    };
    Some((reason, remark.into()))
}

impl fmt::Display for PlaceToRead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if let Some(name) = &self.name {
            write!(f, " `{name}`")?;
        }
        write!(f, ": {}", self.remark)
    }
}
