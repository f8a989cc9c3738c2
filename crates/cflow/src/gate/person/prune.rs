//! Freeing disk space. The chain itself is never pruned.

use std::path::Path;
use std::time::Duration;

use cflow_core::{Channel, Digest, Result, Timestamp};
use cflow_host::Keep;
use serde::Serialize;

use crate::Gate;
use crate::gate::ledger::Stream;
use crate::gate::records::{
    CheckRuled, Found, OldFailuresSeen, Record, Remark, RewrittenByTests, TestOutputs, UndoBegun,
};

/// What a prune freed.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Pruned {
    /// Bytes of snapshots, scratch trees and work that was set aside.
    pub bytes: u64,
    /// How many stored test reports and other payloads were dropped.
    pub payloads: u64,
    /// Work trees that were in use, and were left as they are.
    pub busy: Vec<String>,
}

impl Gate {
    /// Frees the snapshots, scratch trees and payloads that are older than `age`. What an open task
    /// or a run that has not ended needs always stays. What an undo saved or a run set aside goes
    /// only if a person asks.
    pub async fn prune(&self, age: Duration, channel: Channel) -> Result<Pruned> {
        self.blocking(move |gate| gate.free_older_than(age, channel)).await
    }

    fn free_older_than(&self, age: Duration, channel: Channel) -> Result<Pruned> {
        let home = &self.shared.home;
        let millis = age.as_millis().try_into().unwrap_or(i64::MAX);
        let cutoff = Timestamp(cflow_host::now().0.saturating_sub(millis));
        let mut pruned = Pruned { bytes: home.prune_copies()?, ..Pruned::default() };
        let mut needed_payloads = Vec::new();
        for place in home.known_roots()? {
            let root = place.display().to_string();
            needed_payloads.extend(self.lasting_payloads(&root)?);
            if home.is_copy(&place) {
                continue;
            }
            match self.tree(&root)?.prune(|| self.worth_keeping(&root, cutoff, channel))? {
                Some(bytes) => pruned.bytes += bytes,
                None => pruned.busy.push(root),
            }
        }
        if channel.is_person() {
            pruned.bytes += home.prune_aside(age)?;
        }
        home.prune_session_files(age)?;
        pruned.payloads = self.wait(self.shared.store.prune_payloads(cutoff, &needed_payloads))?;

        let remark =
            Remark::Prune { before: cutoff, bytes: pruned.bytes, payloads: pruned.payloads };
        let mut ledger = self.write(channel)?;
        ledger.remark(&Stream::of_tree(""), &remark)?;
        ledger.commit()?;
        Ok(pruned)
    }

    /// Without these payloads, what the tests wrote in the tree at `root` would count as changes,
    /// and a person would be asked about its old failures again.
    fn lasting_payloads(&self, root: &str) -> Result<Vec<Digest>> {
        let mut ledger = self.read()?;
        let mut payloads = Vec::new();
        for kind in [TestOutputs::KIND, RewrittenByTests::KIND, OldFailuresSeen::KIND] {
            let latest = ledger.latest(&Stream::of_tree(root), kind)?;
            payloads.extend(latest.and_then(|record| record.payload));
        }
        Ok(payloads)
    }

    fn worth_keeping(&self, root: &str, cutoff: Timestamp, channel: Channel) -> Result<Keep> {
        let mut ledger = self.read()?;
        let last_check = ledger.latest(&Stream::of_tree(root), CheckRuled::KIND)?;
        let mut keep =
            Keep { scratch: last_check.is_some_and(|check| check.at >= cutoff), ..Keep::default() };
        for (stream, dispatched) in ledger.dispatchers(root)? {
            keep.scratch |= dispatched >= cutoff;
            let session = ledger.conversation(&stream)?.session(root);
            let Some(task) = session.task() else { continue };
            // A project that has gone may be moved back, so only a person gives its task up.
            let is_given_up = channel.is_person()
                && cflow_host::absence(&self.shared.home, root, &task.baseline)?.is_some();
            if dispatched >= cutoff || (task.is_open() && !is_given_up) {
                keep.snapshots
                    .extend(session.evidence.iter().flat_map(|it| [it.baseline, it.snapshot]));
                keep.snapshots.extend(task.cancelled_at);
                keep.snapshots.push(task.baseline.snapshot);
                keep.covers.push(task.baseline.cover);
            }
        }
        for start in ledger.turn_starts(root)? {
            keep.snapshots.extend([start.baseline.snapshot].into_iter().chain(start.found));
            keep.covers.push(start.baseline.cover);
        }
        if let Some(left) = ledger.left_unproved(root)?.filter(|_| Path::new(root).is_dir()) {
            keep.snapshots.extend([left.baseline, left.snapshot]);
        }
        for Found { stored, record: UndoBegun { undo, .. } } in
            ledger.every(&Stream::of_tree(root))?
        {
            if stored.at >= cutoff || !channel.is_person() {
                keep.snapshots.extend([undo.saved.snapshot, undo.result]);
                keep.covers.push(undo.saved.cover);
            }
        }
        keep.scratch &= Path::new(root).is_dir();
        Ok(keep)
    }
}
