//! Freeing what cflow keeps of a work tree.

use std::collections::HashSet;
use std::path::Path;

use cflow_core::{Digest, RepoPath, Result};

use super::WorkTree;
use crate::disk::{self, IoContext};
use crate::snapshot::Node;

/// What a prune must leave.
#[derive(Debug, Default)]
pub struct Keep {
    /// Snapshots, with all their content.
    pub snapshots: Vec<Digest>,
    /// Frozen ignore rules.
    pub covers: Vec<Digest>,
    /// The scratch tree and its warm build cache.
    pub scratch: bool,
}

impl WorkTree {
    /// Whether a snapshot or a cover is still kept.
    pub fn keeps(&self, digest: Digest) -> bool {
        self.objects.size(digest).is_ok()
    }

    /// Frees all that `decide` does not keep; it is asked once nothing else can use this tree.
    /// Returns the bytes freed, or `None` if another process is using it.
    pub fn prune(self, decide: impl FnOnce() -> Result<Keep>) -> Result<Option<u64>> {
        self.in_use.unlock().at(&self.data)?;
        if self.in_use.try_lock().is_err() {
            return Ok(None);
        }
        let before = size_of(&self.data);
        let keep = decide()?;
        let mut live: HashSet<_> = keep.covers.into_iter().filter(|it| self.keeps(*it)).collect();
        for snapshot in keep.snapshots.into_iter().filter(|it| self.keeps(*it)) {
            self.trees().visit(Node::Folder(snapshot), &RepoPath::ROOT, &mut |_, node| {
                _ = live.insert(node.digest())
            })?;
        }
        self.objects.retain(&live)?;
        let scratch = ["scratch", "scratch-ledger", "build"].into_iter().filter(|_| !keep.scratch);
        for name in scratch.chain(["imports", "revert", "runs", "stat-cache"]) {
            disk::remove(&self.data.join(name)).at(&self.data)?;
        }
        Ok(Some(before.saturating_sub(size_of(&self.data))))
    }
}

fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => {
            path.read_dir().into_iter().flatten().flatten().map(|it| size_of(&it.path())).sum()
        }
        metadata => metadata.map_or(0, |it| it.len()),
    }
}
