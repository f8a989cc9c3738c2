//! What each file of the scratch tree was written from, and its stamp just after.
//!
//! A file that a run has touched, or that a crash left half written, no longer matches its entry
//! and is written again. So the ledger may be stale or lost without harm.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath, Result};

use crate::disk::{self, write_atomically};

pub(super) struct Ledger {
    path: PathBuf,
    entries: HashMap<RepoPath, [u8; 64]>,
    is_saved: bool,
}

impl Ledger {
    pub(super) fn load(path: PathBuf) -> Self {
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
