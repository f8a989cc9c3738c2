//! What an agent left unproved. It stays so from turn to turn, and from one conversation to the
//! next, until it is proved or the user edits, commits, approves or cancels it.

use cflow_core::{Channel, Digest, Result};
use cflow_gate::change::{Age, Change, Files};
use cflow_gate::session::Baseline;
use cflow_host::WorkTree;
use serde::{Deserialize, Serialize};

use super::without;
use crate::Gate;
use crate::gate::ledger::{Ledger, Stream};
use crate::gate::records::Record;

/// The unproved work in a tree is what differs between these two snapshots.
#[derive(Serialize, Deserialize)]
pub(in crate::gate) struct LeftUnproved {
    root: String,
    pub(in crate::gate) baseline: Digest,
    pub(in crate::gate) snapshot: Digest,
    /// Git's HEAD at the time.
    commit: Option<String>,
    /// If only holds keep it from a pass, the approvals that release them.
    holds: Vec<Digest>,
}

impl Record for LeftUnproved {
    const KIND: &str = "left_unproved";
}

impl Ledger<'_> {
    pub(in crate::gate) fn left_unproved(&mut self, root: &str) -> Result<Option<LeftUnproved>> {
        let last = self.recent::<LeftUnproved>(&Stream::of_tree(root), 1)?.pop();
        Ok(last.map(|found| found.record).filter(|left| left.baseline != left.snapshot))
    }
}

impl Gate {
    /// Records that of the tree `snapshot`, exactly `changes` are unproved.
    pub(in crate::gate) fn leave_unproved(
        &self,
        tree: &WorkTree,
        root: &str,
        snapshot: Digest,
        changes: &[Change],
        holds: Vec<Digest>,
    ) -> Result<()> {
        if changes.is_empty() && self.read()?.left_unproved(root)?.is_none() {
            return Ok(());
        }
        let baseline = without(tree, snapshot, changes)?;
        let commit = tree.mark()?.map(|mark| mark.commit);
        let left = LeftUnproved { root: root.into(), baseline, snapshot, commit, holds };
        let mut ledger = self.write(Channel::Agent)?;
        ledger.add(&Stream::of_tree(root), &left)?;
        ledger.commit()
    }

    /// The changes that were last left unproved, less those that the user has since accepted.
    pub(in crate::gate) fn leftovers(&self, tree: &WorkTree, root: &str) -> Result<Vec<Change>> {
        let mut ledger = self.read()?;
        let Some(left) = ledger.left_unproved(root)? else { return Ok(Vec::new()) };
        let approvals = ledger.approvals(&Stream::of_tree(root))?;
        drop(ledger);
        let is_approved =
            !left.holds.is_empty() && left.holds.iter().all(|it| approvals.contains(it));
        if is_approved || !tree.keeps(left.baseline)? || !tree.keeps(left.snapshot)? {
            return Ok(Vec::new());
        }
        let mut changes = tree.diff(left.baseline, left.snapshot)?;
        if let Some(commit) = &left.commit {
            let committed = tree.committed_since(commit)?;
            changes.retain(|change| !committed.contains(&change.path));
        }
        Ok(changes)
    }

    /// The tree as it is, and the leftovers in it. A file that has changed since is the user's.
    pub(in crate::gate) fn baseline_and_leftovers(
        &self,
        tree: &WorkTree,
        root: &str,
    ) -> Result<(Baseline, Vec<Change>)> {
        let changes = self.leftovers(tree, root)?;
        let paths = Vec::from_iter(changes.iter().map(|change| change.path.clone()));
        let (now, _) = tree.take_baseline(&paths)?;
        let files = tree.pair(now.snapshot, now.snapshot);
        let mut leftovers = Vec::new();
        for change in changes {
            if files.entry(Age::New, &change.path)? == change.new {
                leftovers.push(change);
            }
        }
        Ok((now, leftovers))
    }
}
