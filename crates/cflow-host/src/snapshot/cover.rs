//! Which paths a snapshot covers: ignore rules, frozen at the baseline.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use cflow_core::RepoPath;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

/// The ignore rules of one folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub(crate) text: String,
    /// Whether a repository starts here, so that the rules above do not reach in.
    pub(crate) is_repository: bool,
}

/// The ignore rules of a tree, and the tracked paths that are covered in spite of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cover {
    #[serde(with = "pairs")]
    pub(crate) rules: BTreeMap<RepoPath, Rules>,
    pub(crate) pinned: BTreeSet<RepoPath>,
}

/// The rules in force in one folder: its own, then those above it.
pub(super) struct Layers<'a> {
    folder: RepoPath,
    own: Gitignore,
    above: Option<&'a Layers<'a>>,
}

impl<'a> Layers<'a> {
    pub(super) fn new(folder: &RepoPath, rules: &Rules, above: Option<&'a Self>) -> Self {
        let mut builder = GitignoreBuilder::new(".");
        for line in rules.text.lines() {
            // Git passes over a line that it cannot read, too.
            let _ = builder.add_line(None, line);
        }
        let own = builder.build().unwrap_or_else(|_| Gitignore::empty());
        Self { folder: folder.clone(), own, above: above.filter(|_| !rules.is_repository) }
    }

    pub(super) fn ignores(&self, path: &RepoPath, is_folder: bool) -> bool {
        let below = &path.as_bytes()[self.folder.as_bytes().len()..];
        let found =
            self.own.matched(below.strip_prefix(b"/").unwrap_or(below).to_path_lossy(), is_folder);
        if found.is_none() {
            self.above.is_some_and(|it| it.ignores(path, is_folder))
        } else {
            found.is_ignore()
        }
    }
}

/// A path that is not UTF-8 cannot be a JSON key.
mod pairs {
    use serde::{Deserializer, Serializer};

    use super::*;

    pub(super) fn serialize<S: Serializer>(
        map: &BTreeMap<RepoPath, Rules>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        out.collect_seq(map)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<BTreeMap<RepoPath, Rules>, D::Error> {
        Ok(Vec::deserialize(input)?.into_iter().collect())
    }
}
