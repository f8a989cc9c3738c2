//! Is each failure of the verify run new, old or a flake?

use cflow_core::{Code, Finding, Kind};

use super::{Judge, Tests};
use crate::proof::{Observation, Request, Stage};
use crate::report::{Status, TestId, without_volatile_words};

pub(super) const FIX_OR_ACCEPT: &str = "Fix it if it is part of the task. If not, the user can \
    accept it with `cflow-cli approve`, or list it under `known_failing` in `cflow.toml`.";
pub(super) const ACCEPTED: &str =
    "It fails, as it did at the baseline. A person has accepted that, until it passes again.";

impl<'a> Judge<'a> {
    /// Reports the tests and commands `red`, and returns whether all of them failed before.
    pub(super) fn sort_failures(&mut self, red: &Tests<'a>) -> Result<bool, Request> {
        let (commands, tests): (Tests, Tests) = red.iter().partition(|id| id.is_command());
        let mut new = Tests::new();
        if !tests.is_empty() {
            let request = self.narrowed(Stage::Baseline, tests.iter().copied());
            let Some(baseline) = self.observe(request)? else { return Ok(false) };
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
        self.flaky(flaky, "It failed, then passed on the same tree.");
        let with_cause = |test| (test, format!("It fails{}", self.verify.because(test)));
        let next = "Check that it fails for the reason that is to be fixed.";
        let red = red.into_iter().map(with_cause).collect();
        self.findings.add_by_cause(Code::NewTestFails, red, next);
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
        let fails_alike = |other: &Observation, test: &TestId| {
            other.is_bad(test)
                && without_volatile_words(other.cause(test))
                    == without_volatile_words(verify.cause(test))
        };
        let (same, different): (Tests, Tests) =
            tests.iter().partition(|it| fails_alike(baseline, it));
        let mut old = Vec::new();
        for test in same {
            old.push((
                test,
                format!("It fails, as it did at the baseline{}", verify.because(test)),
            ));
        }
        let mut doubtful = Vec::new();
        if !different.is_empty() {
            let sanity = self.seen(self.narrowed(Stage::Sanity, different.iter().copied()))?;
            for test in different {
                let (now, before) = (verify.because(test), baseline.because(test));
                // Word for word: a path that differs may be the very reason why it fails there.
                if sanity.is_bad(test) && sanity.cause(test) == verify.cause(test) {
                    old.push((
                        test,
                        format!("It fails{now} (At the baseline it failed in another way{before})"),
                    ));
                } else {
                    doubtful.push((test, format!(
                        "It fails{now} (In the scratch tree it fails for another reason, with the \
                         change too, so nothing shows that it failed before{before})"
                    )));
                }
            }
        }
        let is_elsewhere = |it: &mut (&TestId, _)| self.evidence.is_outside_command(it.0);
        let mut elsewhere: Vec<_> = old.extract_if(.., is_elsewhere).collect();
        elsewhere.extend(doubtful.extract_if(.., is_elsewhere));
        self.findings.add_as_one(Code::FailsElsewhere, elsewhere, "Nothing to do.", None);
        let is_accepted = |it: &mut (&TestId, _)| {
            self.evidence.spec.accepted_failures.contains(it.0) && fails_alike(baseline, it.0)
        };
        let accepted = old.extract_if(.., is_accepted).map(|(test, _)| (test, ACCEPTED.to_owned()));
        let accepted = accepted.collect();
        self.findings.add_by_cause(Code::Approved, accepted, "Nothing to do.");
        self.findings.add_by_cause(Code::AlreadyFailing, old, FIX_OR_ACCEPT);
        self.findings.add_by_cause(Code::FailsEitherWay, doubtful, FIX_OR_ACCEPT);
        Ok(())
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
        let message = format!(
            "It fails with the change and without it. An exit code cannot tell an old failure from \
             a new one{}",
            self.verify.because(command)
        );
        let finding = if self.evidence.is_outside_command(command) {
            Finding::new(Code::FailsElsewhere, command, message, "Nothing to do.")
        } else {
            Finding::new(Code::FailsEitherWay, command, message, FIX_OR_ACCEPT)
        };
        self.findings.add_with(run, finding);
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
                unmarked
                    .push((test, "It is marked as an expected failure, and passes.".to_owned()));
            } else {
                let verb =
                    if status == Some(Status::Unloadable) { "does not load" } else { "fails" };
                failed.push((test, format!("It {verb} with the change{}", verify.because(test))));
            }
        }
        self.flaky(flaky, "It failed, then passed on the same tree.");
        self.findings.add_by_cause(Code::TestFailed, unmarked, "Remove the mark.");
        self.findings.add_by_cause(Code::TestFailed, failed, "Fix the code, then verify again.");
        Ok(())
    }

    fn report_failed_command(&mut self, command: &TestId) {
        let Some(run) = self.verify.run_of(command.name()) else { return };
        let next = "Fix the code, then verify again.";
        let message = format!("It fails with the change{}", self.verify.because(command));
        let mut finding = Finding::new(Code::VerifyFailed, command, message, next);
        // A script may hold a linter or a compiler.
        if let Some(complaint) = run.complaints().first() {
            finding = self.placed(finding, run, complaint);
        }
        self.findings.add_with(run, finding);
    }

    pub(super) fn flaky(&mut self, tests: Vec<&TestId>, message: &str) {
        let next = "Make the test deterministic, or list it under `known_failing` in `cflow.toml`.";
        let tests = tests.into_iter().map(|test| (test, message.to_owned())).collect();
        self.findings.add_by_cause(Code::Flaky, tests, next);
    }
}
