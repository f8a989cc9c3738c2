//! Freeing what cflow keeps of a work tree.

use std::collections::HashSet;

use cflow_core::{Digest, RepoPath, Result};

use super::WorkTree;
use crate::disk::{self, IoContext, size_of};
use crate::snapshot::{Node, Objects};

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
    /// Whether a snapshot or a cover is still kept. Failing to find out is an error, and not a no.
    pub fn keeps(&self, digest: Digest) -> Result<bool> {
        self.objects.contains(digest)
    }

    /// Frees all that `decide` does not keep; it is asked once nothing else can use this tree.
    /// Returns the bytes freed, or `None` if another process is using it.
    pub fn prune(mut self, decide: impl FnOnce() -> Result<Keep>) -> Result<Option<u64>> {
        self.in_use.unlock().at(&self.data)?;
        if self.in_use.try_lock().is_err() {
            return Ok(None);
        }
        // Another prune may have replaced them between the two locks.
        self.objects = Objects::open(&self.data.join("objects"))?;
        let before = size_of(&self.data);
        let keep = decide()?;
        let mut live = HashSet::new();
        for cover in keep.covers {
            if self.keeps(cover)? {
                live.insert(cover);
            }
        }
        for snapshot in keep.snapshots {
            if self.keeps(snapshot)? {
                self.trees().visit(Node::Folder(snapshot), &RepoPath::ROOT, &mut |_, node| {
                    live.insert(node.digest());
                })?;
            }
        }
        self.objects.retain(&live)?;
        let mut unwanted = vec![crate::history::FOLDER, "imports", "revert", "runs", "stat-cache"];
        if !keep.scratch {
            unwanted.extend(["scratch", "scratch-ledger", "build"]);
        }
        for name in unwanted {
            disk::remove(&self.data.join(name)).at(&self.data)?;
        }
        Ok(Some(before.saturating_sub(size_of(&self.data))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Home;

    #[test]
    fn a_baseline_is_not_dropped_because_the_index_could_not_be_read() {
        let top = tempfile::tempdir().unwrap();
        let (home, root) = (Home::open(&top.path().join("home")).unwrap(), top.path().join("p"));
        disk::write_atomically(&root.join("file"), b"content").unwrap();
        let open = || WorkTree::open(&home, &root).unwrap();
        let (baseline, _) = open().take_baseline(&[]).unwrap();

        let index = open().data.join("objects/index");
        let decide = || {
            std::fs::rename(&index, top.path().join("index")).unwrap();
            Ok(Keep { snapshots: vec![baseline.snapshot], ..Keep::default() })
        };
        let mut pruned = open().prune(decide);
        // A process that another test is starting holds a copy of a closed lock until it runs.
        while matches!(pruned, Ok(None)) {
            pruned = open().prune(decide);
        }
        std::fs::rename(top.path().join("index"), &index).unwrap();
        assert!(pruned.is_err());
        assert!(open().held(baseline.snapshot, &RepoPath::ROOT.child("file")).unwrap());
    }
}
