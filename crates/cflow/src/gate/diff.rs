//! Changes as text, for a person or an agent to read. No ruling depends on it.

use std::fmt::Write;
use std::time::Duration;

use cflow_core::Result;
use cflow_gate::change::{Age, Change, Files, Form};
use schemars::JsonSchema;
use serde::Serialize;
use similar::TextDiff;

/// One run of changed lines, numbered as in a unified diff without context.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Hunk {
    /// The first old line; the one before, if there is none.
    pub old_start: usize,
    /// How many old lines.
    pub old_count: usize,
    /// The first new line; the one before, if there is none.
    pub new_start: usize,
    /// How many new lines.
    pub new_count: usize,
}

/// Both sides of one changed path.
pub(crate) struct FileDiff<'a> {
    change: &'a Change,
    /// `None` if a side is binary or too large.
    texts: Option<(String, String)>,
}

impl<'a> FileDiff<'a> {
    pub(crate) fn read(change: &'a Change, files: &dyn Files) -> Result<Self> {
        let text = |age| -> Result<_> {
            let bytes =
                change.at(age).map_or(Ok(Some(Vec::new())), |entry| files.content(entry))?;
            Ok(bytes
                .filter(|bytes| !bytes.contains(&0))
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
        };
        Ok(Self { change, texts: text(Age::Old)?.zip(text(Age::New)?) })
    }

    pub(crate) fn hunks(&self) -> Vec<Hunk> {
        let groups = self.lines().map(|diff| diff.grouped_ops(0)).unwrap_or_default();
        let hunk = |group: &Vec<similar::DiffOp>| {
            let (first, last) = (group.first()?, group.last()?);
            let (old, new) = (
                first.old_range().start..last.old_range().end,
                first.new_range().start..last.new_range().end,
            );
            let start =
                |lines: &std::ops::Range<usize>| lines.start + usize::from(!lines.is_empty());
            Some(Hunk {
                old_start: start(&old),
                old_count: old.len(),
                new_start: start(&new),
                new_count: new.len(),
            })
        };
        groups.iter().filter_map(hunk).collect()
    }

    pub(crate) fn unified(&self) -> String {
        let Change { path, old, new } = self.change;
        let mut text = format!("--- a/{path}\n+++ b/{path}\n");
        let form = |form| {
            if let Form::File(mode) = form { format!("mode {mode:o}") } else { "a link".into() }
        };
        let _ = match (old, new) {
            (Some(old), Some(new)) if old.form != new.form => {
                writeln!(text, "was {}, is {}", form(old.form), form(new.form))
            }
            (Some(_), Some(_)) => Ok(()),
            (_, entry) => writeln!(
                text,
                "{}{}",
                self.change.verb(),
                entry.map(|it| format!(", {}", form(it.form))).unwrap_or_default()
            ),
        };
        match self.lines() {
            Some(diff) => text + &diff.unified_diff().to_string(),
            None => text + "binary or over 4 MiB; not shown\n",
        }
    }

    fn lines(&self) -> Option<TextDiff<'_, '_, str>> {
        let (old, new) = self.texts.as_ref()?;
        Some(
            TextDiff::configure()
                .timeout(Duration::from_secs(1))
                .diff_lines(old.as_str(), new.as_str()),
        )
    }
}
