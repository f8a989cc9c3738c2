//! This machine as the host of a proof: it makes each run, or finds it made already.

use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::change::{Age, Change, Entry, Files};
use cflow_gate::ecosystem::Machine;
use cflow_gate::proof::{HiddenTests, Host, Job, LeftOut, Observation, ScratchTree, Stage};
use cflow_gate::report::Run;
use cflow_gate::scope::Scope;
use cflow_gate::session::RunSummary;
use cflow_host::{LeftOutFile, Runner, Scratch, Surroundings, TreeLock};

use super::run_cache::{RunCache, RunKey};
use super::{RunLog, RunOptions};
use crate::gate::inspection::Inspection;
use crate::gate::ledger::Stream;
use crate::gate::records::SetupRan;
use crate::{Gate, Progress};

pub(super) struct Prover<'a, 'tree> {
    gate: &'a Gate,
    pub(super) inspection: &'a mut Inspection<'tree>,
    pub(super) scope: Option<Scope>,
    options: &'a RunOptions,
    lock: &'a TreeLock,
    runner: Runner<'a>,
    /// As the live tree was last seen.
    pub(super) surroundings: Surroundings,
    /// It is made when it is first needed, with the ignored files that the live tree then has.
    pub(super) scratch: Option<Scratch<'a>>,
    pub(super) log: RunLog,
}

impl<'a, 'tree> Prover<'a, 'tree> {
    pub(super) fn new(
        gate: &'a Gate,
        inspection: &'a mut Inspection<'tree>,
        scope: Option<Scope>,
        options: &'a RunOptions,
        lock: &'a TreeLock,
    ) -> Result<Self> {
        let log = RunLog {
            summaries: Vec::new(),
            cache: RunCache::new(&inspection.root, !options.fresh),
            setup_ran: None,
            test_writes_changed: false,
        };
        let confinement = inspection.confinement();
        let runner =
            Runner::new(inspection.tree, &inspection.scan, confinement, &gate.cancel, lock)?;
        let surroundings = inspection.tree.surroundings(&inspection.scan);
        Ok(Self {
            gate,
            inspection,
            scope,
            options,
            lock,
            runner,
            surroundings,
            scratch: None,
            log,
        })
    }

    pub(super) fn finish(self) -> Result<RunLog> {
        // The live tree is free to change while tests run in the scratch tree.
        if self.scratch.is_some() {
            self.inspection.refresh()?;
        }
        Ok(self.log)
    }

    pub(super) fn set_scratch_to(
        &mut self,
        snapshot: Digest,
        left_out: &[LeftOutFile],
    ) -> Result<()> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => Scratch::new(self.inspection.tree, &self.inspection.scan, self.lock)?,
        };
        self.scratch.insert(scratch).set_to(snapshot, left_out)
    }

    /// Runs the parts of `job`. If it has a scratch tree, that must have been set.
    pub(super) fn run(&mut self, job: &Job) -> Result<Observation> {
        let (gate, stage) = (self.gate, job.request.stage);
        let scratch = if job.scratch.is_some() { self.scratch.as_ref() } else { None };
        let mut started = self.runner.start(job, scratch)?;
        job.run_each(|part| {
            let mut running = |tests_done| {
                let (stage, command) = (stage.to_string(), part.command.text.clone());
                gate.report(Progress::Running { stage, command, tests_done });
            };
            running(0);
            let run = started.run(part, &mut running)?;
            let run = run.redacted(|text| gate.shared.redactor.text(text).into());
            self.log.summaries.push(announce(gate, stage, &run, false));
            Ok(run)
        })
    }

    pub(super) fn key(&self, job: &Job, snapshot: Digest) -> RunKey {
        RunKey::new(job, snapshot, self.surroundings.digest, &self.inspection.confinement())
    }

    /// What an earlier run showed that can stand in for `job` on `snapshot`.
    pub(super) fn recall(&mut self, job: &Job, snapshot: Digest) -> Result<Option<Observation>> {
        let key = self.key(job, snapshot);
        if let Some(seen) = self.log.cache.get(key) {
            tracing::info!("this proof has made the same run on the same tree");
            return Ok(Some(seen));
        }
        let Some(seen) = self.log.cache.load(self.gate, key)? else { return Ok(None) };
        tracing::info!("an earlier proof made the same run on the same tree");
        for run in seen.runs() {
            self.log.summaries.push(announce(self.gate, job.request.stage, run, true));
        }
        Ok(Some(seen))
    }
}

