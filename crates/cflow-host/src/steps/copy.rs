//! A private copy of a work tree, in which a step or a whole run works apart from the rest.
//!
//! It is made like a scratch tree, so it has the project's history and its ignored dependencies.

use std::fs;
use std::path::{Path, PathBuf};

use cflow_core::{Code, Error, Result};
use cflow_gate::change::Change;
use cflow_gate::session::Baseline;

use crate::copies::WHOLE;
use crate::disk::{self, IoContext, read_text, write_atomically};
use crate::git::Git;
use crate::{Home, Location, Scratch, WorkTree};

/// A private copy. It outlives its process, so that a run can be resumed in it.
#[derive(Clone, Debug)]
pub struct PrivateCopy {
    home: Home,
    name: String,
    pub(super) folder: PathBuf,
    pub(super) origin: Location,
}

impl PrivateCopy {
    /// The copy called `name` of the work tree that `origin` is in. It need not exist.
    pub fn named(home: &Home, origin: &Location, name: &str) -> Self {
        Self {
            home: home.clone(),
            name: name.into(),
            folder: home.copies().join(name),
            origin: origin.clone(),
        }
    }

    /// The place in the copy that matches the origin.
    pub fn location(&self) -> Location {
        Location { root: self.root().display().to_string(), folder: self.origin.folder.clone() }
    }

    /// It has the name that the project had when it was made. All else beside it is a link.
    pub(super) fn root(&self) -> PathBuf {
        let parent = self.folder.join("tree");
        let mut entries = parent.read_dir().into_iter().flatten().flatten();
        let usual =
            parent.join(Path::new(&self.origin.root).file_name().unwrap_or("root".as_ref()));
        if usual.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            return usual;
        }
        let made = entries.find(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
        made.map_or(usual, |entry| entry.path())
    }

    /// The copy as it was when it was made.
    pub(super) fn baseline(&self) -> Result<Baseline> {
        let text = read_text(&self.folder.join(WHOLE))?.unwrap_or_default();
        serde_json::from_str(&text).map_err(|_| {
            let folder = self.folder.display();
            Error::new(Code::BadFolder, folder, "The private copy is gone.", "Start another run.")
                .with_variant("run-copy-gone")
        })
    }

    /// Whether the copy has been made.
    pub fn exists(&self) -> bool {
        self.folder.join(WHOLE).exists()
    }

    /// Makes the copy unless it exists: of `commit`, or else of the work tree as it is.
    pub fn make(&self, commit: Option<&str>) -> Result<()> {
        if self.exists() {
            return self.follow_origin();
        }
        let lock = self.home.copies_lock()?;
        lock.lock_shared().at(self.home.path())?;
        self.remove()?;
        let origin = WorkTree::open(&self.home, self.origin.root.as_ref())?;
        let (snapshot, scan) = match commit {
            Some(commit) => {
                // The copy borrows the commit, which `git gc` would drop once no branch has it.
                self.origin_git()?.set_ref(&self.base_ref(), Some(commit))?;
                origin.baseline_of(Some(commit)).map(|(snapshot, _, scan)| (snapshot, scan))?
            }
            None => origin.take_baseline(&[]).map(|(baseline, scan)| (baseline.snapshot, scan))?,
        };
        super::make_private_folder(&self.folder)?;
        Scratch::at(&origin, &scan, &self.folder.join("tree"), self.ledger_path())?
            .set_to(snapshot, &[])?;
        if let Some((git, commit)) = Git::at(&self.root()).zip(commit) {
            git.detach(commit)?;
            git.read(&["read-tree", "HEAD"])?;
        }
        let place = self.location().path();
        fs::create_dir_all(&place).at(&place)?;
        self.start_from_here()
    }

    /// Takes the copy as it now is for the state that it was made in.
    pub fn start_from_here(&self) -> Result<()> {
        let (baseline, _) = self.tree()?.take_baseline(&[])?;
        write_atomically(
            &self.folder.join(WHOLE),
            serde_json::json!(baseline).to_string().as_bytes(),
        )
    }

    /// Keeps the copy's history readable after the project has moved.
    pub(super) fn follow_origin(&self) -> Result<()> {
        match (Git::at(&self.root()), Git::at(self.origin.root.as_ref())) {
            (Some(own), Some(origin)) => own.borrow_objects(&origin),
            _ => Ok(()),
        }
    }

    /// Lets steps here see the branches that isolated runs have left since the copy was made.
    pub fn fetch_branches(&self) -> Result<()> {
        match Git::at(&self.root()) {
            Some(own) => own.fetch_own_branches(&self.origin_git()?),
            None => Ok(()),
        }
    }

    pub(super) fn origin_git(&self) -> Result<Git> {
        let root = &self.origin.root;
        Git::at(root.as_ref()).ok_or_else(|| {
            Error::new(Code::BadRevision, root, "There is no repository.", "Run `git init`.")
                .with_variant("no-repository")
        })
    }

    fn base_ref(&self) -> String {
        format!("refs/cflow/runs/{}", self.name)
    }

    /// The file that says what the copy was made of.
    pub(super) fn ledger_path(&self) -> PathBuf {
        self.folder.join("ledger")
    }

    /// The copy as a work tree.
    pub fn tree(&self) -> Result<WorkTree> {
        WorkTree::open(&self.home, &self.root())
    }

    /// Commits `changes`, and the copy's submodules, on top of `base` in the origin's repository. The
    /// user's index, files and HEAD stay as they are. The branch gets the first of `names` that git
    /// allows, and is kept as it is if it exists. `None` if there is nothing to commit.
    pub fn commit(
        &self,
        changes: &[Change],
        base: &str,
        names: &[String],
        message: &str,
    ) -> Result<Option<String>> {
        let origin = self.origin_git()?;
        let name = origin.choose_branch(names)?.ok_or_else(|| {
            let message = "Other branches stand in the way of this name.";
            Error::new(
                Code::GitFailed,
                names.join(", "),
                message,
                "Rename them, then resume the run.",
            )
            .with_variant("branch-name-blocked")
        })?;
        let submodules = match Git::at(&self.root()) {
            Some(own) => own.submodules()?,
            None => origin.submodules()?,
        };
        let is_made =
            origin.commit_branch(&self.tree()?, changes, &submodules, base, name, message)?;
        Ok(is_made.then(|| name.clone()))
    }

    /// Moves the copy, whole, to `folder`. That needs nothing in it to be readable.
    pub fn move_to(&self, folder: &Path) -> Result<()> {
        super::make_private_folder(folder)?;
        fs::rename(&self.folder, folder.join("copy")).at(&self.folder)
    }

    /// Removes the copy, and the snapshots of it.
    pub fn remove(&self) -> Result<()> {
        let lock = self.home.copies_lock()?;
        lock.lock_shared().at(self.home.path())?;
        if let Ok(origin) = self.origin_git()
            && origin.commit(&self.base_ref()).is_ok_and(|commit| commit.is_some())
        {
            // A ref that stays behind only keeps one commit from being collected.
            let _ = origin.set_ref(&self.base_ref(), None);
        }
        // The mark goes first, so that half a copy is never taken for a whole one.
        let parts = [
            self.folder.join(WHOLE),
            WorkTree::data_folder(&self.home, &self.root()),
            self.folder.clone(),
        ];
        parts.iter().try_for_each(|part| disk::remove(part).at(part))
    }
}
