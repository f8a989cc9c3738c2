//! A private clone of a work tree, in which its past commits are checked out one after another.
//!
//! It is made like a scratch tree, so it starts with the project's installed dependencies.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use cflow_core::{Code, Digest, Error, NetworkUser, RepoPath, Result};
use cflow_gate::ecosystem;
use cflow_gate::policy::Policy;
use cflow_gate::report::End;

use crate::disk::{self, IoContext};
use crate::git::Git;
use crate::process::{Launch, Limits, Sequence, need_confinement};
use crate::runner::isolation;
use crate::{Cancel, FileLock, Home, Scratch, WorkTree};

/// The clone's folder, in the data of the work tree.
pub(crate) const FOLDER: &str = "history";

/// A commit that has a parent.
#[derive(Clone, Debug)]
pub struct PastCommit {
    /// Its full id.
    pub id: String,
    /// That of its first parent.
    pub parent: String,
    /// The first line of its message.
    pub subject: String,
}

impl WorkTree {
    /// The last `count` commits on the line of first parents from HEAD, the newest first.
    pub fn past_commits(&self, count: usize) -> Result<Vec<PastCommit>> {
        let mut commits = Vec::new();
        if self.commit("HEAD")?.is_none() {
            return Ok(commits);
        }
        let count = format!("--max-count={count}");
        let log = ["log", "--first-parent", "-z", "--format=%H%n%P%n%s", &count, "HEAD", "--"];
        for entry in self.need_git()?.read(&log)?.split_str("\0") {
            if let [id, parents, subject] = entry.to_str_lossy().split('\n').collect::<Vec<_>>()[..]
                && let Some(parent) = parents.split_whitespace().next()
            {
                let [id, parent, subject] = [id, parent, subject].map(String::from);
                commits.push(PastCommit { id, parent, subject });
            }
        }
        Ok(commits)
    }
}

/// The clone, with a gate home of its own. Both are removed when this is dropped.
pub struct HistoryClone<'a> {
    origin: &'a WorkTree,
    folder: PathBuf,
    files: Scratch<'a>,
    _lock: FileLock,
}

impl<'a> HistoryClone<'a> {
    /// Copies `origin` as it is now.
    pub fn of(origin: &'a WorkTree) -> Result<Self> {
        let lock = FileLock::try_take(&origin.data.join("history.lock"), false)?;
        let lock = lock.ok_or_else(|| {
            let message = "Its history is being checked by another process.";
            Error::new(Code::TreeBusy, origin.root.display(), message, "Wait for that to end.")
        })?;
        let folder = origin.data.join(FOLDER);
        disk::remove(&folder).at(&folder)?;
        let (now, scan) = origin.take_baseline(&[])?;
        let files = Scratch::at(origin, &scan, &folder.join("tree"), folder.join("ledger"))?;
        let mut clone = Self { origin, folder, files, _lock: lock };
        clone.files.set_to(now.snapshot, &[])?;
        clone.files.keep_installed();
        WorkTree::mark_as_clone(&Home::open(&clone.home())?, clone.root(), &origin.root)?;
        Ok(clone)
    }

    /// The root of its work tree.
    pub fn root(&self) -> &Path {
        &self.files.root
    }

    /// The folder for the gate that judges its commits.
    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// Sets its files and its HEAD to `commit`, and returns their snapshot in the origin.
    pub fn check_out(&mut self, commit: &str) -> Result<Digest> {
        let (snapshot, ..) = self.origin.baseline_of(Some(commit))?;
        self.files.set_to(snapshot, &[])?;
        follow(&self.origin.root, self.root(), commit)?;
        Ok(snapshot)
    }

    /// Runs `command` in `folder` to install dependencies, as `policy` would run its `setup`. If it
    /// fails, returns what it printed.
    pub fn install(
        &self,
        command: &str,
        folder: &RepoPath,
        policy: &Policy,
        cancel: &Cancel,
    ) -> Result<Option<String>> {
        need_confinement(&policy.confinement, self.root(), cancel)?;
        let mut launch = Launch {
            script: Some(command.into()),
            folder: disk::locate(self.root(), folder),
            mark: crate::random_digest()?.name(),
            sandbox: Some(isolation::sandbox(&[&self.origin.root], &self.folder)),
            ..Launch::default()
        };
        for (name, value) in ecosystem::listed(|it| it.clone_install_variables) {
            match value {
                Some(value) => launch.variables.push(((*name).into(), value.into())),
                None => launch.removed.push((*name).into()),
            }
        }
        let _temporary =
            launch.confine_to(self.root(), &policy.confinement, true, Some(NetworkUser::Setup))?;
        let time = policy.timeout();
        let limits = Limits { time, caps_memory: false, cancel, has_hung: &mut || false };
        let finished = Sequence::new().and_then(|mut it| it.run(&launch, limits));
        let finished = finished.at(&launch.folder)?;
        cancel.check()?;
        Ok((finished.end != End::Exited(0)).then_some(finished.stdout + &finished.stderr))
    }
}

impl Drop for HistoryClone<'_> {
    fn drop(&mut self) {
        // What stays goes with the next history, or the next prune.
        let _ = disk::remove(&self.folder);
    }
}

/// Points the repository at `own`, and those of its submodules, at `commit` of that at `theirs`.
fn follow(theirs: &Path, own: &Path, commit: &str) -> Result<()> {
    let Some(source) = Git::at(theirs) else { return Ok(()) };
    if Git::at(own).is_none() && own.is_dir() {
        source.mirror_to(own)?;
    }
    let Some(git) = Git::at(own) else { return Ok(()) };
    if git.commit(commit)?.is_some() {
        git.detach(commit)?;
        git.read(&["read-tree", "HEAD"])?;
    }
    for (path, entry) in git.submodules()? {
        follow(&disk::locate(theirs, &path), &disk::locate(own, &path), &entry.id)?;
    }
    Ok(())
}
