//! A private copy of a work tree, in which a step or a whole run works apart from the rest.
//!
//! It is made like a scratch tree, so it has the project's history and its ignored dependencies,
//! and the user's repository does not know of it.

use std::fs;
use std::path::{Path, PathBuf};

use cflow_core::{Code, Error, Result};
use cflow_gate::change::Change;
use cflow_gate::session::Baseline;

use crate::disk::{self, IoContext, read_text, write_atomically};
use crate::git::Git;
use crate::{Home, Location, Scratch, WorkTree};

/// A private copy. It outlives its process, so that a run can be resumed in it.
#[derive(Clone, Debug)]
pub struct PrivateCopy {
    home: Home,
    folder: PathBuf,
    origin: Location,
}

impl PrivateCopy {
    /// The copy called `name` of the work tree that `origin` is in. It need not exist.
    pub fn named(home: &Home, origin: &Location, name: &str) -> Self {
        Self {
            home: home.clone(),
            folder: home.path().join("worktrees").join(name),
            origin: origin.clone(),
        }
    }

    /// The place in the copy that matches the origin.
    pub fn location(&self) -> Location {
        Location { root: self.root().display().to_string(), folder: self.origin.folder.clone() }
    }

    fn root(&self) -> PathBuf {
        self.folder
            .join("tree")
            .join(Path::new(&self.origin.root).file_name().unwrap_or("root".as_ref()))
    }

    /// The copy as it was when it was made. `None` if it never was, or only in part.
    fn baseline(&self) -> Result<Option<Baseline>> {
        Ok(read_text(&self.folder.join("baseline"))?
            .and_then(|text| serde_json::from_str(&text).ok()))
    }

    /// Whether the copy has been made.
    pub fn exists(&self) -> bool {
        self.baseline().is_ok_and(|baseline| baseline.is_some())
    }

    /// Makes the copy unless it exists: of `commit`, or else of the work tree as it is.
    pub fn make(&self, commit: Option<&str>) -> Result<()> {
        if self.exists() {
            return Ok(());
        }
        self.remove()?;
        let origin = WorkTree::open(&self.home, self.origin.root.as_ref())?;
        let (snapshot, scan) = match commit {
            Some(_) => origin.baseline_of(commit).map(|(snapshot, _, scan)| (snapshot, scan))?,
            None => origin.take_baseline(&[]).map(|(baseline, scan)| (baseline.snapshot, scan))?,
        };
        super::make_private_folder(&self.folder)?;
        Scratch::at(&origin, &scan, &self.folder.join("tree"), self.folder.join("ledger"))?
            .set_to(snapshot)?;
        if let Some((git, commit)) = Git::at(&self.root()).zip(commit) {
            git.read(&["update-ref", "--no-deref", "HEAD", commit])?;
            git.read(&["read-tree", "HEAD"])?;
        }
        let place = self.location().path();
        fs::create_dir_all(&place).at(&place)?;
        let (baseline, _) = self.tree()?.take_baseline(&[])?;
        write_atomically(
            &self.folder.join("baseline"),
            serde_json::json!(baseline).to_string().as_bytes(),
        )
    }

    /// The copy as a work tree.
    pub fn tree(&self) -> Result<WorkTree> {
        WorkTree::open(&self.home, &self.root())
    }

    /// What has changed in the copy since it was made.
    pub fn changes(&self) -> Result<Vec<Change>> {
        let baseline = self.baseline()?.ok_or_else(|| {
            Error::new(
                Code::BadFolder,
                self.folder.display(),
                "The private copy is gone.",
                "Start another run.",
            )
        })?;
        let tree = self.tree()?;
        let mut changes =
            tree.diff(baseline.snapshot, tree.scan(&tree.cover(&baseline)?)?.snapshot)?;
        changes.retain(|change| !change.is_umask_only());
        Ok(changes)
    }

    /// Commits `changes` on top of `base` in the origin's repository, as the new branch `name`. The
    /// user's index, files and HEAD stay as they are. A branch of that name is kept as it is.
    pub fn commit(&self, changes: &[Change], base: &str, name: &str, message: &str) -> Result<()> {
        let git = Git::at(self.origin.root.as_ref()).ok_or_else(|| {
            Error::new(
                Code::BadRevision,
                &self.origin.root,
                "There is no repository.",
                "Run `git init`.",
            )
        })?;
        git.commit_branch(&self.tree()?, changes, base, name, message)
    }

    /// Removes the copy, and the snapshots of it.
    pub fn remove(&self) -> Result<()> {
        // The mark goes first, so that half a copy is never taken for a whole one.
        let parts = [
            self.folder.join("baseline"),
            WorkTree::data_folder(&self.home, &self.root()),
            self.folder.clone(),
        ];
        parts.iter().try_for_each(|part| disk::remove(part).at(part))
    }
}
