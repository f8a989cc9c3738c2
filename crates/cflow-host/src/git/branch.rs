//! The work that git does for isolated steps and runs.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use bstr::ByteSlice;
use cflow_core::{RepoPath, Result};
use cflow_gate::change::Change;

use super::Git;
use super::entries::GitEntry;
use super::tree::line;
use crate::WorkTree;
use crate::disk::IoContext;

/// The author where the user has told git of none.
pub(super) const STAND_IN: [&str; 4] =
    ["-c", "user.name=cflow", "-c", "user.email=cflow@localhost"];

impl Git {
    /// The first of `names` that is a branch already, or else the first that could be one. Git
    /// cannot have both `a` and `a/b`.
    pub(crate) fn choose_branch<'a>(&self, names: &'a [String]) -> Result<Option<&'a String>> {
        let branches = self.refs(&["refs/heads"])?;
        let exists = |name: &str| branches.contains_key(format!("refs/heads/{name}").as_bytes());
        let is_free = |name: &&String| !name.match_indices('/').any(|(at, _)| exists(&name[..at]));
        Ok(names.iter().find(|name| exists(name)).or_else(|| names.iter().find(is_free)))
    }

    /// Makes the branch `name`: `base` with `changes`, whose content `tree` has, and with exactly
    /// `submodules`. It runs no commit hook. Returns false, and makes
    /// none, if that is the same as `base`.
    pub(crate) fn commit_branch(
        &self,
        tree: &WorkTree,
        changes: &[Change],
        submodules: &BTreeMap<RepoPath, GitEntry>,
        base: &str,
        name: &str,
        message: &str,
    ) -> Result<bool> {
        let reference = format!("refs/heads/{name}");
        if self.commit(&reference)?.is_some() {
            return Ok(true);
        }
        let root = self.write_tree(tree, changes, submodules, base)?;
        if root == self.tree_of(base)? {
            return Ok(false);
        }
        let author =
            if self.read(&["var", "GIT_COMMITTER_IDENT"]).is_ok() { &[][..] } else { &STAND_IN };
        let commit = [author, &["commit-tree", "--no-gpg-sign", "-p", base, &root]].concat();
        let commit = line(&self.filter(&commit, message.as_bytes())?);
        self.write_ref(&reference, &[&reference, &commit, ""])?;
        Ok(true)
    }

    /// Gives this mirror of `origin` the branches that cflow has made there since.
    pub(crate) fn fetch_own_branches(&self, origin: &Self) -> Result<()> {
        const OWN: [&str; 2] = ["refs/heads/cflow", "refs/heads/cflow-*"];
        let known = self.refs(&OWN)?;
        for (name, commit) in origin.refs(&OWN)? {
            if !known.contains_key(&name) {
                // Steps that end side by side write the same ref, so each waits for git's lock.
                let patient = ["-c", "core.filesRefLockTimeout=60000", "update-ref"];
                self.read(&[&patient[..], &[&name.to_str_lossy(), &line(&commit)]].concat())?;
            }
        }
        Ok(())
    }

    /// Points the ref `name` at `commit`, or with `None` removes it.
    pub(crate) fn set_ref(&self, name: &str, commit: Option<&str>) -> Result<()> {
        match commit {
            Some(commit) => self.write_ref(name, &[name, commit]),
            None => self.write_ref(name, &["-d", name]),
        }
    }

    /// Runs `update-ref` with these `arguments`, which are about the ref `name`.
    fn write_ref(&self, name: &str, arguments: &[&str]) -> Result<()> {
        let Err(failure) = self.read(&[&["update-ref"], arguments].concat()) else { return Ok(()) };
        // Git does not say why it could not make a ref's folder, so the system is asked.
        let path = self.path_of(name)?;
        if let Some(folder) = path.ancestors().find(|it| it.is_dir()) {
            tempfile::tempfile_in(folder).and_then(|mut it| it.write_all(b"ref")).at(folder)?;
        }
        Err(failure)
    }

    /// The commits that were made in this mirror of `origin` and are not under its HEAD, each by
    /// its ref, or by its id if it has none.
    pub(crate) fn side_commits(&self, origin: &Self) -> Result<Vec<String>> {
        let mut tips = BTreeMap::new();
        let visited = self.read(&["rev-list", "--no-walk", "--reflog", "--ignore-missing"])?;
        for id in visited.to_str_lossy().lines() {
            tips.insert(id.to_owned(), format!("{id:.12}"));
        }
        for (name, id) in self.refs(&[])? {
            let name = name.to_str_lossy();
            tips.insert(line(&id), name.trim_start_matches("refs/heads/").to_owned());
        }
        // The origin's own branches were mirrored here, and the user may have deleted them since.
        let known =
            origin.filter(&["cat-file", "--batch-check"], &bstr::join("\n", tips.keys()))?;
        let known = known.to_str_lossy();
        let own = Vec::from_iter(known.lines().filter_map(|it| it.strip_suffix(" missing")));
        if own.is_empty() {
            return Ok(Vec::new());
        }
        let arguments = ["rev-list", "--ignore-missing", "--stdin", "--not", "HEAD"];
        let aside = self.filter(&arguments, &bstr::join("\n", &own))?;
        let aside: BTreeSet<_> = aside.lines().collect();
        tips.retain(|id, _| own.contains(&id.as_str()) && aside.contains(id.as_bytes()));
        Ok(tips.into_values().collect())
    }

    /// Merges `[ours, old, theirs]`, working under `folder`. `None` if they clash or are not text.
    pub(crate) fn merge_lines(folder: &Path, sides: [&[u8]; 3]) -> Result<Option<Vec<u8>>> {
        const NAMES: [&str; 3] = ["ours", "old", "theirs"];
        let folder = tempfile::tempdir_in(folder).at(folder)?;
        for (name, bytes) in NAMES.iter().zip(sides) {
            std::fs::write(folder.path().join(name), bytes).at(folder.path())?;
        }
        let git = Self { root: folder.path().to_owned(), index: None, objects: None };
        Ok(git.read(&[&["merge-file", "--stdout"][..], &NAMES].concat()).ok())
    }
}
