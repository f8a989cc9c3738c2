//! What commits and the index hold, path by path.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use cflow_core::{RepoPath, Result};

use super::{Git, fields, unreadable};
use crate::disk;

pub(super) const ABSENT: &str = "000000";
pub(super) const PLAIN: &str = "100644";
pub(super) const EXECUTABLE: &str = "100755";
pub(super) const LINK: &str = "120000";
pub(super) const SUBMODULE: &str = "160000";

/// A path's mode and object, in git's own words.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct GitEntry {
    pub(super) mode: String,
    pub(crate) id: String,
}

/// A path that differs between two commits, or a commit and the index.
pub(super) struct Difference {
    pub(super) path: RepoPath,
    pub(super) old: GitEntry,
    pub(super) new: GitEntry,
}

impl GitEntry {
    fn new(mode: &str, id: &str) -> Self {
        Self { mode: mode.into(), id: id.into() }
    }
}

impl Git {
    /// The id of the tree that holds nothing.
    pub(super) fn empty_tree(&self) -> Result<String> {
        self.answer(&["hash-object", "-t", "tree", "--stdin"])?.ok_or_else(unreadable)
    }

    /// Every file, link and submodule of `commit`.
    pub(super) fn entries_of(&self, commit: &str) -> Result<BTreeMap<RepoPath, GitEntry>> {
        self.listing(&["ls-tree", "-r", "-z", commit], 2)
    }

    /// The submodules in the index.
    pub(crate) fn submodules(&self) -> Result<BTreeMap<RepoPath, GitEntry>> {
        let mut entries = self.listing(&["ls-files", "--stage", "-z"], 1)?;
        entries.retain(|_, entry| entry.mode == SUBMODULE);
        Ok(entries)
    }

    /// Reads lines that begin with a mode, have an id as the word `id_at`, and end with a path.
    fn listing(&self, arguments: &[&str], id_at: usize) -> Result<BTreeMap<RepoPath, GitEntry>> {
        let mut entries = BTreeMap::new();
        for line in fields(&self.read(arguments)?)? {
            let (summary, path) = line.split_once_str("\t").ok_or_else(unreadable)?;
            let words: Vec<_> = summary.to_str().map_err(|_| unreadable())?.split(' ').collect();
            let entry = GitEntry::new(words[0], words.get(id_at).ok_or_else(unreadable)?);
            entries.insert(RepoPath::parse(path).ok_or_else(unreadable)?, entry);
        }
        Ok(entries)
    }

    /// What `command`, which is `diff-tree` or `diff-index`, finds with `arguments`.
    pub(super) fn differences(&self, command: &str, arguments: &[&str]) -> Result<Vec<Difference>> {
        let common = [command, "-r", "-z", "--no-renames", "--ignore-submodules=none"];
        let output = self.read(&[&common, arguments, &["--"]].concat())?;
        let mut fields = fields(&output)?;
        let mut differences = Vec::new();
        while let Some(summary) = fields.next() {
            let path = fields.next().and_then(RepoPath::parse).ok_or_else(unreadable)?;
            let summary = summary.to_str().map_err(|_| unreadable())?.trim_start_matches(':');
            let [old_mode, new_mode, old_id, new_id, _] = Vec::from_iter(summary.split(' '))[..]
            else {
                return Err(unreadable());
            };
            let (old, new) = (GitEntry::new(old_mode, old_id), GitEntry::new(new_mode, new_id));
            differences.push(Difference { path, old, new });
        }
        Ok(differences)
    }

    /// The id that `git add` would give each of the files at `paths`.
    pub(super) fn blob_ids<'a>(
        &self,
        paths: impl Iterator<Item = &'a RepoPath>,
    ) -> Result<Vec<String>> {
        let mut input = Vec::new();
        for path in paths {
            let escaped = path.as_bytes().replace("\\", "\\\\").replace("\"", "\\\"");
            input.extend([b"\"", &escaped.replace("\n", "\\n")[..], b"\"\n"].concat());
        }
        if input.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.filter(&["hash-object", "--stdin-paths"], &input)?;
        Ok(output.to_str_lossy().lines().map(Into::into).collect())
    }

    /// The paths that a sparse checkout leaves off the disk.
    pub(crate) fn outside_cone(&self) -> Result<BTreeSet<RepoPath>> {
        if self.flag("core.sparseCheckout")? != Some(true) {
            return Ok(BTreeSet::new());
        }
        let listing = self.read(&["ls-files", "-z", "-t"])?;
        let skipped =
            fields(&listing)?.filter_map(|line| RepoPath::parse(line.strip_prefix(b"S ")?));
        Ok(skipped
            .filter(|path| disk::locate(&self.root, path).symlink_metadata().is_err())
            .collect())
    }
}
