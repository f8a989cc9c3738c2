//! The verify run: is it complete, and is each failure new, old or a flake?

use std::collections::BTreeSet;

use cflow_core::{Code, Severity};

use super::{Judge, Request, Stage};
use crate::report::{End, Status, TestId};

/// The shell's codes for a program that it could not find or start.
const NOT_STARTED: [End; 2] = [End::Exited(126), End::Exited(127)];

impl Judge<'_> {
    /// Returns whether further runs could add anything.
    pub(super) fn check_verify(&mut self) -> Result<bool, Request> {
        if self.observe(Request::whole(Stage::Verify))?.is_none() || !self.is_complete() {
            return Ok(false);
        }
        let verify = self.verify;
        if verify.report().tests.is_empty()
            && !verify.report().has_failure()
            && verify.passed().next().is_none()
        {
            // pytest gives "no tests" an exit code, which is no failure of the change.
            if let Some(run) = verify.runs().find(|run| !run.is_opaque()) {
                self.no_test_ran(&run.command, "It ran no test.".into());
                return Ok(true);
            }
        }
        let red = verify.results().filter(|(_, status)| *status > Status::Passed).map(|(id, _)| id);
        let (known, red): (BTreeSet<_>, BTreeSet<_>) =
            red.partition(|id| self.case.policy.is_known_failing(id));
        for test in known {
            self.find(
                Code::KnownFailing,
                test,
                "It fails, and the policy lists it.",
                "Nothing to do.",
            );
        }
        if red.is_empty() {
            self.ruling.verify_green = verify.passed().next().is_some();
            if let Some(run) = verify.runs().next().filter(|_| !self.ruling.verify_green) {
                self.no_test_ran(
                    &run.command,
                    "Every test was skipped or is listed as failing.".into(),
                );
            }
            return Ok(true);
        }
        self.sort_failures(&red)
    }

    fn no_test_ran(&mut self, command: &str, message: String) {
        let next =
            "Give a command that runs the tests of this change, and check that it works here.";
        self.find(Code::NoTestRan, command, message, next);
    }

    fn is_complete(&mut self) -> bool {
        let verify = self.verify;
        for run in verify.runs().filter(|run| run.is_opaque() && NOT_STARTED.contains(&run.end)) {
            self.no_test_ran(
                &run.command,
                format!("It could not be started: {}", run.likely_cause()),
            );
        }
        let unfinished = verify.results().filter(|(_, status)| *status == Status::Unfinished);
        let unfinished: Vec<_> = unfinished.map(|(id, _)| id).collect();
        // A test that failed before the runner died is likely the cause.
        let failed = verify.report().tests.iter().find(|(_, status)| **status == Status::Failed);
        if let Some(first) = unfinished.first() {
            let mut message =
                format!("The runner stopped before this had a result{}", verify.because(first));
            if unfinished.len() > 1 {
                message += &format!(" ({} more have none.)", unfinished.len() - 1);
            }
            if let Some((test, _)) = failed {
                message += &format!(" `{test}` had failed.");
            }
            let next = "Find what ends the process early: a call to exit, an abort or a crash.";
            self.find(Code::ReportCutShort, first, message, next);
        }
        !self.has(Severity::Inconclusive)
    }

    fn sort_failures(&mut self, red: &BTreeSet<&TestId>) -> Result<bool, Request> {
        // What a whole command does, a coverage threshold for one, shows only in a whole run.
        let is_whole = red.iter().any(|id| id.is_command());
        let request = self.narrowed(Stage::Baseline, |id| is_whole || red.contains(id));
        let Some(baseline) = self.observe(request)? else { return Ok(false) };
        let verify = self.verify;
        let (old, new): (BTreeSet<&TestId>, BTreeSet<_>) =
            red.iter().partition(|id| baseline.is_bad(id));
        for test in old {
            let message = format!("It fails, as it did at the baseline{}", verify.because(test));
            let next = "Fix it if it is part of the task. If not, the user can accept it with \
                        `cflow-cli approve`, or list it under `known_failing` in `cflow.toml`.";
            self.find(Code::AlreadyFailing, test, message, next);
        }
        if new.is_empty() {
            return Ok(true);
        }

        let mut rerun = self
            .runs
            .get(self.narrowed(Stage::Verify, |id| is_whole || new.contains(id)).again())?;
        let fails_in =
            |seen: &super::Observation, id| seen.status(id).is_some_and(|it| it > Status::Passed);
        if !new.iter().all(|id| fails_in(rerun, id)) {
            // It may fail only after the tests before it.
            rerun = self.runs.get(Request::whole(Stage::Verify).again())?;
        }
        for test in new {
            if !fails_in(rerun, test) {
                self.flaky(test, "It failed, then passed on the same tree.");
            } else if verify.status(test) == Some(Status::UnexpectedPass) {
                self.find(
                    Code::TestFailed,
                    test,
                    "It is marked as an expected failure, and passes.",
                    "Remove the mark.",
                );
            } else {
                let code = if test.is_command() { Code::VerifyFailed } else { Code::TestFailed };
                let verb = if verify.status(test) == Some(Status::Unloadable) {
                    "does not load"
                } else {
                    "fails"
                };
                let message = format!("It {verb} with the change{}", verify.because(test));
                self.find(code, test, message, "Fix the code, then verify again.");
            }
        }
        Ok(false)
    }

    pub(super) fn flaky(&mut self, test: &TestId, message: &str) {
        let next = "Make the test deterministic, or list it under `known_failing` in `cflow.toml`.";
        self.find(Code::Flaky, test, message, next);
    }
}
