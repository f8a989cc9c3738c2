//! The rules of the proof. Each file asks one question of the evidence.

mod claim;
mod concern;
mod demands;
mod exit_codes;
mod failures;
mod findings;
mod gaming;
mod hidden;
mod ignored_files;
mod lints;
mod map;
mod old_tests;
mod settings;
mod verify;
mod whole_verify;
mod witness;

use std::collections::BTreeSet;

use cflow_core::{Code, Finding, Kind, RepoPath};

use self::findings::Findings;
use self::map::Map;
use self::whole_verify::WholeVerify;
use super::{Evidence, Judgement, Observation, Proof, Request, Selection, Stage, unsettled};
use crate::edit::EditRole;
use crate::policy::{self, Policy};
use crate::report::{Run, TestId};
use crate::review::ReadingList;
use crate::split::Split;

const ASK_A_PERSON: &str = "A person has to review it, with `cflow-cli approve`.";

const NOTHING_TO_DO: &str = "Nothing to do.";

const MAX_EDITS: usize = 200;

type Tests<'a> = BTreeSet<&'a TestId>;

pub(super) fn judge(evidence: &Evidence) -> Result<Judgement, Request> {
    let mut judgement = judge_runs(evidence)?;
    let Evidence { split, spec, .. } = evidence;
    let mut edits = std::mem::take(&mut judgement.edits);
    if edits.is_empty() {
        edits = Map::default().edits(&split.plans);
    }
    edits.extend(split.edits.iter().filter(|edit| edit.role != EditRole::Behaviour).cloned());
    edits.sort_by_key(|edit| edit.role);
    let to_read = ReadingList::of(&edits, split, &spec.policy);
    edits.truncate(MAX_EDITS);
    Ok(Judgement { edits, to_read, ..judgement })
}

fn judge_runs(evidence: &Evidence) -> Result<Judgement, Request> {
    if evidence.parts.is_empty() {
        return Ok(without_checks(evidence));
    }
    if let Some(path) = &evidence.disturbed_by {
        return Ok(Judgement::of(unsettled(path)));
    }
    let first = evidence.seen(Request::whole(Stage::Verify))?;
    if let Some(refusal) = &evidence.spec.refusal {
        return Ok(with_verify_result(Judgement::of(refusal.clone()), first));
    }
    if evidence.changes.is_empty() {
        return Ok(with_verify_result(Judgement::of_nothing(), first));
    }
    let WholeVerify { seen, excused } = WholeVerify::of(evidence, first)?;
    let judge = Judge {
        evidence,
        kind: evidence.kind(),
        split: &evidence.split,
        policy: &evidence.spec.policy,
        verify: &seen,
        excused,
        removes_or_renames: false,
        findings: Findings::new(evidence),
        proof: None,
        witnesses: Tests::new(),
        verify_green: false,
    };
    judge.rule()
}

struct Judge<'a> {
    evidence: &'a Evidence,
    kind: Kind,
    split: &'a Split,
    policy: &'a Policy,
    verify: &'a Observation,
    /// Tests that are known to fail, and that would keep the rest of their command from running.
    excused: BTreeSet<TestId>,
    /// Whether old tests fail just because what they test is gone, or has another name.
    removes_or_renames: bool,
    findings: Findings<'a>,
    proof: Option<Proof>,
    witnesses: Tests<'a>,
    verify_green: bool,
}

impl<'a> Judge<'a> {
    fn rule(mut self) -> Result<Judgement, Request> {
        self.check_kind();
        self.check_floors();
        self.check_suspicions();
        let mut edits = Vec::new();
        if self.check_verify()? {
            self.check_old_tests()?;
            self.check_lint_settings()?;
            self.check_claim()?;
            self.check_suppressions()?;
            self.check_ignored_files()?;
            self.check_hidden_tests()?;
            let map = self.draw_map()?;
            edits = map.edits(&self.split.plans);
            self.check_witness(&map);
            self.check_demands(&map, &edits);
            self.note_exit_codes();
        }
        self.check_policy();
        self.note_failed_install();
        self.note_failed_backstop();
        Ok(Judgement {
            proof: self.proof,
            witnesses: self.witnesses.into_iter().cloned().collect(),
            verify_green: self.verify_green,
            edits,
            ..self.findings.into_judgement()
        })
    }

