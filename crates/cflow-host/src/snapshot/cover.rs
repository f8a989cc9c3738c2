//! Which paths a snapshot covers, and what counts as a change to them, frozen at the baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath};
use cflow_gate::change::Change;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use super::caches;
use crate::disk;
use crate::git::Worktrees;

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
    /// Whether `core.fileMode` was off. Switching it off later hides nothing.
    #[serde(default)]
    pub(crate) ignores_modes: bool,
    /// The topmost paths that git tracked and had not put on disk.
    #[serde(default)]
    pub(crate) not_checked_out: BTreeSet<RepoPath>,
    /// The versions of what the index held and the disk did not. They are the user's own. `None`
    /// in store format 1, which did not look.
    #[serde(default)]
    pub(crate) staged: Option<BTreeSet<Digest>>,
}

impl Cover {
    /// Whether a difference between two snapshots is a change.
    pub fn counts(&self, change: &Change) -> bool {
        !(change.is_umask_only() || (self.ignores_modes && change.is_mode_only()))
    }

    pub(crate) fn was_not_checked_out(&self, path: &RepoPath) -> bool {
        path.ancestors().any(|it| self.not_checked_out.contains(&it))
    }

    /// Whether the folder `path`, which lies at `place`, is another work tree of the repository. A
    /// baseline of store format 1 may hold one as a nested repository, and then it stays covered.
    pub(super) fn skips_worktree(&self, others: &Worktrees, path: &RepoPath, place: &Path) -> bool {
        !self.rules.get(path).is_some_and(|rules| rules.is_repository) && others.contains(place)
    }

    /// Whether a snapshot of the tree at `root` would see a file at `path`. No folder is listed.
    pub(crate) fn reaches(&self, root: &Path, path: &RepoPath) -> bool {
        let worktrees = Worktrees::of(root);
        let is_passed_over = |folder: RepoPath| {
            let parent = disk::locate(root, &folder.parent().unwrap_or_default());
            let name = folder.names().next_back().unwrap_or_default();
            caches::is_build_cache(&parent, name)
                || caches::is_installed(&parent, name)
                || self.skips_worktree(&worktrees, &folder, &disk::locate(root, &folder))
        };
        !path.names().any(|name| name == b".git")
            && !caches::is_cache_path(root, path)
            && (self.pinned.contains(path)
                || (self.ignored_among(&[path]).is_empty()
                    && !path.ancestors().skip(1).any(is_passed_over)))
    }

    /// Of `paths`, those that the ignore rules leave out.
    pub(crate) fn ignored_among<'a>(&self, paths: &[&'a RepoPath]) -> BTreeSet<&'a RepoPath> {
        let mut ignored = BTreeSet::new();
        self.collect_ignored(&RepoPath::ROOT, paths, None, &mut ignored);
        ignored.retain(|path| !self.pinned.contains(*path));
        ignored
    }

    /// `paths` all lie in `folder`. Each folder's rules are compiled once for them all.
    fn collect_ignored<'a>(
        &self,
        folder: &RepoPath,
        paths: &[&'a RepoPath],
        above: Option<&Layers>,
        ignored: &mut BTreeSet<&'a RepoPath>,
    ) {
        let own = self.rules.get(folder).map(|rules| Layers::new(folder, rules, above));
        let layers = own.as_ref().or(above);
        let depth = folder.names().count();
        let mut children = BTreeMap::<_, Vec<_>>::new();
        for path in paths {
            if let Some(name) = path.names().nth(depth) {
                children.entry(folder.child(name)).or_default().push(*path);
            }
        }
        for (child, paths) in children {
            let is_folder = *paths[0] != child;
            if layers.is_some_and(|layers| layers.ignores(&child, is_folder)) {
                ignored.extend(paths);
            } else if is_folder {
                self.collect_ignored(&child, &paths, layers, ignored);
            }
        }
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
