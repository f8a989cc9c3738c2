//! What each file of the scratch tree was written from, and its stamp just after.
//!
//! A file that a run has touched, or that a crash left half written, no longer matches its entry
//! and is written again. So the ledger may be stale or lost without harm.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath, Result};

use crate::disk::{self, IoContext, write_atomically};
use crate::snapshot::{is_build_cache, is_cache_file, is_installed};

pub(crate) struct Ledger {
    path: PathBuf,
    entries: HashMap<RepoPath, [u8; 64]>,
    is_saved: bool,
}

impl Ledger {
    pub(crate) fn load(path: PathBuf) -> Self {
        let bytes = std::fs::read(&path).unwrap_or_default();
        let mut rest = &bytes[..];
        let entries = std::iter::from_fn(|| {
            let (state, after) = rest.split_first_chunk()?;
            let (path, after) = after.split_once_str(b"\0")?;
            rest = after;
            Some((RepoPath::parse(path)?, *state))
        });
        Self { entries: entries.collect(), path, is_saved: true }
    }

    pub(super) fn holds(&self, path: &RepoPath, source: Digest, metadata: &Metadata) -> bool {
        self.entries.get(path) == Some(&state(source, metadata))
    }

    /// Whether a file was put at `path`.
    #[cfg(feature = "steps")]
    pub(crate) fn has(&self, path: &RepoPath) -> bool {
        self.entries.contains_key(path)
    }

    /// The files and links of the tree at `root` that are new, or were written to since they were
    /// put there. Caches and installed dependencies are passed over.
    pub(crate) fn written_in(&self, root: &Path) -> Result<Vec<RepoPath>> {
        let mut written = Vec::new();
        let mut pending = vec![RepoPath::ROOT];
        while let Some(folder) = pending.pop() {
            let place = disk::locate(root, &folder);
            // A folder that a run made unreadable is reported whole.
            let Ok(entries) = place.read_dir() else {
                written.push(folder);
                continue;
            };
            for entry in entries {
                let entry = entry.at(&place)?;
                let name = entry.file_name().into_encoded_bytes();
                let is_passed_over = (folder.is_root() && name == b".git")
                    || is_build_cache(&place, &name)
                    || is_installed(&place, &name)
                    || is_cache_file(&place, &name);
                if is_passed_over {
                    continue;
                }
                let (path, metadata) = (folder.child(&name), entry.metadata().at(&place)?);
                let stamp = disk::stamp(&metadata).0;
                if metadata.is_dir() {
                    pending.push(path);
                } else if !self.entries.get(&path).is_some_and(|state| state.ends_with(&stamp)) {
                    written.push(path);
                }
            }
        }
        Ok(written)
    }

    pub(super) fn note(&mut self, path: &RepoPath, source: Digest, place: &Path) {
        if let Ok(metadata) = place.symlink_metadata() {
            self.entries.insert(path.clone(), state(source, &metadata));
            self.is_saved = false;
        }
    }

    pub(super) fn forget(&mut self, path: &RepoPath) {
        self.entries.remove(path);
    }

    pub(super) fn save(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_saved, true) {
            return Ok(());
        }
        let parts = self.entries.iter().flat_map(|(path, state)| [state, path.as_bytes(), b"\0"]);
        write_atomically(&self.path, &bstr::concat(parts))
    }
}

fn state(source: Digest, metadata: &Metadata) -> [u8; 64] {
    let halves = [*source.as_bytes(), disk::stamp(metadata).0];
    std::array::from_fn(|at| halves[at / 32][at % 32])
}
