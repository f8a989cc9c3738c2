//! Changes to a work tree, with the bytes that another machine needs to make them too.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cflow_core::{Code, Digest, Error, Result};
use cflow_gate::change::{Age, Change, Files};
use serde::{Deserialize, Serialize};

use crate::WorkTree;
use crate::disk::IoContext;

/// As text, that much still fits the 100 MB that git hosts allow for a file.
const MAX_BYTES: u64 = 64 << 20;

/// Changes with their content.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Parcel {
    changes: Vec<Change>,
    /// In Base64: each new file, and each old one that is small enough to be merged or shown.
    contents: Vec<String>,
}

impl Parcel {
    /// Whether nothing has changed.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }
}

impl WorkTree {
    /// Packs `changes`, whose content this tree's store has.
    pub fn pack(&self, changes: Vec<Change>) -> Result<Parcel> {
        // Only the content of entries is read, so the two snapshots need not exist.
        let files = self.pair(Digest::of(&[]), Digest::of(&[]));
        let (mut contents, mut size) = (Vec::new(), 0);
        for change in &changes {
            if let Some(old) = change.old.map(|it| files.content(it)).transpose()?.flatten() {
                size += old.len() as u64;
                contents.push(BASE64_STANDARD.encode(old));
            }
            size += change.new.map_or(Ok(0), |new| self.objects.size(new.content))?;
            if size > MAX_BYTES {
                let message = "With it, the files that are not committed are more than 64 MiB, which is the most that travels to or from a worker.";
                let next =
                    "Commit large files or have git ignore them, or give the step `queue: local`.";
                return Err(Error::new(Code::TooLarge, &change.path, message, next)
                    .with_variant("too-much-to-send"));
            }
            if let Some(new) = change.new {
                contents.push(BASE64_STANDARD.encode(self.objects.get(new.content)?));
            }
        }
        Ok(Parcel { changes, contents })
    }

    /// Packs what turns `commit` into `snapshot`.
    pub fn pack_since(&self, commit: &str, snapshot: Digest) -> Result<Parcel> {
        let (committed, cover, _) = self.baseline_of(Some(commit))?;
        let mut changes = self.diff(committed, snapshot)?;
        changes.retain(|change| cover.counts(change));
        self.pack(changes)
    }

    /// Stores the content of `parcel`, and returns its changes. No file of the work tree is written.
    pub fn unpack<'a>(&self, parcel: &'a Parcel) -> Result<&'a [Change]> {
        for text in &parcel.contents {
            let bytes =
                BASE64_STANDARD.decode(text).map_err(|it| std::io::Error::other(it.to_string()));
            self.objects.put(&bytes.at(&self.data)?)?;
        }
        self.objects.commit()?;
        Ok(&parcel.changes)
    }

    /// Makes the changes of `parcel`, whatever their paths now hold.
    pub fn overwrite(&self, parcel: &Parcel) -> Result<()> {
        if parcel.is_empty() {
            return Ok(());
        }
        let mut changes = self.unpack(parcel)?.to_vec();
        let paths = Vec::from_iter(changes.iter().map(|change| change.path.clone()));
        let now = self.take_baseline(&paths)?.0.snapshot;
        for change in &mut changes {
            change.old = self.pair(now, now).entry(Age::New, &change.path)?;
        }
        self.merge(self, &changes)
    }
}
