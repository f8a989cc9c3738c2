//! Makes the runs that the proof asks for, until it has its answer.

mod live;
mod memory;

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Code, Digest, Error, Finding, Result, Severity};
use cflow_gate::card::Kind;
use cflow_gate::change::{Age, Files};
use cflow_gate::command::{self, Reading, VerifyCommand};
use cflow_gate::outputs;
use cflow_gate::proof::{self, Case, Judgement, Observation, Outcome, Request, Runs, Stage};
use cflow_gate::report::{Report, Run};
use cflow_gate::scope::Scope;
use cflow_gate::session::RunSummary;
use cflow_gate::split::{Clues, Split};
use cflow_host::{Job, LeftOut, Patience, Runner, Scratch, TreeLock};

use self::live::LiveRun;
pub(super) use self::live::unsettled;
use self::memory::Memory;
use super::inspection::Inspection;
use super::ledger::Ledger;
use super::{Gate, Progress};

/// What a proof is to show.
#[derive(Default)]
pub(super) struct Claim {
    /// `None` to take the kind from the change itself.
    pub(super) kind: Option<Kind>,
    pub(super) scope: Option<Scope>,
    pub(super) refactor_declared: bool,
    pub(super) control_waived: bool,
    /// Whether earlier runs may not be reused.
    pub(super) fresh: bool,
    /// The answer, if it is known without a proof. The verify run is then made for its output.
    pub(super) foregone: Option<Finding>,
    /// Files that will not be handed on with the change, so the tests must do without them.
    pub(super) left_out: Vec<LeftOut>,
}

/// A finished proof, with all that has to be recorded of it.
pub(super) struct Proved {
    pub(super) judgement: Judgement,
    /// The snapshot that it is about. The work tree may have changed since.
    pub(super) tested: Digest,
    pub(super) kind: Kind,
    pub(super) commands: Vec<VerifyCommand>,
    pub(super) summaries: Vec<RunSummary>,
    /// The first run of each stage.
    pub(super) shown: BTreeMap<Stage, Observation>,
    memory: Memory,
}

impl Proved {
    /// Records the runs, so that they can be read and reused.
    pub(super) fn save(
        &self,
        ledger: &mut Ledger,
        inspection: &Inspection,
        by: &super::ledger::Stream,
    ) -> Result<()> {
        // A run that showed nothing may well show something once the machine is put right.
        let ran_tests = self
            .summaries
            .iter()
            .any(|run| run.stage == "verify" && (run.passed > 0 || run.exit_code == 0));
        let is_settled =
            !self.judgement.findings.iter().any(|it| it.severity == Severity::Inconclusive);
        self.memory.save(ledger, inspection, by, ran_tests && is_settled)
    }
}

struct Prover<'a, 'tree> {
    gate: &'a Gate,
    inspection: &'a mut Inspection<'tree>,
    claim: &'a Claim,
    lock: &'a TreeLock,
    runner: Runner<'a>,
    /// What each command names, before the verify run.
    readings: Vec<Reading>,
    scratch: Option<Scratch<'a>>,
    /// The verify run, once it has been made.
    verify: Option<Observation>,
    proved: Proved,
}

impl Gate {
    /// Waits for the tree's lock, which [`Gate::prove`] needs.
    pub(super) fn lock(&self, tree: &cflow_host::WorkTree) -> Result<TreeLock> {
        tree.lock(&self.cancel, || self.report(Progress::Waiting))
    }

    /// Proves the change in `inspection`, and leaves that with the tree as it is afterwards.
    pub(super) fn prove(
        &self,
        root: &str,
        inspection: &mut Inspection,
        claim: &Claim,
        lock: &TreeLock,
    ) -> Result<Proved> {
        inspection.check_new_policies()?;
        let commands = inspection.commands()?;
        if commands.iter().any(|command| self.shared.redactor.finds_secret(&command.text)) {
            return Err(command::secret_in("verify command").into());
        }
        if cflow_host::variable("CARLOS_FLOW_BLOCK_DANGEROUS").is_some_and(|it| it == "1") {
            Error::unless_clear(commands.iter().filter_map(VerifyCommand::danger).collect())?;
        }
        let readings =
            commands.iter().map(|it| it.read(&inspection.files())).collect::<Result<_>>()?;
        let proved = Proved {
            judgement: Judgement::default(),
            tested: inspection.snapshot,
            kind: claim.kind.unwrap_or_default(),
            commands,
            summaries: Vec::new(),
            shown: BTreeMap::new(),
            memory: Memory::new(root, claim.fresh),
        };
        let runner = Runner::new(inspection.tree, &inspection.scan, &self.cancel, lock)?;
        let mut prover = Prover {
            gate: self,
            inspection,
            claim,
            lock,
            runner,
            readings,
            scratch: None,
            verify: None,
            proved,
        };
        prover.proved.judgement = prover.judge()?;
        prover.proved.tested = prover.inspection.snapshot;
        prover.check_left_out()?;
        // The live tree is free to change while tests run in the scratch tree.
        if prover.scratch.is_some() {
            prover.inspection.refresh()?;
        }
        Ok(prover.proved)
    }
}

