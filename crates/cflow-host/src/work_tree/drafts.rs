//! A file is replaced by writing a draft beside it. A note in the home says where drafts may lie,
//! so that one that a killed process left in the user's tree is found and removed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use cflow_core::{RepoPath, Result};

use crate::WorkTree;
use crate::disk::{IoContext, if_present};

const NOTES: &str = "drafts";

/// The right to write drafts of one name. Its note is locked for as long as its process lives.
pub(super) struct Drafts {
    pub(super) name: String,
    note: PathBuf,
    _lock: File,
}

impl Drop for Drafts {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.note);
    }
}

impl WorkTree {
    /// Notes that drafts are about to be written in `folders`.
    pub(super) fn allow_drafts(&self, folders: &BTreeSet<RepoPath>) -> Result<Drafts> {
        let name = format!(".cflow-undo-{}", crate::random_digest()?.name());
        let note = self.data.join(NOTES).join(&name);
        let write = || {
            fs::create_dir_all(self.data.join(NOTES))?;
            // It is locked before it is in place, so that nobody takes it for a dead process's.
            let mut file = tempfile::NamedTempFile::new_in(&self.data)?;
            file.as_file().lock()?;
            let paths = Vec::from_iter(folders.iter().map(|folder| folder.child(&name)));
            file.write_all(&bstr::join("\0", paths.iter().map(RepoPath::as_bytes)))?;
            file.persist(&note).map_err(|error| error.error)
        };
        Ok(Drafts { _lock: write().at(&self.data)?, name, note })
    }

    /// Removes the drafts of dead processes. One that cannot be removed keeps its note.
    pub(super) fn sweep_drafts(&self) {
        for note in self.data.join(NOTES).read_dir().into_iter().flatten().flatten() {
            let _ = self.sweep_note(&note.path());
        }
    }

    fn sweep_note(&self, note: &Path) -> io::Result<()> {
        let (mut file, mut paths) = (File::open(note)?, Vec::new());
        file.try_lock()?;
        file.read_to_end(&mut paths)?;
        // Whatever a damaged note holds, only a file of its own random name is removed.
        let drafts = paths.split_str("\0").filter_map(RepoPath::parse).map(|it| self.locate(&it));
        for draft in drafts.filter(|draft| draft.file_name() == note.file_name()) {
            if_present(fs::remove_file(draft))?;
        }
        fs::remove_file(note)
    }
}
