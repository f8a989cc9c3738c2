//! Is each failure of the verify run new, old or a flake?

use std::fmt::Display;

use cflow_core::{Code, Finding, Kind};

use super::findings::OfTest;
use super::{Judge, NOTHING_TO_DO, Tests};
use crate::proof::{Observation, Request, Stage};
use crate::report::{Status, TestId, without_volatile_words};

pub(super) const FIX_OR_ACCEPT: &str = "Fix it if it is part of the task. If not, a person can \
    accept it with `cflow-cli approve`, or list it under `known_failing` in `cflow.toml`.";
const FIX_THE_CODE: &str = "Fix the code, then verify again.";

impl<'a> Judge<'a> {
    /// Reports the tests and commands `red`, and returns whether all of them failed before.
    pub(super) fn sort_failures(&mut self, red: &Tests<'a>) -> Result<bool, Request> {
        let (commands, tests): (Tests, Tests) = red.iter().partition(|id| id.is_command());
        let mut new = Tests::new();
        if !tests.is_empty() {
            let Some(baseline) = self.run_baseline(&tests)? else { return Ok(false) };
            let (old, others): (Tests, Tests) = tests.iter().partition(|id| baseline.is_bad(id));
            self.report_old_tests(&old, baseline)?;
            let (asked_for, others): (Tests, Tests) =
                others.iter().partition(|id| self.is_asked_to_fail(id, baseline));
            self.report_asked_failures(&asked_for)?;
            new.extend(others);
        }
        if !commands.is_empty() {
            let Some(baseline) = self.observe(self.whole(Stage::Baseline))? else {
                return Ok(false);
            };
            for command in commands {
                if baseline.is_bad(command) {
                    self.report_old_command(command, baseline);
                } else {
                    new.insert(command);
                }
            }
        }
        if new.is_empty() {
            return Ok(!self.findings.has(Code::NoTestRan));
        }
        self.report_new_failures(&new)?;
        Ok(false)
    }