fn announce(gate: &Gate, stage: Stage, run: &Run, reused: bool) -> RunSummary {
    let summary = RunSummary::new(stage, run, reused);
    gate.report(Progress::Finished(summary.clone()));
    summary
}

impl Host for Prover<'_, '_> {
    fn work_tree(&self) -> (Digest, &[Change]) {
        (self.inspection.snapshot, &self.inspection.changes)
    }

    fn ignored_files(&self) -> Vec<RepoPath> {
        self.surroundings.files.clone()
    }

    fn has_installed(&self, dependencies: Digest) -> Result<bool> {
        let mut last = self.log.setup_ran;
        if last.is_none() && !self.options.fresh {
            let found =
                self.gate.read()?.last::<SetupRan>(&Stream::of_tree(&self.inspection.root))?;
            last = found.filter(|it| it.stored.trusted).map(|it| it.record);
        }
        Ok(last == Some(SetupRan { dependencies, installed: self.surroundings.installed }))
    }

    fn hidden_tests(&self, hidden: &HiddenTests) -> Result<Vec<(RepoPath, Vec<u8>)>> {
        self.inspection.tree.hidden_tests(hidden)
    }

    fn run_live(&mut self, job: &Job) -> Result<(Observation, Option<RepoPath>)> {
        if job.installs.is_none()
            && let Some(seen) = self.recall(job, self.inspection.snapshot)?
        {
            return Ok((seen, None));
        }
        self.run_in_live_tree(job)
    }

    fn run_in_scratch(&mut self, job: &Job, tree: &ScratchTree) -> Result<Observation> {
        let snapshot = self.inspection.tree.build(self.inspection.files(), &tree.recipe)?;
        if let Some(seen) = self.recall(job, snapshot)? {
            return Ok(seen);
        }
        let left_out = if job.request.stage == Stage::Clean(LeftOut::NotHandedOn) {
            self.options.left_out.clone()
        } else {
            tree.without
                .iter()
                .map(|path| LeftOutFile { path: path.clone(), original: None })
                .collect()
        };
        self.set_scratch_to(snapshot, &left_out)?;
        let seen = self.run(job);
        // The scratch tree stays until the next proof, and is easy to find.
        if matches!(job.request.stage, Stage::Hidden(_)) {
            self.set_scratch_to(self.inspection.snapshot, &[])?;
        }
        let mut seen = seen?;
        if let Some(scratch) = &self.scratch {
            seen = seen.having_rewritten(scratch.rewritten(snapshot, tree.watched)?);
        }
        self.log.cache.add(self.key(job, snapshot), seen.clone());
        Ok(seen)
    }
}

impl Files for Prover<'_, '_> {
    fn entry(&self, age: Age, path: &RepoPath) -> Result<Option<Entry>> {
        self.inspection.files().entry(age, path)
    }

    fn content(&self, entry: Entry) -> Result<Option<Vec<u8>>> {
        self.inspection.files().content(entry)
    }

    fn paths(&self, age: Age, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        self.inspection.files().paths(age, folder)
    }
}

impl Machine for Prover<'_, '_> {
    fn has_path(&self, path: &RepoPath) -> bool {
        self.inspection.machine().has_path(path)
    }

    fn read_from_disk(&self, path: &RepoPath) -> Option<Vec<u8>> {
        self.inspection.tree.read_from_disk(path)
    }

    fn output_of(&self, program: &str, arguments: &[&str], folder: &RepoPath) -> Option<String> {
        self.inspection.machine().output_of(program, arguments, folder)
    }
}
