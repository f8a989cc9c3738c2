//! Runs that have been made, in this proof or an earlier one. They are audit records, so a reused
//! result is as hard to forge as the chain.

use std::collections::BTreeMap;

use cflow_core::{Digest, Result};
use cflow_gate::proof::Stage;
use cflow_gate::report::Run;
use cflow_gate::session::RunSummary;
use serde_json::json;

use crate::Gate;
use crate::gate::inspection::Inspection;
use crate::gate::ledger::{Ledger, Stream};

const TEST_RUN: &str = "test_run";

pub(super) struct Memory {
    root: String,
    ignores_store: bool,
    known: BTreeMap<Digest, Vec<Run>>,
    /// What this proof ran itself, in order.
    new: Vec<(Digest, Stage, Digest)>,
    pub(super) test_writes_changed: bool,
}

impl Memory {
    pub(super) fn new(root: &str, ignores_store: bool) -> Self {
        Self {
            root: root.to_owned(),
            ignores_store,
            known: BTreeMap::new(),
            new: Vec::new(),
            test_writes_changed: false,
        }
    }

    /// The runs under `key`, and whether they have just come from the store.
    pub(super) fn recall(&mut self, gate: &Gate, key: Digest) -> Result<Option<(Vec<Run>, bool)>> {
        if let Some(runs) = self.known.get(&key) {
            return Ok(Some((runs.clone(), false)));
        }
        if self.ignores_store {
            return Ok(None);
        }
        let stored: Option<Vec<Run>> = gate.read()?.latest_payload(&self.stream(key), TEST_RUN)?;
        Ok(stored.map(|runs| (self.known.entry(key).or_insert(runs).clone(), true)))
    }

    pub(super) fn add(&mut self, key: Digest, stage: Stage, snapshot: Digest, runs: Vec<Run>) {
        self.known.insert(key, runs);
        self.new.push((key, stage, snapshot));
    }

    /// A run that is not `reusable` is recorded without its results, and so hides any earlier one.
    pub(super) fn save(
        &self,
        ledger: &mut Ledger,
        inspection: &Inspection,
        by: &Stream,
        reusable: bool,
    ) -> Result<()> {
        for (key, stage, snapshot) in &self.new {
            let runs = &self.known[key];
            let summaries: Vec<_> =
                runs.iter().map(|run| RunSummary::new(stage, run, false)).collect();
            let event = json!({ "kind": TEST_RUN, "snapshot": snapshot, "runs": summaries });
            ledger.append(
                &self.stream(*key).by(by),
                "run",
                event,
                reusable.then(|| json!(runs)),
            )?;
        }
        if self.test_writes_changed {
            inspection.test_writes.save(ledger, &Stream::of_tree(&self.root).by(by))?;
        }
        Ok(())
    }

    fn stream(&self, key: Digest) -> Stream {
        Stream::of_run(Digest::of_json(&(&self.root, key)))
    }
}
