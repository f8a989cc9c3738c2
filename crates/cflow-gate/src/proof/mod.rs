//! The proof: a pure function from run reports to findings.
//!
//! [`judge`] never runs anything. When it needs a run that it has not been given, it returns that
//! [`Request`]; the caller performs it, adds it to the [`Runs`] and asks again. So only the runs
//! that the answer depends on are ever made, and a ruling can be replayed from its reports.

mod old_tests;
mod runs;
mod verify;
mod witness;

use std::collections::BTreeSet;
use std::fmt;

use cflow_core::{Code, Digest, Finding, RepoPath, Severity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use runs::{Observation, Request, Runs, Stage};

use crate::card::Kind;
use crate::command::{Reading, Trust, VerifyCommand};
use crate::policy::{self, Policy};
use crate::report::{JUNIT, Run, Status, TestId};
use crate::split::{Split, is_source};

/// The gate's answer, best first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The evidence holds.
    Pass,
    /// Only a person can tell.
    Hold,
    /// The check could not be made.
    Inconclusive,
    /// The change is refused.
    Fail,
}

impl Outcome {
    /// The outcome that the worst of `findings` gives.
    pub fn of(findings: &[Finding]) -> Self {
        match findings.iter().map(|finding| finding.severity).max() {
            None | Some(Severity::Note) => Self::Pass,
            Some(Severity::Hold) => Self::Hold,
            Some(Severity::Inconclusive) => Self::Inconclusive,
            Some(_) => Self::Fail,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pass => "pass",
            Self::Hold => "hold",
            Self::Inconclusive => "inconclusive",
            Self::Fail => "fail",
        })
    }
}

/// How strongly a pass is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Proof {
    /// A named test fails without the change and passes with it.
    PerTest,
    /// The tests need the new code to load, and fail when it is gutted.
    NewCode,
    /// A command whose runner cflow cannot watch fails without the change and passes with it.
    ExitCode,
    /// Only tests changed, and they pass.
    TestsOnly,
    /// The old tests still pass. Nothing shows that anything new works.
    Preserved,
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PerTest => "per-test",
            Self::NewCode => "new-code",
            Self::ExitCode => "exit-code",
            Self::TestsOnly => "tests-only",
            Self::Preserved => "preserved",
        })
    }
}

/// What is known of a change before any scratch run.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// What the change is meant to be.
    pub kind: Kind,
    /// What it touches.
    pub split: &'a Split,
    /// The project's policy, from the baseline.
    pub policy: &'a Policy,
    /// The verify commands.
    pub commands: &'a [VerifyCommand],
    /// What each of them names, in the same order.
    pub readings: &'a [Reading],
    /// A person called the change a refactor.
    pub refactor_declared: bool,
    /// A person waived the control.
    pub control_waived: bool,
    /// Names the two snapshots and the commands. A hold is released for these alone.
    pub identity: Digest,
}

/// The ruling on a change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    /// Everything found. The outcome is that of the worst.
    pub findings: Vec<Finding>,
    /// How strong a pass would be, once nothing blocks it.
    pub proof: Option<Proof>,
    /// The tests that were seen to need the change.
    pub witnesses: Vec<TestId>,
    /// Whether the verify run was complete and free of failures that the policy does not list.
    pub verify_green: bool,
}

impl Judgement {
    /// The ruling on a tree that is the same as its baseline.
    pub fn of_nothing() -> Self {
        Self::of(Finding::new(
            Code::NothingChanged,
            "work tree",
            "Nothing differs from the baseline.",
            "Make the change first. Edits from before the dispatch are part of the baseline.",
        ))
    }

    /// The ruling on a change for which there is no command. Only docs outside every area of a
    /// policy need none.
    pub fn without_commands(split: &Split, kind: Kind, policy: &Policy, folder: &RepoPath) -> Self {
        let is_policy = |path: &RepoPath| path.file_name() == policy::FILE_NAME;
        let needs_none = |path| policy.leaves_out(path) && !is_policy(path);
        if (kind, split.kind()) == (Kind::Docs, Kind::Docs)
            && !split.docs.is_empty()
            && split.docs.iter().all(needs_none)
        {
            return Self { proof: Some(Proof::Preserved), verify_green: true, ..Self::default() };
        }
        let next = if split.docs.iter().any(is_policy) {
            "The policy is read from the baseline. Commit `cflow.toml` first, or give `--verify`."
        } else {
            "Give one: `verify.cmd` on the card, `--verify` for `check`, or `verify` in `cflow.toml`."
        };
        let message =
            "No verify command was given, and none could be told from the project's files.";
        Self::of(Finding::new(Code::NoVerifyCommand, folder, message, next))
    }