impl<'a> Prover<'a, '_> {
    fn judge(&mut self) -> Result<Judgement> {
        if self.proved.commands.is_empty() {
            let Inspection { changes, policy, frame, .. } = &*self.inspection;
            let clues = Clues { policy, readings: &[], verify: &Report::EMPTY };
            let split = Split::new(changes, &self.inspection.files(), &clues)?;
            self.proved.kind = self.claim.kind.unwrap_or_else(|| split.kind());
            return Ok(Judgement::without_commands(
                &split,
                self.proved.kind,
                policy,
                &frame.folder,
            ));
        }
        let LiveRun { seen: verify, disturbed_by } = self.verify_until_settled()?;
        if let Some(path) = disturbed_by {
            return Ok(Judgement::of(unsettled(&path)));
        }
        if let Some(finding) = &self.claim.foregone {
            return Ok(Judgement::of(finding.clone()).beside(&verify));
        } else if self.inspection.changes.is_empty() {
            return Ok(Judgement::of_nothing().beside(&verify));
        }

        let (files, policy) = (self.inspection.files(), self.inspection.policy.clone());
        let commands = self.proved.commands.clone();
        let readings =
            commands.iter().map(|command| command.read(&files)).collect::<Result<Vec<_>>>()?;
        let clues = Clues { policy: &policy, readings: &readings, verify: verify.report() };
        let split = Split::new(&self.inspection.changes, &files, &clues)?;
        self.proved.kind = self.claim.kind.unwrap_or_else(|| split.kind());
        let snapshot = self.inspection.snapshot;
        let case = Case {
            kind: self.proved.kind,
            split: &split,
            policy: &policy,
            commands: &commands,
            readings: &readings,
            refactor_declared: self.claim.refactor_declared,
            control_waived: self.claim.control_waived,
            identity: Digest::of_json(&(self.inspection.frame.baseline, snapshot, &commands)),
        };
        let mut runs = Runs::default();
        runs.insert(Request::whole(Stage::Verify), verify);
        loop {
            let request = match proof::judge(case, &runs) {
                Ok(judgement) => return Ok(judgement),
                Err(request) => request,
            };
            let build = |recipe| self.inspection.tree.build(files, recipe);
            let seen = match request.stage {
                Stage::Verify => match self.run_live(&request)? {
                    LiveRun { disturbed_by: Some(path), .. } => {
                        return Ok(Judgement::of(unsettled(&path)));
                    }
                    LiveRun { seen, .. } => seen,
                },
                Stage::Sanity => self.run_in_scratch(&request, snapshot)?,
                Stage::Control => self.run_in_scratch(&request, build(&split.control)?)?,
                Stage::Original => self.run_in_scratch(&request, build(&split.original)?)?,
                Stage::Baseline => self.run_in_scratch(&request, build(&split.baseline)?)?,
                Stage::Gutted(index) => {
                    self.run_in_scratch(&request, build(&split.gutted[index])?)?
                }
            };
            if let Some(change) =
                self.inspection.tree.diff(snapshot, self.inspection.snapshot)?.first()
            {
                return Ok(Judgement::of(unsettled(&change.path)));
            }
            self.proved.shown.entry(request.stage).or_insert_with(|| seen.clone());
            runs.insert(request, seen);
        }
    }

    /// Refuses a change whose tests pass only with files that will not go along with it.
    fn check_left_out(&mut self) -> Result<()> {
        let (left_out, snapshot) = (&self.claim.left_out, self.inspection.snapshot);
        let is_refused = Outcome::of(&self.proved.judgement.findings) > Outcome::Hold;
        let Some(verify) = self.verify.clone() else { return Ok(()) };
        if left_out.is_empty() || is_refused {
            return Ok(());
        }
        let paths = Vec::from_iter(left_out.iter().map(|file| file.path.clone()));
        let mut edits = Vec::new();
        for path in &paths {
            edits.push((path.clone(), self.inspection.files().entry(Age::Old, path)?));
        }
        let handed_on = self.inspection.tree.edit(snapshot, edits)?;
        let sanity = Request::whole(Stage::Sanity);
        self.scratch()?.leave_out(left_out);
        let without = Observation::new(self.run_anew(&sanity, Some(handed_on))?);
        if without.agrees_with(&verify) {
            return Ok(());
        }
        // Some tests cannot pass in a scratch tree at all, and show nothing about these files.
        self.scratch = None;
        let with = self.run_in_scratch(&sanity, snapshot)?;
        let failing_anyway: BTreeSet<_> = with.failures().collect();
        if let Some(test) = without.failures().find(|test| !failing_anyway.contains(test)) {
            self.proved.judgement.findings.push(Finding::new(
                Code::FileLeftOut,
                test,
                format!(
                    "It fails without what was written to files that are ignored by git or lie in a submodule, and so are not handed on: {}.",
                    outputs::list(&paths)
                ),
                "Put what the change needs where git tracks it, or have the verify command build it.",
            ));
        }
        Ok(())
    }

    fn scratch(&mut self) -> Result<&mut Scratch<'a>> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => Scratch::new(self.inspection.tree, &self.inspection.scan, self.lock)?,
        };
        Ok(self.scratch.insert(scratch))
    }

    fn run_in_scratch(&mut self, request: &Request, snapshot: Digest) -> Result<Observation> {
        if let Some(seen) = self.recall(request, Some(snapshot))? {
            return Ok(seen);
        }
        let runs = self.run_anew(request, Some(snapshot))?;
        Ok(self.remember(request, Some(snapshot), runs))
    }

    /// Runs every command: in the live tree, or in the scratch tree set to `snapshot`.
    fn run_anew(&mut self, request: &Request, snapshot: Option<Digest>) -> Result<Vec<Run>> {
        let (gate, stage) = (self.gate, request.stage.to_string());
        let running = |command: &VerifyCommand, tests_done| {
            gate.report(Progress::Running {
                stage: stage.clone(),
                command: command.text.clone(),
                tests_done,
            });
        };
        if let Some(snapshot) = snapshot {
            self.scratch()?.set_to(snapshot)?;
        }
        let mut runs = Vec::new();
        for (index, command) in self.proved.commands.iter().enumerate() {
            let patience = self
                .verify
                .as_ref()
                .and_then(|verify| verify.runs().nth(index))
                .map(Patience::after);
            let job = Job {
                command,
                scratch: self.scratch.as_ref().filter(|_| snapshot.is_some()).zip(patience),
                skip: &request.skip,
                known: self.verify.as_ref().map_or(const { &Report::EMPTY }, Observation::report),
                timeout: self.inspection.policy.timeout(),
            };
            running(command, 0);
            let run = self.runner.run(&job, &mut |tests_done| running(command, tests_done))?;
            let run = run.redacted(&gate.shared.redactor);
            let summary = RunSummary::new(request.stage, &run, false);
            gate.report(Progress::Finished(summary.clone()));
            self.proved.summaries.push(summary);
            runs.push(run);
        }
        Ok(runs)
    }

    fn recall(
        &mut self,
        request: &Request,
        scratch: Option<Digest>,
    ) -> Result<Option<Observation>> {
        let Some((runs, is_from_store)) =
            self.proved.memory.recall(self.gate, self.key(request, scratch))?
        else {
            return Ok(None);
        };
        for run in runs.iter().filter(|_| is_from_store) {
            let summary = RunSummary::new(request.stage, run, true);
            self.gate.report(Progress::Finished(summary.clone()));
            self.proved.summaries.push(summary);
        }
        Ok(Some(Observation::new(runs)))
    }

    fn remember(
        &mut self,
        request: &Request,
        scratch: Option<Digest>,
        runs: Vec<Run>,
    ) -> Observation {
        let snapshot = scratch.unwrap_or(self.inspection.snapshot);
        self.proved.memory.add(self.key(request, scratch), request.stage, snapshot, runs.clone());
        Observation::new(runs)
    }

    /// The same for two runs exactly when one can stand in for the other.
    fn key(&self, request: &Request, scratch: Option<Digest>) -> Digest {
        let Inspection { tree, scan, snapshot, policy, .. } = &*self.inspection;
        let commands: Vec<_> =
            self.proved.commands.iter().map(|it| (&it.text, &it.folder)).collect();
        let place = (scratch.is_some(), scratch.unwrap_or(*snapshot), tree.surroundings(scan));
        Digest::of_json(&(
            env!("CARGO_PKG_VERSION"),
            place,
            commands,
            policy.timeout(),
            &request.skip,
            request.is_rerun,
        ))
    }
}
