//! A ruling on runs that a worker has made.

use cflow_core::{Code, Digest, Error, RepoPath, Result};
use cflow_gate::change::{Change, Entry, Form};
use cflow_gate::proof::{Evidence, Judgement, Spec};
use cflow_gate::session::RunSummary;
use serde::{Deserialize, Serialize};

use super::RunLog;
use super::run_cache::RunCache;
use crate::gate::inspection::Inspection;

/// The evidence that a worker has gathered on a task of this machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Brought {
    /// The task's baseline, as this machine names it. Modes can give the worker's another name.
    pub(crate) baseline: Digest,
    pub(crate) evidence: Evidence,
    /// The files that the tests wrote there, each with the digest of its content.
    pub(crate) outputs: Vec<(RepoPath, Digest)>,
}

impl Brought {
    /// What the worker found to run, under this machine's policy. The commands are not looked for
    /// again, since this machine need not have the project's tools.
    pub(super) fn spec(&self, inspection: &Inspection) -> Spec {
        Spec {
            baseline: inspection.frame.baseline,
            policy: inspection.policy.clone(),
            ..self.evidence.spec.clone()
        }
    }

    /// Rules on `spec` by these runs, if they are about the very change of `inspection`.
    pub(super) fn rule(
        &self,
        spec: Spec,
        inspection: &mut Inspection,
    ) -> Result<(Evidence, Judgement, RunLog)> {
        if self.baseline != inspection.frame.baseline {
            return Err(not_shown());
        }
        let test_writes_changed = self.leave_out_outputs(inspection)?;
        if !inspection.changes.iter().map(gist).eq(self.evidence.changes.iter().map(gist)) {
            return Err(not_shown());
        }
        let evidence = Evidence { spec, snapshot: inspection.snapshot, ..self.evidence.clone() };
        let judgement = evidence.judge().map_err(|_| not_shown())?;
        let summaries = RunSummary::all_in(&evidence, false);
        let cache = RunCache::new(&inspection.root, false);
        let log = RunLog { summaries, cache, setup_ran: None, test_writes_changed };
        Ok((evidence, judgement, log))
    }

    /// What the tests wrote there, such as a lock file, is no part of the change here either.
    fn leave_out_outputs(&self, inspection: &mut Inspection) -> Result<bool> {
        let mut has_any = false;
        for change in &inspection.changes {
            if let Some(entry) = change.new
                && self.outputs.contains(&(change.path.clone(), entry.content))
            {
                inspection.test_writes.outputs.insert(change.path.clone(), entry);
                has_any = true;
            }
        }
        inspection.measure().map(|()| has_any)
    }
}

/// What two machines must agree on. Of a mode that is only whether the file can be run.
fn gist(change: &Change) -> impl PartialEq {
    let side = |entry: Entry| match entry.form {
        Form::File(mode) => (entry.content, Some(mode & 0o100)),
        Form::Link => (entry.content, None),
    };
    (&change.path, change.old.map(side), change.new.map(side))
}

pub(super) fn not_shown() -> Error {
    let message = "No worker has proved the change as it is here.";
    let next = "Edit nothing while the step runs, and give git the same settings for line endings on both machines.";
    Error::new(Code::StaleEvidence, "proof", message, next)
}
