//! Proves a change, and records what that showed.

mod brought;
mod live;
mod prover;
mod run_cache;

use cflow_core::{Digest, Error, RepoPath, Result};
use cflow_gate::command;
use cflow_gate::proof::{self, Evidence, HiddenTests, Judgement, OldFailures, Spec};
use cflow_gate::session::{RunSummary, release};
use cflow_host::{LeftOutFile, TreeLock, WorkTree};

pub(crate) use self::brought::Brought;
use self::prover::Prover;
use self::run_cache::RunCache;
use super::inspection::Inspection;
use super::ledger::{Ledger, Stream};
use super::records::{HiddenTestsRan, SetupRan};
use super::{Gate, Progress};

/// What a proof's client knows of this machine.
#[derive(Default)]
pub(crate) struct RunOptions {
    /// Whether to make every run anew.
    pub(crate) fresh: bool,
    /// The files that will not be handed on with the change, and what takes their place.
    pub(crate) left_out: Vec<LeftOutFile>,
    /// The folder of the tests that a step's tester wrote.
    pub(crate) testers_folder: Option<std::path::PathBuf>,
    /// Who makes the runs.
    pub(crate) runs: Runs,
}

/// Where the runs of a proof come from.
#[derive(Default)]
pub(crate) enum Runs {
    /// This machine makes them.
    #[default]
    Here,
    /// Only a worker may. Unless these show the change, the proof is refused with `STALE_EVIDENCE`.
    Brought(Option<Box<Brought>>),
}

impl RunOptions {
    /// The spec of a proof of the change in `inspection`, of which nothing is declared yet.
    pub(super) fn spec(&self, inspection: &Inspection) -> Result<Spec> {
        match &self.runs {
            Runs::Here => inspection.spec(),
            Runs::Brought(Some(brought)) => Ok(brought.spec(inspection)),
            Runs::Brought(None) => Err(brought::not_shown()),
        }
    }
}

/// A finished proof.
pub(crate) struct Proved {
    pub(crate) evidence: Evidence,
    pub(crate) judgement: Judgement,
    log: RunLog,
}

/// What has to be recorded of a proof's runs.
struct RunLog {
    summaries: Vec<RunSummary>,
    cache: RunCache,
    setup_ran: Option<SetupRan>,
    test_writes_changed: bool,
}

impl Proved {
    /// The snapshot that it is about. The work tree may have changed since.
    pub(super) fn tested(&self) -> Digest {
        self.evidence.snapshot
    }

    /// Each run that was made or reused, in order.
    pub(super) fn summaries(&self) -> &[RunSummary] {
        &self.log.summaries
    }

    /// Records the runs and the evidence as those of `session`.
    pub(super) fn save(
        &self,
        ledger: &mut Ledger,
        inspection: &Inspection,
        session: &Stream,
    ) -> Result<()> {
        let tree = Stream::of_tree(&inspection.root).by(session);
        self.log.cache.save(ledger, session, self.evidence.has_reusable_runs(&self.judgement))?;
        if self.log.test_writes_changed {
            ledger.save_test_writes(&tree, &inspection.test_writes)?;
        }
        if let Some(setup_ran) = &self.log.setup_ran {
            ledger.add(&tree, setup_ran)?;
        }
        ledger.save_old_failures(&tree, &OldFailures::after(&self.evidence, &self.judgement))?;
        if self.evidence.spec.policy.hidden_tests.is_some() {
            ledger.add_with(&tree, &HiddenTestsRan {}, &self.evidence.hidden_failures)?;
        }
        ledger.add_evidence(&tree, &self.evidence)
    }
}

impl Gate {
    /// Waits for the tree's lock, which [`Gate::prove`] needs.
    pub(super) fn lock(&self, tree: &WorkTree) -> Result<TreeLock> {
        tree.lock(&self.cancel, || self.report(Progress::Waiting))
    }

    /// Proves `spec` of the change in `inspection`, and leaves that with the tree as it is afterwards.
    pub(super) fn prove(
        &self,
        mut spec: Spec,
        inspection: &mut Inspection,
        options: &RunOptions,
        lock: &TreeLock,
    ) -> Result<Proved> {
        inspection.check_new_policies()?;
        let commands = || spec.checks.iter().map(|check| &check.command);
        if commands().any(|command| self.shared.redactor.finds_secret(&command.text)) {
            return Err(command::secret_in("verify command").into());
        }
        if cflow_host::variable("CARLOS_FLOW_BLOCK_DANGEROUS").is_some_and(|it| it == "1") {
            Error::unless_clear(commands().filter_map(|command| command.danger()).collect())?;
        }
        let tree = Stream::of_tree(&inspection.root);
        let approvals = self.read()?.approvals(&tree)?;
        spec.accepted_failures = self.read()?.old_failures(&tree)?.accepted(&approvals);

        let (evidence, mut judgement, log) = match &options.runs {
            Runs::Brought(Some(brought)) => brought.rule(spec, inspection)?,
            Runs::Brought(None) => return Err(brought::not_shown()),
            Runs::Here => self.make_runs(spec, inspection, options, lock)?,
        };
        judgement.findings = release(judgement.findings, &approvals);
        for finding in &judgement.findings {
            tracing::info!("found {finding}");
        }
        Ok(Proved { evidence, judgement, log })
    }

    fn make_runs(
        &self,
        mut spec: Spec,
        inspection: &mut Inspection,
        options: &RunOptions,
        lock: &TreeLock,
    ) -> Result<(Evidence, Judgement, RunLog)> {
        spec.not_handed_on = options.left_out.iter().map(|file| file.path.clone()).collect();
        if let Some(folder) = &options.testers_folder {
            let place = folder.display().to_string();
            spec.hidden_tests.push(HiddenTests { place, folder: RepoPath::ROOT, by_tester: true });
        }
        let mut prover = Prover::new(self, inspection, spec.scope()?, options, lock)?;
        let (evidence, judgement) = proof::prove(spec, &mut prover)?;
        Ok((evidence, judgement, prover.finish()?))
    }
}
