//! The lines by which an old test was edited, so that a person can see its old and new claim together.

use std::collections::BTreeSet;

use cflow_core::RepoPath;
use serde::{Deserialize, Serialize};

use super::sorting::Versions;
use crate::report::TestId;
use crate::source::ItemKind;

const MAX_TESTS: usize = 50;
const MAX_LINES: usize = 4;
const MAX_LINE_CHARS: usize = 160;

/// An old test whose text the change edits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EditedTest {
    path: RepoPath,
    name: String,
    /// Each line that is gone, after a `-`, and each that is new, after a `+`.
    lines: Vec<String>,
}

impl EditedTest {
    pub(super) fn all_in(path: &RepoPath, Versions { old, new }: &Versions) -> Vec<Self> {
        let mut edited = Vec::new();
        for before in old.items.iter().filter(|item| item.kind == ItemKind::Test) {
            let Some(after) = new.find(&before.key).filter(|it| it.tokens != before.tokens) else {
                continue;
            };
            let [was, is] = [old.text_of(before), new.text_of(after)].map(cflow_core::decode);
            let lines = [lines_beyond('-', &was, &is), lines_beyond('+', &is, &was)].concat();
            edited.push(Self { path: path.clone(), name: before.name.clone(), lines });
        }
        edited.truncate(MAX_TESTS);
        edited
    }

    pub(crate) fn is(&self, test: &TestId) -> bool {
        test.path_names().any(|name| name == self.name)
    }

    pub(crate) fn side_by_side(&self) -> String {
        format!("{} in {}:\n{}", self.name, self.path, self.lines.join("\n"))
    }
}

fn lines_beyond(mark: char, text: &str, other: &str) -> Vec<String> {
    let others: BTreeSet<_> = other.lines().map(str::trim).collect();
    let own = text.lines().map(str::trim).filter(|line| !others.contains(line));
    own.take(MAX_LINES).map(|line| format!("{mark} {line:.MAX_LINE_CHARS$}")).collect()
}
