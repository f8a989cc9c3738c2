//! A gated step's task on its way to a worker, and its evidence on the way back.

use cflow_core::{Digest, Result};
use cflow_host::steps::Parcel;
use serde::{Deserialize, Serialize};

use super::inspection::Inspection;
use super::ledger::Stream;
use super::proving::Brought;
use super::records::ProofMade;
use super::steps::StepTerms;
use super::{Evidence, Gate};

/// A task, as a worker needs it to open one of its own.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PackedTask {
    pub(crate) terms: StepTerms,
    /// The name of its baseline on the machine that has the task.
    pub(crate) baseline: Digest,
    /// What has changed since that baseline.
    pub(crate) changes: Parcel,
}

impl Gate {
    /// What turns `commit` into the baseline of this session's task, and that task.
    pub(crate) async fn pack_task(&self, commit: String) -> Result<(Parcel, PackedTask)> {
        self.blocking(move |gate| {
            let session = gate.state()?;
            let (held, task) = session.need_task()?;
            let (tree, terms) = (gate.tree(&task.root)?, held.card.terms());
            let inspection = Inspection::of_task(gate, &tree, task, &terms)?;
            let baseline = inspection.frame.baseline;
            let terms = StepTerms {
                goal: held.card.draft.goal.clone(),
                step: held.card.env.step.clone(),
                scope: terms.scope,
                verify: terms.command,
                kind: terms.kind,
                acceptance: terms.acceptance,
                is_for_worker: false,
            };
            let changes = tree.pack(inspection.changes)?;
            Ok((tree.pack_since(&commit, baseline)?, PackedTask { terms, baseline, changes }))
        })
        .await
    }

    /// The evidence of the latest proof in this work tree, for the machine whose task has `baseline`.
    pub(crate) async fn pack_evidence(&self, baseline: Digest) -> Result<Option<Box<Brought>>> {
        self.blocking(move |gate| {
            let root = gate.locate(None)?.root;
            let tree = Stream::of_tree(&root);
            let Some(stored) = gate.read()?.last_payload::<ProofMade, Evidence>(&tree)? else {
                return Ok(None);
            };
            let outputs = gate.read()?.test_writes(&root)?.outputs;
            let outputs = outputs.into_iter().map(|(path, it)| (path, it.content)).collect();
            Ok(Some(Box::new(Brought { baseline, evidence: stored.read()?, outputs })))
        })
        .await
    }
}