    /// How `tests`, which fail now, fare on the old code.
    fn run_baseline(&mut self, tests: &Tests<'a>) -> Result<Option<&'a Observation>, Request> {
        let request = self.narrowed(Stage::Baseline, tests.iter().copied());
        let Some(baseline) = self.observe(request)? else { return Ok(None) };
        if tests.iter().any(|test| baseline.is_bad(test) && !self.fails_alike(baseline, test)) {
            // It may have failed only for want of the tests that were left out.
            return self.observe(self.whole(Stage::Baseline));
        }
        Ok(Some(baseline))
    }

    /// Whether `test` fails in `other` as it does in the verify run.
    fn fails_alike(&self, other: &Observation, test: &TestId) -> bool {
        other.is_bad(test)
            && without_volatile_words(other.cause(test))
                == without_volatile_words(self.verify.cause(test))
    }

    /// Whether `test` is new, in a change that is meant to bring a failing test. A file that does
    /// not load counts only if it takes no other test with it.
    fn is_asked_to_fail(&self, test: &TestId, baseline: &Observation) -> bool {
        let fails_alone = match self.verify.status(test) {
            Some(Status::Failed) => true,
            Some(Status::Unloadable) => {
                self.split.tests.iter().any(|path| path.to_string().ends_with(test.suite()))
                    && baseline.report().tests_of(test).next().is_none()
                    && self.verify.passed().next().is_some()
            }
            _ => false,
        };
        self.kind == Kind::Repro && fails_alone && baseline.status(test).is_none()
    }

    fn report_asked_failures(&mut self, tests: &Tests<'a>) -> Result<(), Request> {
        if tests.is_empty() {
            return Ok(());
        }
        let rerun = self.seen(self.narrowed(Stage::Verify, tests.iter().copied()).again())?;
        let (red, flaky): (Vec<_>, _) = tests.iter().copied().partition(|id| rerun.is_red(id));
        self.flaky(flaky, Stage::Verify);
        let next = "Check that it fails for the reason that is to be fixed.";
        let as_asked = |test| {
            let finding = Finding::new(Code::NewTestFails, test, "It fails", next);
            (test, finding.with_variant("fails-as-asked").quoting(&self.verify.said(test)))
        };
        self.findings.add_by_cause(red.into_iter().map(as_asked).collect());
        Ok(())
    }

    /// The baseline ran in the scratch tree, where a test may fail that passed in the live one. So
    /// a failure is old only if it reads the same, or if the scratch tree can be believed of it.
    fn report_old_tests(
        &mut self,
        tests: &Tests<'a>,
        baseline: &Observation,
    ) -> Result<(), Request> {
        let verify = self.verify;
        let (same, different): (Tests, Tests) =
            tests.iter().partition(|it| self.fails_alike(baseline, it));
        let mut accepted = Vec::new();
        let mut old = Vec::new();
        for test in same {
            let is_accepted = self.evidence.spec.accepted_failures.contains(test);
            if is_accepted && !self.evidence.is_outside_command(test) {
                accepted.push((test, accepted_failure(test)));
            } else {
                let message = "It fails, as it did at the baseline";
                let finding = self.old_failure(Code::AlreadyFailing, test, message);
                old.push((test, finding.with_variant("failed-before").quoting(&verify.said(test))));
            }
        }
        let mut doubtful = Vec::new();
        if !different.is_empty() {
            let sanity = self.seen(self.narrowed(Stage::Sanity, different.iter().copied()))?;
            for test in different {
                // Word for word: a path that differs may be the very reason why it fails there.
                if sanity.is_bad(test) && sanity.cause(test) == verify.cause(test) {
                    let aside = "At the baseline it failed in another way";
                    let finding = self.failed_twice(Code::AlreadyFailing, test, aside, baseline);
                    old.push((test, finding.with_variant("failed-otherwise")));
                } else {
                    let aside = "In the scratch tree it fails for another reason, with the change \
                                 too, so nothing shows that it failed before";
                    let finding = self.failed_twice(Code::FailsEitherWay, test, aside, baseline);
                    doubtful.push((test, finding.with_variant("fails-otherwise-in-copy")));
                }
            }
        }
        let is_elsewhere = |it: &mut OfTest| it.1.code == Code::FailsElsewhere;
        let mut elsewhere: Vec<_> = old.extract_if(.., is_elsewhere).collect();
        elsewhere.extend(doubtful.extract_if(.., is_elsewhere));
        self.findings.add_as_one(elsewhere, None);
        for tests in [accepted, old, doubtful] {
            self.findings.add_by_cause(tests);
        }
        Ok(())
    }

    /// A finding with `code`, or only a note if the agent's command does not take in `test`.
    fn old_failure(&self, code: Code, test: &TestId, message: &str) -> Finding {
        if self.evidence.is_outside_command(test) {
            Finding::new(Code::FailsElsewhere, test, message, NOTHING_TO_DO)
        } else {
            Finding::new(code, test, message, FIX_OR_ACCEPT)
        }
    }

    /// Quotes how `test` fails now, and after `aside` how it failed at the `baseline`.
    fn failed_twice(
        &self,
        code: Code,
        test: &TestId,
        aside: &str,
        baseline: &Observation,
    ) -> Finding {
        let before = baseline.said(test);
        let mut finding = self.old_failure(code, test, "It fails").quoting(&self.verify.said(test));
        finding.message += &match &*before {
            "" => format!(" ({aside}.)"),
            before => format!(" ({aside}: {before})"),
        };
        finding.with_field("saidBefore", before)
    }

    fn report_old_command(&mut self, command: &TestId, baseline: &Observation) {
        let Some(run) = self.verify.run_of(command.name()) else { return };
        let was_missing =
            baseline.run_of(&run.check).is_some_and(|it| it.missing_program().is_some());
        if let Some(cause) = run.missing_program()
            && run.is_opaque()
            && was_missing
        {
            self.not_started(run, cause);
            return;
        }
        let message = "It fails with the change and without it. An exit code cannot tell an old \
                       failure from a new one";
        let finding = self.old_failure(Code::FailsEitherWay, command, message);
        let said = self.verify.said(command);
        self.findings.add_with(run, finding.with_variant("exits-either-way").quoting(&said));
    }

    fn report_new_failures(&mut self, new: &Tests<'a>) -> Result<(), Request> {
        let verify = self.verify;
        let mut rerun = self.seen(self.narrowed(Stage::Verify, new.iter().copied()).again())?;
        if !new.iter().all(|id| rerun.is_red(id)) {
            // It may fail only after the tests before it.
            rerun = self.seen(self.whole(Stage::Verify).again())?;
        }
        let mut flaky = Vec::new();
        let mut unmarked = Vec::new();
        let mut failed = Vec::new();
        for &test in new {
            let status = verify.status(test);
            if !rerun.is_red(test) {
                flaky.push(test);
            } else if test.is_command() {
                self.report_failed_command(test);
            } else if status == Some(Status::UnexpectedPass) {
                let message = "It is marked as an expected failure, and passes.";
                let finding = Finding::new(Code::TestFailed, test, message, "Remove the mark.");
                unmarked.push((test, finding.with_variant("passes-unexpectedly")));
            } else {
                let failure = |message| Finding::new(Code::TestFailed, test, message, FIX_THE_CODE);
                let finding = if status == Some(Status::Unloadable) {
                    failure("It does not load with the change").with_variant("does-not-load")
                } else {
                    failure("It fails with the change").with_variant("fails-with-change")
                };
                failed.push((test, finding.quoting(&verify.said(test))));
            }
        }
        self.flaky(flaky, Stage::Verify);
        self.findings.add_by_cause(unmarked);
        self.findings.add_by_cause(failed);
        Ok(())
    }

    fn report_failed_command(&mut self, command: &TestId) {
        let Some(run) = self.verify.run_of(command.name()) else { return };
        let mut finding =
            Finding::new(Code::VerifyFailed, command, "It fails with the change", FIX_THE_CODE)
                .with_variant("fails-with-change")
                .quoting(&self.verify.said(command));
        // A script may hold a linter or a compiler.
        if let Some(complaint) = run.complaints().first() {
            finding = self.placed(finding, run, complaint);
        }
        self.findings.add_with(run, finding);
    }

    /// Reports `tests`, which failed in one run of `stage` and passed in the next.
    pub(super) fn flaky<'t>(&mut self, tests: impl IntoIterator<Item = &'t TestId>, stage: Stage) {
        let message = match stage {
            Stage::Control => "It failed on the old code, then passed on the same tree.",
            Stage::Original => "Its old form failed on the new code, then passed.",
            _ => "It failed, then passed on the same tree.",
        };
        let next = "Make the test deterministic, or list it under `known_failing` in `cflow.toml`.";
        let flaky = |test| {
            let finding = Finding::new(Code::Flaky, test, message, next);
            (test, finding.with_variant("flaky").with_field("stage", stage.to_string()))
        };
        self.findings.add_by_cause(tests.into_iter().map(flaky).collect());
    }
}

/// The note on an old failure, of a test or a lint, that a person has accepted.
pub(super) fn accepted_failure(subject: impl Display) -> Finding {
    let message =
        "It fails, as it did at the baseline. A person has accepted that, until it passes again.";
    Finding::new(Code::Approved, subject, message, NOTHING_TO_DO).with_variant("failure-accepted")
}
