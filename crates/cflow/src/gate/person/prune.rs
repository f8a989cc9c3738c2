//! Freeing disk space. The chain itself is never pruned.

use std::time::Duration;

use cflow_core::{Channel, Result, Timestamp};
use cflow_host::Keep;
use serde::Serialize;
use serde_json::json;

use super::undo::undos;
use crate::Gate;
use crate::gate::check::CHECK;
use crate::gate::ledger::Stream;

/// What a prune freed.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Pruned {
    /// Bytes of snapshots and scratch trees.
    pub bytes: u64,
    /// How many stored test reports and other payloads were dropped.
    pub payloads: u64,
    /// Work trees that were in use, and were left as they are.
    pub busy: Vec<String>,
}

impl Gate {
    /// Frees the snapshots, scratch trees and payloads that are older than `age`. The baseline of
    /// an open task always stays, and what an undo saved goes only if a person asks.
    pub async fn prune(&self, age: Duration, channel: Channel) -> Result<Pruned> {
        self.blocking(move |gate| {
            let cutoff = Timestamp(cflow_host::now().0.saturating_sub(age.as_millis().try_into().unwrap_or(i64::MAX)));
            let mut pruned = Pruned::default();
            for root in gate.shared.home.known_roots()? {
                let root = root.display().to_string();
                match gate.tree(&root)?.prune(|| gate.worth_keeping(&root, cutoff, channel))? {
                    Some(bytes) => pruned.bytes += bytes,
                    None => pruned.busy.push(root),
                }
            }
            gate.shared.home.prune_session_files(age)?;
            pruned.payloads = gate.wait(gate.shared.store.prune_payloads(cutoff))?;
            let mut ledger = gate.write(channel)?;
            let event = json!({ "kind": "prune", "before": cutoff, "bytes": pruned.bytes, "payloads": pruned.payloads });
            ledger.remark(&Stream::of_tree(""), "run", event)?;
            ledger.commit()?;
            Ok(pruned)
        })
        .await
    }

    fn worth_keeping(&self, root: &str, cutoff: Timestamp, channel: Channel) -> Result<Keep> {
        let mut ledger = self.read()?;
        let last_check = ledger.latest(&Stream::of_tree(root), CHECK)?;
        let mut keep =
            Keep { scratch: last_check.is_some_and(|check| check.at >= cutoff), ..Keep::default() };
        for (stream, dispatched) in ledger.dispatchers(root)? {
            keep.scratch |= dispatched >= cutoff;
            let session = ledger.session(&stream)?;
            if let Some(task) =
                session.task_in(root).filter(|it| it.is_open() || dispatched >= cutoff)
            {
                keep.snapshots.extend(session.evidence.as_ref().map(|evidence| evidence.snapshot));
                keep.snapshots.push(task.baseline.snapshot);
                keep.covers.push(task.baseline.cover);
            }
        }
        for (_, undo) in undos(&mut ledger, root)?
            .into_iter()
            .filter(|(record, _)| record.at >= cutoff || !channel.is_person())
        {
            keep.snapshots.extend([undo.saved.snapshot, undo.result]);
            keep.covers.push(undo.saved.cover);
        }
        Ok(keep)
    }
}
