//! Which paths a snapshot covers: ignore rules, frozen at the baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;
use cflow_core::RepoPath;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use super::caches;
use crate::disk;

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

impl Cover {
    /// Whether a snapshot of the tree at `root` would see a file at `path`. No folder is listed.
    pub(crate) fn reaches(&self, root: &Path, path: &RepoPath) -> bool {
        let names: Vec<_> = path.names().collect();
        !names.contains(&&b".git"[..])
            && !caches::is_cache_path(root, path)
            && (self.pinned.contains(path) || !self.leaves_out(root, &RepoPath::ROOT, &names, None))
    }

    /// Whether the file at `names` in `folder`, or a folder on the way to it, is left out.
    fn leaves_out(
        &self,
        root: &Path,
        folder: &RepoPath,
        names: &[&[u8]],
        above: Option<&Layers>,
    ) -> bool {
        let Some((name, rest)) = names.split_first() else { return false };
        let own = self.rules.get(folder).map(|rules| Layers::new(folder, rules, above));
        let layers = own.as_ref().or(above);
        let (child, place, is_folder) =
            (folder.child(name), disk::locate(root, folder), !rest.is_empty());
        layers.is_some_and(|layers| layers.ignores(&child, is_folder))
            || (is_folder
                && (caches::is_build_cache(&place, name) || caches::is_installed(&place, name)))
            || self.leaves_out(root, &child, rest, layers)
    }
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
