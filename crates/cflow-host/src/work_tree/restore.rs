//! Puts files of a snapshot back into the work tree.
//!
//! Each file is replaced in one rename, and only while it still holds exactly what was saved. So
//! whenever the process dies, every file is whole: as it was, or as it is meant to be.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use cflow_core::{Code, Digest, Finding, RepoPath, Result};
use cflow_gate::change::{Change, Entry, Form};

use super::drafts::Drafts;
use crate::WorkTree;
use crate::disk::{self, IoContext};
use crate::snapshot::Node;

/// What a restore did.
#[derive(Clone, Debug, Default)]
pub struct Restored {
    /// The paths that were put back.
    pub paths: Vec<RepoPath>,
    /// Why each of the others was left as it is.
    pub blocked: Vec<Finding>,
}

impl WorkTree {
    /// Takes each change from its `new` side, which must be saved, back to its `old` side, which
    /// is in the snapshot `target`.
    pub fn restore(&self, changes: &[Change], target: Digest) -> Result<Restored> {
        let mut restored = Restored::default();
        // Removals go first: they may clear the way for a folder or a file of the same name.
        let (removals, writes): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.old.is_none());
        let folders = writes.iter().map(|change| change.path.parent().unwrap_or_default());
        let drafts = self.allow_drafts(&folders.collect())?;
        for change in removals.into_iter().chain(writes) {
            match self.restore_one(change, target, &drafts) {
                Ok(None) => restored.paths.push(change.path.clone()),
                Ok(Some(obstacle)) => restored.blocked.push(obstacle),
                Err(error) => restored.blocked.push(failed(&change.path, error.worst())),
            }
        }
        Ok(restored)
    }

    /// Refuses unless the content of each entry can be read back whole.
    pub fn check_saved(&self, mut entries: impl Iterator<Item = Entry>) -> Result<()> {
        entries
            .try_for_each(|entry| self.objects.copy_to(entry.content, &mut io::sink(), &self.data))
    }

    /// Writes an entry's content to a file of cflow's own, for someone else to copy.
    pub fn export(&self, entry: Entry) -> Result<PathBuf> {
        let folder = self.data.join("revert");
        fs::create_dir_all(&folder).at(&folder)?;
        let place = folder.join(Digest::of_json(&entry).name());
        disk::remove(&place).at(&place)?;
        self.write_entry(entry, &place)?;
        Ok(place)
    }

    /// Makes the file or link `place`, which must not exist.
    pub(crate) fn write_entry(&self, entry: Entry, place: &Path) -> Result<Option<File>> {
        let Form::File(mode) = entry.form else {
            return disk::link(&self.objects.get(entry.content)?.to_path_lossy(), place)
                .at(place)
                .map(|()| None);
        };
        let mut file = File::create_new(place).at(place)?;
        disk::set_mode(place, mode).at(place)?;
        self.objects.copy_to(entry.content, &mut file, place)?;
        Ok(Some(file))
    }

    /// Says what stands in the way, if something does.
    fn restore_one(
        &self,
        change: &Change,
        target: Digest,
        drafts: &Drafts,
    ) -> Result<Option<Finding>> {
        let blocked = |obstacle: &str| {
            let message = format!("It was left as it is: {obstacle}.");
            let next = "Move what is in the way, then undo again.";
            Finding::new(Code::UndoBlocked, &change.path, message, next)
        };
        let place = self.locate(&change.path);
        let folder = change.path.parent().unwrap_or_default();
        let is_no_folder =
            |path: RepoPath| self.locate(&path).symlink_metadata().is_ok_and(|it| !it.is_dir());
        if folder.ancestors().any(is_no_folder) {
            let obstacle = blocked("a file or a link stands where its folder was");
            return Ok(Some(obstacle.with_variant("folder-replaced")));
        }
        if place.symlink_metadata().is_ok_and(|it| it.is_dir()) && remove_if_hollow(&place).is_err()
        {
            let obstacle = blocked("a folder with files that are not saved stands in its place");
            return Ok(Some(obstacle.with_variant("folder-in-the-way")));
        }
        let draft = self.locate(&folder.child(&drafts.name));
        let swap = || {
            if let Some(old) = change.old {
                fs::create_dir_all(self.locate(&folder)).at(&place)?;
                self.write_entry(old, &draft)?.map_or(Ok(()), |file| file.sync_all()).at(&draft)?;
            }
            if !disk::holds(&place, change.new).at(&place)? {
                let obstacle = blocked("it has changed since it was saved");
                return Ok(Some(obstacle.with_variant("changed-since-saved")));
            }
            if change.old.is_some() { fs::rename(&draft, &place) } else { fs::remove_file(&place) }
                .at(&place)?;
            Ok(None)
        };
        let outcome = swap();
        let _ = fs::remove_file(&draft);
        for folder in folder.ancestors().take_while(|_| change.old.is_none()) {
            let belongs = matches!(self.trees().find(target, &folder)?, Some(Node::Folder(_)));
            if belongs || fs::remove_dir(self.locate(&folder)).is_err() {
                break;
            }
        }
        outcome
    }
}

fn failed(path: &RepoPath, cause: &Finding) -> Finding {
    let message = format!("It was left as it is: {}", cause.message);
    Finding::new(Code::UndoBlocked, path, message, &cause.next)
        .with_variant("restore-failed")
        .with_causes([cause])
}

/// Removes a folder that holds nothing but empty folders.
fn remove_if_hollow(place: &Path) -> io::Result<()> {
    for entry in fs::read_dir(place)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_if_hollow(&entry.path())?;
        }
    }
    fs::remove_dir(place)
}