    /// What `request` showed, or the request if it has not been run.
    fn seen(&self, request: Request) -> Result<&'a Observation, Request> {
        self.evidence.seen(request)
    }

    /// The same, but `None`, with a finding, if the run shows nothing that can be used.
    fn observe(&mut self, request: Request) -> Result<Option<&'a Observation>, Request> {
        let stage = request.stage;
        let seen = self.seen(request)?;
        if let Some(run) = seen.timed_out() {
            self.findings.add(timed_out(stage, run));
            return Ok(None);
        }
        for run in seen.runs().filter(|run| !run.is_opaque()) {
            // A command that failed may just not have got as far as its tests.
            if let Some(verify) = self.verify.run_of(&run.check)
                && verify.is_opaque()
                && verify.succeeded()
            {
                let message =
                    format!("The {stage} run shows a test runner, and the verify run none.");
                let next = "Let the command run the tests, as it did.";
                let finding = Finding::new(Code::RunnerChanged, &run.check, message, next)
                    .with_variant("runner-gone")
                    .with_field("stage", stage.to_string());
                self.findings.add_with(verify, finding);
            }
        }
        Ok(Some(seen))
    }

    /// A run of `stage` with all the tests.
    fn whole(&self, stage: Stage) -> Request {
        if self.excused.is_empty() {
            return Request::whole(stage);
        }
        let checks = self.verify.runs().filter_map(|run| self.verify.id_of(&run.check));
        let all = self.verify.report().all().map(|(id, _)| id).chain(checks);
        let wanted = all.filter(|id| !self.excused.contains(id)).cloned().collect();
        Request::of(stage, Selection::Tests(wanted))
    }

    /// A run of `stage` that may leave out every test of the verify run but those `wanted`.
    fn narrowed<'t>(&self, stage: Stage, wanted: impl IntoIterator<Item = &'t TestId>) -> Request {
        let known = self.verify.report();
        let mut kept = BTreeSet::new();
        for id in wanted {
            // What a whole command does, a coverage threshold for one, shows only in a whole run.
            if id.is_command() {
                return self.whole(stage);
            }
            if known.suites.contains_key(id) {
                kept.insert(id.clone());
            } else if known.tests.contains_key(id) {
                // A subtest cannot run without its parent, nor a parent be judged without its subtests.
                let line = std::iter::successors(Some(id.clone()), TestId::parent);
                let eldest = line.filter(|it| known.tests.contains_key(it)).last();
                if let Some(eldest) = eldest.filter(|eldest| !kept.contains(eldest)) {
                    kept.extend(known.subtests_of(&eldest).cloned());
                    kept.insert(eldest);
                }
            }
        }
        if kept.len() == known.tests.len() + known.suites.len() {
            return Request::whole(stage);
        }
        Request::of(stage, Selection::Tests(kept))
    }

    /// The tests and suites of the verify run that `is_wanted` picks.
    fn tests_where(&self, is_wanted: impl Fn(&TestId) -> bool) -> Tests<'a> {
        self.verify.report().all().map(|(id, _)| id).filter(|id| is_wanted(id)).collect()
    }

    fn note_failed_backstop(&mut self) {
        if let Some(run) = &self.evidence.failed_backstop {
            let message = "It could not be started, so only the card's command was run";
            let next = "A person can name the project's tests as `verify` in `cflow.toml`.";
            let note = Finding::new(Code::OwnTestsSkipped, &run.check, message, next);
            self.findings.add(note.with_variant("own-tests-skipped").quoting(run.likely_cause()));
        }
    }

    fn note_failed_install(&mut self) {
        if let Some(run) = &self.evidence.failed_install {
            let message = "It fails with the old manifests or locks, so the old code ran with the \
                           work tree's dependencies.";
            let next = "Nothing to do, unless the change is meant to be shown by a dependency.";
            let note = Finding::new(Code::SetupSkipped, &run.check, message, next);
            self.findings.add_with(run, note.with_variant("old-install-fails"));
        }
    }
}

/// The ruling on a change for which there is no command. Only docs need none, if they are outside
/// every area of a policy or every package.
fn without_checks(evidence: &Evidence) -> Judgement {
    let Evidence { spec, split, .. } = evidence;
    let is_policy = |path: &RepoPath| path.file_name() == policy::FILE_NAME;
    let needs_none = |path| {
        let is_about_gate = is_policy(path) || split.gate_wiring.contains(path);
        (spec.policy.leaves_out(path) || spec.has_packages) && !is_about_gate
    };
    let is_docs = matches!(evidence.kind(), Kind::Docs | Kind::Chore) && split.kind() == Kind::Docs;
    if is_docs && !split.docs.is_empty() && split.docs.iter().all(needs_none) {
        return Judgement {
            proof: Some(Proof::Preserved),
            verify_green: true,
            ..Judgement::default()
        };
    }
    let next = if split.docs.iter().any(is_policy) {
        "The policy is read from the baseline. Commit `cflow.toml` first, or give `--verify`."
    } else {
        "Give one: `verify.cmd` on the card, `--verify` for `check`, or `verify` in `cflow.toml`."
    };
    let message = "No verify command was given, and none could be told from the project's files.";
    let finding = Finding::new(Code::NoVerifyCommand, &spec.folder, message, next);
    Judgement::of(finding.with_variant("no-test-command"))
}

/// Adds what the verify run showed to a ruling that no run could change.
fn with_verify_result(mut judgement: Judgement, verify: &Observation) -> Judgement {
    let red_test = verify.results().find(|(_, status)| status.is_red()).map(|(id, _)| id);
    let failure = red_test.or_else(|| verify.id_of(&verify.failed_lints().next()?.check));
    judgement.verify_green = failure.is_none() && verify.passed().next().is_some();
    if let Some(run) = verify.timed_out() {
        judgement.findings.push(timed_out(Stage::Verify, run));
    } else if let Some(test) = failure {
        let finding = Finding::new(Code::VerifyFailed, test, "It fails", "Make it pass.");
        judgement.findings.push(finding.with_variant("fails").quoting(&verify.said(test)));
    }
    judgement
}

fn timed_out(stage: Stage, run: &Run) -> Finding {
    let message = format!("The {stage} run passed its time limit.");
    let next = "Look for a test that hangs, or raise `timeout` in `cflow.toml`.";
    let mut finding = Finding::new(Code::TimedOut, &run.check, message, next)
        .with_variant("run-timed-out")
        .with_field("stage", stage.to_string());
    finding.output = run.excerpt();
    finding
}