    /// Adds what a verify run showed, to a ruling that no proof could change.
    #[must_use]
    pub fn beside(mut self, verify: &Observation) -> Self {
        let failure = verify.results().find(|(_, status)| *status > Status::Passed);
        self.verify_green = failure.is_none() && verify.passed().next().is_some();
        self.findings.extend(match (verify.timed_out(), failure) {
            (Some(run), _) => Some(timed_out(Stage::Verify, run)),
            (None, Some((test, _))) => {
                let message = format!("It fails{}", verify.because(test));
                Some(Finding::new(Code::VerifyFailed, test, message, "Make it pass."))
            }
            (None, None) => None,
        });
        self
    }

    /// What this ruling saw pass that `now`, a later run of its commands, shows to fail.
    pub fn broken_in(&self, now: &Observation, policy: &Policy) -> Option<Finding> {
        let was_good = |test: &TestId| {
            self.witnesses.contains(test) || (self.verify_green && !policy.is_known_failing(test))
        };
        let (test, _) = now.results().find(|(test, status)| status.is_bad() && was_good(test))?;
        let message = format!("It fails{}", now.because(test));
        Some(Finding::new(Code::TestFailed, test, message, "Make it pass."))
    }

    /// Why `now`, a later ruling from the same baseline, has no witness where this one had.
    pub fn unproved_in(&self, now: &Self) -> Option<Finding> {
        let is_lost = |it: &&Finding| matches!(it.code, Code::NoWitness | Code::NothingChanged);
        now.findings.iter().find(is_lost).filter(|_| !self.witnesses.is_empty()).cloned()
    }

    /// A ruling that rests on one finding.
    pub fn of(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }
}

/// Rules on `case`, or names the next run that the ruling needs.
pub fn judge(case: Case, runs: &Runs) -> Result<Judgement, Request> {
    let verify = runs.get(Request::whole(Stage::Verify))?;
    let mut judge = Judge { case, runs, verify, ruling: Judgement::default() };
    judge.check_kind();
    if judge.check_verify()? {
        judge.check_old_tests()?;
        judge.check_claim()?;
    }
    judge.check_policy();
    Ok(judge.ruling)
}

struct Judge<'a> {
    case: Case<'a>,
    runs: &'a Runs,
    verify: &'a Observation,
    ruling: Judgement,
}

impl<'a> Judge<'a> {
    fn find(
        &mut self,
        code: Code,
        subject: impl fmt::Display,
        message: impl Into<String>,
        next: &str,
    ) {
        let mut finding = Finding::new(code, subject, message, next);
        if finding.severity == Severity::Hold {
            finding = finding.releasable(self.case.identity);
        }
        if !self.ruling.findings.contains(&finding) {
            self.ruling.findings.push(finding);
        }
    }

    fn has(&self, severity: Severity) -> bool {
        self.ruling.findings.iter().any(|finding| finding.severity == severity)
    }

