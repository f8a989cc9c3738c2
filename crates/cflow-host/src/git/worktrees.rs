//! The repository's other work trees. One may lie inside this one, and is no part of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bstr::ByteSlice;

use super::Git;

/// The linked work trees of one repository. Git is asked only once a folder could be one.
pub(crate) struct Worktrees<'a> {
    root: &'a Path,
    listed: OnceLock<HashSet<PathBuf>>,
}

impl<'a> Worktrees<'a> {
    pub(crate) fn of(root: &'a Path) -> Self {
        Self { root, listed: OnceLock::new() }
    }

    /// Whether the folder `place` is the root of another of them. If git cannot tell, it is not, and
    /// its files are judged.
    pub(crate) fn contains(&self, place: &Path) -> bool {
        place != self.root
            && place.join(".git").is_file()
            && self.listed.get_or_init(|| self.list().unwrap_or_default()).contains(place)
    }

    fn list(&self) -> Option<HashSet<PathBuf>> {
        let listing = Git::at(self.root)?.read(&["worktree", "list", "--porcelain"]).ok()?;
        let paths = listing.lines().filter_map(|line| line.strip_prefix(b"worktree "));
        Some(paths.filter_map(|path| dunce::canonicalize(path.to_path_lossy()).ok()).collect())
    }
}
