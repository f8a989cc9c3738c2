//! The tests of the baseline: does each still run, and would it still pass as it was written?

use std::collections::BTreeSet;

use cflow_core::Code;

use super::{Judge, Observation, Request, Stage};
use crate::card::Kind;
use crate::change::Content;
use crate::report::{Status, TestId};

const RESTORE_OR_ASK: &str = "Keep the test as it was and make it pass. If its expectation really \
                              changed, ask the user to run `cflow-cli approve`.";

impl<'a> Judge<'a> {
    pub(super) fn check_old_tests(&mut self) -> Result<(), Request> {
        let (verify, split) = (self.verify, self.case.split);
        if self.case.kind == Kind::Docs {
            return Ok(());
        }
        let original = if split.focus.only_adds() { Some(verify) } else { self.run_original()? };
        let Some(original) = original else { return Ok(()) };

        let broken = self.broken_in(original);
        let is_in_question = |id: &TestId| {
            let is_fine =
                verify.is_good(id) && (split.focus.is_settled(id) || original.is_good(id));
            !is_fine && !verify.is_bad(id)
        };
        let request = match self.case.kind {
            // With the same tests on both sides the control is the baseline, and is run anyway.
            Kind::Change if split.tests.is_empty() && !self.case.control_waived => {
                Request::whole(Stage::Control)
            }
            _ => self.narrowed(Stage::Baseline, is_in_question),
        };
        let Some(baseline) = self.observe(request.clone())? else { return Ok(()) };
        self.report_broken(&broken, original, baseline)?;

        let ran_before =
            baseline.report().tests.iter().filter(|(_, status)| **status != Status::Skipped);
        for (test, _) in ran_before.filter(|(id, _)| !original.is_bad(id)) {
            if verify.status(test).is_some_and(|it| it != Status::Skipped)
                || self.has_moved(test, baseline)
            {
                continue;
            }
            let fate = if verify.status(test).is_some() { "is now skipped" } else { "is now gone" };
            if original.is_good(test) {
                let message = format!("It {fate}. As it was written, it passes on the new code.");
                self.find(Code::TestRemoved, test, message, "Nothing to do, if that was meant.");
            } else if self.has_steady_name(test, &request)? {
                self.find(
                    Code::TestVanished,
                    test,
                    format!("It ran at the baseline and {fate}."),
                    RESTORE_OR_ASK,
                );
            }
        }
        Ok(())
    }

    fn run_original(&mut self) -> Result<Option<&'a Observation>, Request> {
        let (verify, focus) = (self.verify, &self.case.split.focus);
        let request =
            self.narrowed(Stage::Original, |id| !focus.is_settled(id) || !verify.is_good(id));
        let Some(original) = self.observe(request)? else { return Ok(None) };
        if self.broken_in(original).iter().any(|id| original.status(id) == Some(Status::Failed)) {
            // It may have failed only for want of the tests that were left out.
            return self.observe(Request::whole(Stage::Original));
        }
        Ok(Some(original))
    }

    /// What is bad in the original run, and not already accounted for by the verify run.
    fn broken_in(&self, original: &'a Observation) -> BTreeSet<&'a TestId> {
        let (verify, split) = (self.verify, self.case.split);
        let is_stand_in = |id: &TestId| {
            let mut stand_ins =
                split.baseline.edits.iter().filter(|(_, it)| matches!(it, Content::Written(..)));
            stand_ins.any(|(path, _)| path.to_string() == id.suite())
        };
        let bad = original.results().filter(|(_, status)| status.is_bad()).map(|(id, _)| id);
        bad.filter(|id| {
            !verify.is_bad(id) && !self.case.policy.is_known_failing(id) && !is_stand_in(id)
        })
        .filter(|id| {
            !(verify.report().tests.get(id) == Some(&Status::Passed) && split.focus.is_settled(id))
        })
        .collect()
    }

    fn report_broken(
        &mut self,
        broken: &BTreeSet<&TestId>,
        original: &Observation,
        baseline: &Observation,
    ) -> Result<(), Request> {
        for &test in broken {
            if test.is_command() && !self.command_counts(test, original, baseline) {
                continue;
            }
            if original.status(test) == Some(Status::Failed) {
                let rerun = self.narrowed(Stage::Original, |id| broken.contains(id)).again();
                if self.runs.get(rerun)?.is_good(test)
                    && self.runs.get(Request::whole(Stage::Original).again())?.is_good(test)
                {
                    self.flaky(test, "Its old form failed on the new code, then passed.");
                    continue;
                }
            }
            let verb = match original.status(test) {
                Some(Status::Unloadable) => "does not load with",
                Some(Status::Unfinished) => "does not finish on",
                _ => "fails on",
            };
            let mut message = format!(
                "As it was at the baseline, it {verb} the new code{}",
                original.because(test)
            );
            let held = baseline
                .report()
                .tests
                .keys()
                .filter(|id| !original.report().tests.contains_key(id));
            let held = held.filter(|id| test.name().is_empty() && original.is_bad(id));
            let held: Vec<_> = held.take(5).map(TestId::to_string).collect();
            if !held.is_empty() {
                message += &format!(" (It held {}.)", held.join(", "));
            }
            self.find(Code::OldTestFails, test, message, RESTORE_OR_ASK);
        }
        Ok(())
    }

    /// Whether a command's own failure on the old tests says something about them.
    fn command_counts(
        &self,
        command: &TestId,
        original: &Observation,
        baseline: &Observation,
    ) -> bool {
        let mut readings = self.case.commands.iter().zip(self.case.readings);
        if self.verify.is_opaque(command.name()) {
            return !readings.any(|(it, reading)| it.text == command.name() && reading.is_new);
        }
        // It died before its runner started, as when old tests no longer compile.
        original.is_opaque(command.name()) && !baseline.is_opaque(command.name())
    }

    /// A test whose name holds a random value or the time is missing from every other run.
    fn has_steady_name(&self, test: &TestId, baseline: &Request) -> Result<bool, Request> {
        if self.verify.status(test).is_some() {
            return Ok(true);
        }
        let rerun = self.runs.get(self.narrowed(baseline.stage, |_| false).again())?;
        Ok(rerun.status(test).is_some() || rerun.timed_out().is_some())
    }

    fn has_moved(&self, test: &TestId, baseline: &Observation) -> bool {
        let mut arrivals =
            self.verify.passed().filter(|id| !baseline.report().tests.contains_key(id));
        arrivals.any(|arrival| self.case.split.focus.is_moved(test, arrival))
    }
}
