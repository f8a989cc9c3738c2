//! The lines by which an old test was edited, so that a person can see its old and new claim together.

use std::collections::BTreeSet;

use cflow_core::RepoPath;
use serde::{Deserialize, Serialize};

use super::Focus;
use super::sorting::Versions;
use crate::report::TestId;
use crate::review::{PlaceToRead, ReadReason};
use crate::source::ItemKind;

const MAX_TESTS: usize = 50;
const MAX_LINES: usize = 4;
const MAX_LINE_CHARS: usize = 160;

/// An old test whose text the change edits, or removes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EditedTest {
    path: RepoPath,
    name: String,
    /// Where it now begins; `None` if it is gone.
    line: Option<usize>,
    /// Each line that is gone, after a `-`, and each that is new, after a `+`.
    lines: Vec<String>,
}

impl EditedTest {
    pub(super) fn all_in(path: &RepoPath, Versions { old, new }: &Versions) -> Vec<Self> {
        let mut edited = Vec::new();
        for before in old.items.iter().filter(|item| item.kind == ItemKind::Test) {
            let mut test = Self {
                path: path.clone(),
                name: before.name.clone(),
                line: None,
                lines: Vec::new(),
            };
            match new.find(&before.key) {
                Some(after) if after.tokens == before.tokens => continue,
                Some(after) => {
                    let [was, is] =
                        [old.text_of(before), new.text_of(after)].map(cflow_core::decode);
                    test.line = Some(new.line_at(after.range.start));
                    test.lines =
                        [lines_beyond('-', &was, &is), lines_beyond('+', &is, &was)].concat();
                }
                None => {}
            }
            edited.push(test);
        }
        edited.truncate(MAX_TESTS);
        edited
    }

    /// Whether it is `test`, and is still there.
    pub(crate) fn is(&self, test: &TestId) -> bool {
        self.line.is_some() && test.path_names().any(|name| name == self.name)
    }

    pub(crate) fn side_by_side(&self) -> String {
        format!("{} in {}:\n{}", self.name, self.path, self.lines.join("\n"))
    }

    /// `None` if it was only moved.
    pub(crate) fn to_read(&self, focus: &Focus) -> Option<PlaceToRead> {
        let loses_lines = self.lines.iter().any(|line| line.starts_with('-'));
        let remark = match self.line {
            None if focus.is_moved(&TestId::new("", &self.name)) => return None,
            None => "an old test, removed or renamed",
            Some(_) if loses_lines => "an old test, with lines changed or removed",
            Some(_) => "an old test, with lines added",
        };
        Some(PlaceToRead {
            reason: ReadReason::OldTest,
            path: self.path.to_string(),
            line: self.line,
            name: Some(self.name.clone()).filter(|name| !name.is_empty()),
            remark: remark.into(),
        })
    }
}

fn lines_beyond(mark: char, text: &str, other: &str) -> Vec<String> {
    let others: BTreeSet<_> = other.lines().map(str::trim).collect();
    let own = text.lines().map(str::trim).filter(|line| !others.contains(line));
    own.take(MAX_LINES).map(|line| format!("{mark} {line:.MAX_LINE_CHARS$}")).collect()
}