    /// The run that `request` names. `None`, with a finding, if it shows nothing that can be used.
    fn observe(&mut self, request: Request) -> Result<Option<&'a Observation>, Request> {
        let stage = request.stage;
        let seen = self.runs.get(request)?;
        if let Some(run) = seen.timed_out() {
            self.ruling.findings.push(timed_out(stage, run));
            return Ok(None);
        }
        if let Some(run) =
            seen.runs().find(|run| !run.is_opaque() && self.verify.is_opaque(&run.command))
        {
            let message = format!("The {stage} run shows a test runner, and the verify run none.");
            self.find(
                Code::RunnerChanged,
                &run.command,
                message,
                "Let the command run the tests, as it did.",
            );
        }
        Ok(Some(seen))
    }

    /// A run of `stage` that may leave out every test of the verify run but those `wanted` picks.
    fn narrowed(&self, stage: Stage, wanted: impl Fn(&TestId) -> bool) -> Request {
        let tests = &self.verify.report().tests;
        // A subtest cannot run without its parent, nor a parent be judged without its subtests.
        let family = |id: &TestId| {
            let line = std::iter::successors(Some(id.clone()), TestId::parent);
            line.filter(|it| tests.contains_key(it)).last()
        };
        let kept: BTreeSet<_> = tests.keys().filter(|id| wanted(id)).map(family).collect();
        let skip = tests.keys().filter(|id| !kept.contains(&family(id))).cloned().collect();
        Request { skip, ..Request::whole(stage) }
    }

    fn check_kind(&mut self) {
        let Split { code, tests, docs, .. } = self.case.split;
        let (kind, actual) = (self.case.kind, self.case.split.kind());
        let strays: Vec<_> = match kind {
            Kind::Docs => code.iter().chain(tests).collect(),
            Kind::Tests if code.is_empty() && tests.is_empty() => docs.iter().collect(),
            Kind::Tests => code.iter().collect(),
            // A style sheet needs no proof, but a card may still offer one for it.
            Kind::Change | Kind::Refactor if actual == Kind::Tests && docs.is_empty() => {
                tests.iter().collect()
            }
            Kind::Change | Kind::Refactor => Vec::new(),
        };
        for path in strays {
            let message = match actual {
                Kind::Change if code.contains(path) => {
                    format!("This is code, and the declared kind is `{kind}`.")
                }
                _ => format!("The change is of the kind `{actual}`, and is declared as `{kind}`."),
            };
            let next = "Make the kind of change that was declared, or declare another: with \
                        `--kind`, or in a new card, which the user must approve.";
            self.find(Code::WrongKind, path, message, next);
        }
    }

    /// Checks what the kind claims, and says how strongly it is shown.
    fn check_claim(&mut self) -> Result<(), Request> {
        if self.verify.passed().next().is_none() && self.case.kind != Kind::Change {
            return Ok(());
        }
        self.ruling.proof = Some(match self.case.kind {
            Kind::Change if !self.case.control_waived => return self.find_witness(),
            Kind::Change => {
                let message =
                    "A person granted a bypass, so nothing shows that a test needs the change.";
                self.find(Code::ControlWaived, "control", message, "Review the change by hand.");
                Proof::Preserved
            }
            Kind::Refactor if !self.case.refactor_declared && !self.case.policy.allow_refactor => {
                let message =
                    "The old tests pass, but only a person can tell that behaviour is the same.";
                self.find(Code::Refactor, "change", message, ASK_A_PERSON);
                Proof::Preserved
            }
            Kind::Docs | Kind::Refactor => Proof::Preserved,
            Kind::Tests => Proof::TestsOnly,
        });
        self.check_source(self.verify.passed());
        Ok(())
    }

    /// Holds the change unless one of `evidence` comes from a command that is believed.
    fn check_source<'t>(&mut self, evidence: impl IntoIterator<Item = &'t TestId>) {
        let mut doubted = None;
        for test in evidence {
            for (run, reading) in self.verify.runs().zip(self.case.readings) {
                let needed = match run.report.runners.first().map(String::as_str) {
                    _ if !run.shows(test) => continue,
                    None => Trust::ExitCode,
                    Some(JUNIT) => Trust::Report,
                    Some(_) => Trust::None,
                };
                if reading.trust >= needed {
                    return;
                }
                doubted = Some(&run.command);
            }
        }
        if let Some(command) = doubted {
            let message = "cflow cannot watch this command's runner, and it is not an unchanged \
                           script of the baseline.";
            let next = "Verify with the project's test runner, or ask the user to run `cflow-cli approve`.";
            self.find(Code::UnknownRunner, command, message, next);
        }
    }

    fn check_policy(&mut self) {
        let Split { code, tests, docs, .. } = self.case.split;
        for path in
            code.iter().chain(tests).chain(docs).filter(|it| it.file_name() == policy::FILE_NAME)
        {
            let message = "The policy changed. This change is still judged by the old one.";
            self.find(Code::PolicyChanged, path, message, ASK_A_PERSON);
        }
        let Case { commands, policy, .. } = self.case;
        let from_areas = policy.commands(&code.iter().chain(tests).chain(docs).collect::<Vec<_>>());
        for path in code.iter().filter(|path| is_source(path)) {
            if policy.leaves_out(path) && commands.iter().all(|it| from_areas.contains(it)) {
                self.find(
                    Code::NoArea,
                    path,
                    "It is in no area of the policy, so no command was run for it.",
                    ASK_A_PERSON,
                );
            } else if !commands.iter().any(|command| path.is_within(&command.folder)) {
                let message = "It lies outside the folder in which the tests ran, and may not have been tested.";
                self.find(Code::OutsideFolder, path, message, "Check from a folder that holds it.");
            }
        }
    }
}

fn timed_out(stage: Stage, run: &Run) -> Finding {
    let next = "Look for a test that hangs, or raise `timeout` in `cflow.toml`.";
    Finding::new(
        Code::TimedOut,
        &run.command,
        format!("The {stage} run passed its time limit."),
        next,
    )
}

const ASK_A_PERSON: &str = "Ask the user to review it with `cflow-cli approve`.";
