//! Runs that have been made, in this proof or an earlier one. They are audit records, so a reused
//! result is as hard to forge as the chain.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Confinement, Digest, Result};
use cflow_gate::check::CheckRole;
use cflow_gate::proof::{Job, Observation, Stage};
use cflow_gate::report::Run;
use cflow_gate::session::RunSummary;

use crate::Gate;
use crate::gate::ledger::{Ledger, Stream};
use crate::gate::records::TestRun;

/// The same for two runs exactly when one can stand in for the other.
#[derive(Clone, Copy)]
pub(super) struct RunKey {
    digest: Digest,
    snapshot: Digest,
    stage: Stage,
}

impl RunKey {
    /// For `job` on `snapshot`, with the ignored files in the state `surroundings`.
    pub(super) fn new(
        job: &Job,
        snapshot: Digest,
        surroundings: Digest,
        confinement: &Confinement,
    ) -> Self {
        let mut parts = Vec::new();
        // In the live tree, what `setup` did is part of the surroundings.
        for part in
            job.parts.iter().filter(|it| it.role != CheckRole::Setup || job.scratch.is_some())
        {
            let command = (&part.command.text, &part.command.folder);
            parts.push((&part.name, part.role, command, part.timeout, &part.report));
        }
        let scratch = job.scratch.as_ref().map(|tree| (&tree.without, tree.watched));
        let tree = (snapshot, surroundings, scratch, confinement);
        let all = (env!("CARGO_PKG_VERSION"), tree, parts, &job.narrowing, job.request.is_rerun);
        Self { digest: Digest::of_json(&all), snapshot, stage: job.request.stage }
    }
}

pub(super) struct RunCache {
    root: String,
    /// Whether the runs of earlier proofs may be used.
    reads_store: bool,
    known: BTreeMap<Digest, Observation>,
    /// What this proof ran itself, in order.
    new: Vec<RunKey>,
}

impl RunCache {
    pub(super) fn new(root: &str, reads_store: bool) -> Self {
        Self { root: root.to_owned(), reads_store, known: BTreeMap::new(), new: Vec::new() }
    }

    /// A run that this proof has used already.
    pub(super) fn get(&self, key: RunKey) -> Option<Observation> {
        self.known.get(&key.digest).cloned()
    }

    /// A run of an earlier proof.
    pub(super) fn load(&mut self, gate: &Gate, key: RunKey) -> Result<Option<Observation>> {
        if self.reads_store
            && let Some((seen, variables)) = gate
                .read()?
                .last_payload::<TestRun, (Observation, Option<Digest>)>(&self.stream(key))?
            && variables.is_none_or(|names| names == variable_names())
        {
            self.known.insert(key.digest, seen);
        }
        Ok(self.get(key))
    }

    pub(super) fn add(&mut self, key: RunKey, seen: Observation) {
        self.known.insert(key.digest, seen);
        self.new.push(key);
    }

    /// Records the new runs as those of `session`. One that is not `reusable` is recorded without
    /// its results, and so hides any earlier one.
    pub(super) fn save(&self, ledger: &mut Ledger, session: &Stream, reusable: bool) -> Result<()> {
        // A red proof may have lacked a variable, as under a host that strips its servers'
        // environment. So its runs are reused only while the same variables are set.
        let is_red = |key: &RunKey| {
            key.stage == Stage::Verify && !self.known[&key.digest].runs().all(Run::succeeded)
        };
        let variables = self.new.iter().any(is_red).then(variable_names);
        for &key in &self.new {
            let seen = &self.known[&key.digest];
            let runs = seen.runs().map(|run| RunSummary::new(key.stage, run, false)).collect();
            let (stream, record) =
                (self.stream(key).by(session), TestRun { snapshot: key.snapshot, runs });
            if reusable {
                ledger.add_with(&stream, &record, &(seen, variables))?;
            } else {
                ledger.add(&stream, &record)?;
            }
        }
        Ok(())
    }

    fn stream(&self, key: RunKey) -> Stream {
        Stream::of_run(Digest::of_json(&(&self.root, key.digest)))
    }
}

fn variable_names() -> Digest {
    let names = std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    Digest::of_json(&BTreeSet::from_iter(names))
}
