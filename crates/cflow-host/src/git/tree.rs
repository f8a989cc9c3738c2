//! The git tree that a commit becomes with some changes.

use std::collections::BTreeMap;
use std::path::Path;

use bstr::ByteSlice;
use cflow_core::{Code, Error, RepoPath, Result};
use cflow_gate::change::{Change, Entry, Form};

use super::Git;
use super::entries::{ABSENT, EXECUTABLE, GitEntry, LINK, PLAIN, SUBMODULE};
use crate::WorkTree;
use crate::disk::IoContext;

impl WorkTree {
    /// The id of the tree that git would commit for `base` with `changes`. The repository gains nothing.
    pub fn git_tree(&self, base: Option<&str>, changes: &[Change]) -> Result<String> {
        let git = Git::at(&self.root).ok_or_else(|| {
            let message = "A receipt names git trees, and this is no git repository.";
            Error::new(
                Code::BadFolder,
                self.root.display(),
                message,
                "Run `git init`, and commit the old code.",
            )
        })?;
        let base = base.map_or_else(|| git.empty_tree(), |it| Ok(it.to_owned()))?;
        if changes.is_empty() {
            return git.tree_of(&base);
        }
        let submodules = git.submodules()?;
        let committed = git.entries_of(&base)?;
        let mut outside = Vec::new();
        for change in changes {
            match submodules.iter().find(|(path, _)| change.path.is_within(path)) {
                None => outside.push(change.clone()),
                Some((path, entry)) if committed.get(path) != Some(entry) => {}
                Some((path, _)) => {
                    let message = "It has edits that are not committed, so no git tree names them.";
                    let next = "Commit them in the submodule, and `git add` it.";
                    return Err(Error::new(Code::BadArgument, path, message, next));
                }
            }
        }
        let objects = tempfile::tempdir_in(&self.data).at(&self.data)?;
        let git = git.writing_objects_to(objects.path())?;
        git.write_tree(self, &outside, &submodules, &base)
    }
}

impl Git {
    /// The same repository, whose new objects go to `folder`.
    pub(super) fn writing_objects_to(mut self, folder: &Path) -> Result<Self> {
        let alternates = folder.join("info/alternates");
        crate::write_atomically(
            &alternates,
            self.path_of("objects")?.as_os_str().as_encoded_bytes(),
        )?;
        self.objects = Some(folder.to_owned());
        Ok(self)
    }

    /// Writes the tree of `base` with `changes`, whose content `tree` has, and with exactly
    /// `submodules`. It uses an index of its own.
    pub(super) fn write_tree(
        &self,
        tree: &WorkTree,
        changes: &[Change],
        submodules: &BTreeMap<RepoPath, GitEntry>,
        base: &str,
    ) -> Result<String> {
        let committed = self.entries_of(base)?;
        let absent = GitEntry { mode: ABSENT.into(), id: "0".repeat(base.len()) };
        let mut entries = BTreeMap::new();
        for (path, _) in committed.iter().filter(|(_, entry)| entry.mode == SUBMODULE) {
            entries.insert(path, absent.clone());
        }
        entries.extend(submodules.iter().map(|(path, entry)| (path, entry.clone())));
        for change in changes {
            let entry = match change.new {
                Some(new) => self.store(tree, change, new, committed.get(&change.path))?,
                None => absent.clone(),
            };
            entries.insert(&change.path, entry);
        }
        entries.retain(|path, entry| committed.get(*path).unwrap_or(&absent) != entry);

        let folder = tempfile::tempdir_in(&tree.data).at(&tree.data)?;
        let git = Self { index: Some(folder.path().join("index")), ..self.clone() };
        let mut input = Vec::new();
        for (path, GitEntry { mode, id }) in entries {
            input.extend([format!("{mode} {id}\t").as_bytes(), path.as_bytes(), b"\0"].concat());
        }
        git.read(&["read-tree", base])?;
        git.filter(&["update-index", "--add", "--replace", "-z", "--index-info"], &input)?;
        // A partial clone would fetch every file that it lacks, only to see that it exists.
        Ok(line(&git.read(&["write-tree", "--missing-ok"])?))
    }

    /// The id of the tree of `commit`.
    pub(super) fn tree_of(&self, commit: &str) -> Result<String> {
        Ok(line(&self.read(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")])?))
    }

    /// Adds `new`, the new side of `change`, to the repository as `git add` would.
    fn store(
        &self,
        tree: &WorkTree,
        change: &Change,
        new: Entry,
        committed: Option<&GitEntry>,
    ) -> Result<GitEntry> {
        let mode = match (new.form, committed) {
            (Form::Link, _) => LINK,
            // Under `core.fileMode=false`, the mode on disk says nothing until it is changed.
            (form, Some(committed)) if change.old.is_some_and(|old| old.form == form) => {
                &committed.mode
            }
            (Form::File(mode), _) if mode & 0o100 != 0 => EXECUTABLE,
            (Form::File(_), _) => PLAIN,
        };
        // With its path, the project's line endings and filters apply.
        let filters =
            if mode == LINK { "--no-filters".into() } else { format!("--path={}", change.path) };
        let content = tree.objects.get(new.content)?;
        let id = line(&self.filter(&["hash-object", "-w", "--stdin", &filters], &content)?);
        Ok(GitEntry { mode: mode.into(), id })
    }
}

pub(super) fn line(output: &[u8]) -> String {
    output.trim_ascii_end().to_str_lossy().into_owned()
}
