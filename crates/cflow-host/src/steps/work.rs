//! What steps have made in a private copy: the part that can be handed on, and the rest, which
//! must be saved before the copy goes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cflow_core::{RepoPath, Result};
use cflow_gate::change::{Age, Change, Files};
use cflow_gate::staged::{Gap, Staged};

use super::PrivateCopy;
use crate::disk::{self, IoContext, if_present};
use crate::git::Git;
use crate::scratch::{Ledger, LeftOutFile};
use crate::snapshot::Cover;

/// Where the changes of a copy go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Into another work tree, or into a folder for the user to read.
    Files,
    /// Into a commit, which takes neither an ignored file nor one inside a submodule.
    Branch,
}

/// All that has been written in a copy, but for caches and installed dependencies.
#[derive(Clone, Debug, Default)]
pub struct Work {
    /// What the destination takes.
    pub changes: Vec<Change>,
    /// What it does not take.
    pub left_out: Vec<RepoPath>,
}

impl PrivateCopy {
    /// Sorts what has been written since the copy was made.
    pub fn work(&self, destination: Destination) -> Result<Work> {
        self.follow_origin()?;
        let (baseline, tree) = (self.baseline()?, self.tree()?);
        let cover = tree.cover(&baseline)?;
        let under_old_rules = tree.scan(&cover)?.snapshot;
        let under_new_rules = tree.take_baseline(&[])?.0.snapshot;
        let mut changes = tree.diff(baseline.snapshot, under_old_rules)?;
        changes.retain(|change| cover.counts(change));

        let ledger = Ledger::load(self.ledger_path());
        let mut newly_ignored = BTreeSet::new();
        for change in tree.diff(under_old_rules, under_new_rules)? {
            if change.new.is_none() {
                newly_ignored.insert(change.path);
            } else if change.old.is_none() && !ledger.has(&change.path) {
                // It is a step's file that is no longer ignored. The user's own never go along.
                changes.push(change);
            }
        }
        let mut left_out = BTreeSet::from_iter(ledger.written_in(&self.root())?);
        for path in tree.pair(under_old_rules, under_old_rules).paths(Age::New, &RepoPath::ROOT)? {
            left_out.remove(&path);
        }
        let submodules = match Git::at(&self.root()) {
            Some(git) if destination == Destination::Branch => git.submodules()?,
            _ => Default::default(),
        };
        let mut work = Work::default();
        for change in changes {
            let is_ignored = change.old.is_none() && newly_ignored.contains(&change.path);
            let is_in_submodule =
                change.path.ancestors().skip(1).any(|it| submodules.contains_key(&it));
            if is_in_submodule || (is_ignored && destination == Destination::Branch) {
                left_out.insert(change.path);
            } else {
                left_out.remove(&change.path);
                work.changes.push(change);
            }
        }
        work.left_out = Vec::from_iter(left_out);
        Ok(work)
    }

    /// Notes that the step `step` begins to work, unless it has begun before.
    pub fn begin(&self, step: &str) -> Result<()> {
        let mark = self.folder.join(format!("began-{step}"));
        if mark.exists() { Ok(()) } else { fs::write(&mark, "").at(&mark) }
    }

    /// What the step `step` has written that `destination` does not take.
    pub fn left_out_by(&self, step: &str, destination: Destination) -> Result<Vec<LeftOutFile>> {
        let mark = self.folder.join(format!("began-{step}"));
        // A step that cflow 0.1 began has no mark.
        let began = if_present(mark.metadata()).at(&mark)?.map(|it| disk::changed_at(&it));
        let mut files = Vec::new();
        for path in self.work(destination)?.left_out {
            let place = disk::locate(&self.root(), &path);
            let metadata = if_present(place.symlink_metadata()).at(&place)?;
            if metadata.is_none_or(|it| Some(disk::changed_at(&it)) >= began) {
                let original = disk::locate(self.origin.root.as_ref(), &path);
                files
                    .push(LeftOutFile { path, original: Some(original).filter(|it| it.is_file()) });
            }
        }
        Ok(files)
    }

    /// The submodules that steps have pointed at a commit whose files are not in the copy.
    pub fn untested_submodules(&self) -> Result<Vec<Staged>> {
        let (Some(git), Some(base)) = (Git::at(&self.root()), self.baseline()?.head) else {
            return Ok(Vec::new());
        };
        let mut staged = git.staged(Some(&base.commit), &Cover::default())?;
        staged.retain(|it| it.gap == Gap::SubmoduleElsewhere);
        Ok(staged)
    }

    /// What steps have made beside the copy, as with `git worktree add ../other`. The links there
    /// stand for the project's neighbours.
    pub fn made_beside(&self) -> Result<Vec<PathBuf>> {
        let (root, parent) = (self.root(), self.folder.join("tree"));
        let mut made = Vec::new();
        for entry in parent.read_dir().at(&parent)? {
            let place = entry.at(&parent)?.path();
            if place != root && !place.is_symlink() {
                made.push(place);
            }
        }
        Ok(made)
    }

    /// Copies each of `places` into `folder`.
    pub fn save_places(places: &[PathBuf], folder: &Path) -> Result<()> {
        for place in places {
            disk::copy(place, &folder.join(place.file_name().unwrap_or_default())).at(place)?;
        }
        Ok(())
    }

    /// Copies the files at `paths` to the same paths under `folder`.
    pub fn save_files(&self, paths: &[RepoPath], folder: &Path) -> Result<()> {
        let root = self.root();
        for path in paths {
            let from = disk::locate(&root, path);
            disk::copy(&from, &disk::locate(folder, path)).at(&from)?;
        }
        Ok(())
    }

    /// Moves what steps have committed to a branch, so that it is among the
    /// [side commits](Self::side_commits). The files stay as they are.
    pub fn take_commits_off_head(&self) -> Result<()> {
        let (Some(git), Some(base)) = (Git::at(&self.root()), self.baseline()?.head) else {
            return Ok(());
        };
        let Some(head) = git.commit("HEAD")?.filter(|head| *head != base.commit) else {
            return Ok(());
        };
        git.set_ref("refs/heads/made-by-step", Some(&head))?;
        git.detach(&base.commit)
    }

    /// Names the commits that steps made beside the one that is checked out, or in a submodule.
    pub fn side_commits(&self) -> Result<Vec<String>> {
        let Some(git) = Git::at(&self.root()) else { return Ok(Vec::new()) };
        let Ok(origin) = self.origin_git() else { return Ok(vec!["a new repository".into()]) };
        let mut names = git.side_commits(&origin)?;
        if git.path_of("modules")?.exists() {
            names.push("any in submodules".into());
        }
        Ok(names)
    }

    /// Copies the copy's repository to `folder`. It is small, since it borrows the project's objects.
    pub fn save_repository(&self, folder: &Path) -> Result<()> {
        let repository = self.root().join(".git");
        disk::copy(&repository, folder).at(&repository)
    }
}
