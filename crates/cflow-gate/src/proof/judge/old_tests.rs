//! The tests of the baseline: does each still run, and would it still pass as it was written?

use std::collections::BTreeSet;

use cflow_core::{Code, Few, Finding, Kind};

use super::{Judge, Tests};
use crate::check::CheckRole;
use crate::proof::{Observation, Request, Selection, Stage};
use crate::report::{Status, TestId};

const MAX_SIDE_BY_SIDE: usize = 10;
const RESTORE_OR_ASK: &str = "Keep the test as it was and make it pass. If its expectation really \
                              changed, a person can accept that with `cflow-cli approve`.";

impl<'a> Judge<'a> {
    pub(super) fn check_old_tests(&mut self) -> Result<(), Request> {
        // With neither behaviour nor tests edited, the verify run was the old tests.
        if self.kind == Kind::Docs || (self.split.code.is_empty() && self.split.tests.is_empty()) {
            return Ok(());
        }
        let (verify, focus) = (self.verify, &self.split.focus);
        let original = if focus.only_adds() { Some(verify) } else { self.run_original()? };
        let Some(original) = original else { return Ok(()) };
        self.check_snapshots(original);

        let has_control = self.kind == Kind::Change && !self.evidence.spec.control_waived;
        let request = if has_control && self.split.tests.is_empty() {
            // With the same tests on both sides the control is the baseline, and is run anyway.
            self.whole(Stage::Control)
        } else {
            let in_question = self.tests_where(|id| {
                let is_fine = verify.is_good(id) && (focus.is_settled(id) || original.is_good(id));
                !is_fine && !verify.is_bad(id)
            });
            self.narrowed(Stage::Baseline, in_question)
        };
        let stage = request.stage;
        let Some(baseline) = self.observe(request)? else { return Ok(()) };
        let (commands, tests) =
            self.broken_in(original).into_iter().partition(|id| id.is_command());
        self.report_broken_tests(&tests, original, baseline)?;
        self.report_broken_commands(&commands, original, baseline)?;
        self.report_missing(original, baseline, stage)
    }

    fn run_original(&mut self) -> Result<Option<&'a Observation>, Request> {
        let (verify, focus) = (self.verify, &self.split.focus);
        let unsettled = self.tests_where(|id| {
            (!focus.is_settled(id) || !verify.is_good(id)) && !self.excused.contains(id)
        });
        let Some(original) = self.observe(self.narrowed(Stage::Original, unsettled))? else {
            return Ok(None);
        };
        if self.broken_in(original).iter().any(|id| original.status(id) == Some(Status::Failed)) {
            // It may have failed only for want of the tests that were left out.
            return self.observe(self.whole(Stage::Original));
        }
        Ok(Some(original))
    }

    /// What is bad in the original run, and not already accounted for by the verify run.
    fn broken_in(&self, original: &'a Observation) -> Tests<'a> {
        let mut broken = Tests::new();
        for id in original.failures() {
            let is_stand_in = self.split.stand_ins.iter().any(|it| it.to_string() == id.suite());
            let has_just_passed = self.verify.report().tests.get(id) == Some(&Status::Passed)
                && self.split.focus.is_settled(id);
            let is_known = self.verify.is_bad(id) || self.policy.is_known_failing(id);
            if !is_stand_in && !has_just_passed && !is_known {
                broken.insert(id);
            }
        }
        broken
    }

    fn report_broken_tests(
        &mut self,
        broken: &Tests<'a>,
        original: &Observation,
        baseline: &Observation,
    ) -> Result<(), Request> {
        let flaky = self.passing_on_another_try(broken, original)?;
        let mut steady = Vec::new();
        for &test in broken.difference(&flaky) {
            let mut finding = how_it_broke(original, test);
            if test.name().is_empty() {
                let is_lost =
                    |id: &&TestId| !original.report().tests.contains_key(id) && original.is_bad(id);
                let held: Vec<_> = baseline.report().tests_of(test).filter(is_lost).collect();
                if !held.is_empty() {
                    let held = Few::of(held);
                    finding.message += &format!(" (It held {held}.)");
                    finding = finding.with_field("held", held);
                }
            }
            steady.push((test, finding));
        }
        self.flaky(flaky, Stage::Original);
        let mut edited = Vec::from_iter(&self.split.edited_tests);
        edited.retain(|edited| steady.iter().any(|(test, _)| edited.is(test)));
        let shown: Vec<_> =
            edited.iter().take(MAX_SIDE_BY_SIDE).map(|it| it.side_by_side()).collect();
        let is_removed = |(test, _): &(&TestId, _)| {
            self.verify.status(test).is_none() || original.status(test) == Some(Status::Unloadable)
        };
        self.removes_or_renames = !steady.is_empty() && steady.iter().all(is_removed);
        let output = (!shown.is_empty()).then(|| shown.join("\n"));
        self.findings.add_as_one(steady, output);
        Ok(())
    }

    /// Those of `broken` that pass when they are run again, alone and with all the others.
    fn passing_on_another_try(
        &self,
        broken: &Tests<'a>,
        original: &Observation,
    ) -> Result<Tests<'a>, Request> {
        let mut tests = broken.clone();
        tests.retain(|test| original.status(test) == Some(Status::Failed));
        let narrowed = self.narrowed(Stage::Original, broken.iter().copied());
        for request in [narrowed, self.whole(Stage::Original)] {
            if !tests.is_empty() {
                let rerun = self.seen(request.again())?;
                tests.retain(|test| rerun.is_good(test));
            }
        }
        Ok(tests)
    }

    /// Reports the commands that fail on the old tests for a reason that no single test shows.
    fn report_broken_commands(
        &mut self,
        commands: &Tests<'a>,
        original: &'a Observation,
        baseline: &Observation,
    ) -> Result<(), Request> {
        let is_due_to_settings = self.check_test_settings(original)?;
        let mut broken = Tests::new();
        for &command in commands {
            let name = command.name();
            let is_build =
                self.evidence.part(name).is_some_and(|part| part.role == CheckRole::Build);
            let counts = if self.verify.is_opaque(name) && !(is_build && is_due_to_settings) {
                self.evidence.part(name).is_some_and(|part| !part.reading.is_new)
            } else if is_due_to_settings {
                false
            } else if original.is_opaque(name) {
                // It died before its runner started, as when old tests no longer compile.
                baseline.shows_runner(name)
            } else {
                self.fails_beside_its_tests(command)?
            };
            if counts {
                broken.insert(command);
            }
        }
        let flaky = self.passing_on_another_try(&broken, original)?;
        for &command in broken.difference(&flaky) {
            self.findings
                .add_with(original.run_of(command.name()), how_it_broke(original, command));
        }
        self.flaky(flaky, Stage::Original);
        Ok(())
    }

    /// Whether a script fails on the old tests in something that it runs beside its runner. That
    /// the old tests leave new code uncovered is no such failure, so it is asked with none of them.
    fn fails_beside_its_tests(&self, command: &TestId) -> Result<bool, Request> {
        let without_tests = |stage| self.seen(self.narrowed(stage, []));
        let has_more =
            self.evidence.part(command.name()).is_some_and(|it| it.reading.may_stop_early());
        Ok(has_more
            && without_tests(Stage::Original)?.is_bad(command)
            && !without_tests(Stage::Baseline)?.is_bad(command)
            && without_tests(Stage::Sanity)?.is_good(command))
    }

    /// Reports the tests that ran at the baseline, and are now skipped or gone.
    fn report_missing(
        &mut self,
        original: &Observation,
        baseline: &Observation,
        baseline_stage: Stage,
    ) -> Result<(), Request> {
        let (verify, focus) = (self.verify, &self.split.focus);
        // A failing command may not have got as far as its tests, and has its own finding.
        let is_cut_short = |id: &TestId| {
            let run = baseline.runs().find(|run| run.shows(id));
            run.is_some_and(|run| verify.run_of(&run.check).is_none() || verify.is_bad(&run.id()))
        };
        let arrivals = verify.passed().filter(|id| !baseline.report().tests.contains_key(id));
        let arrived: BTreeSet<_> = arrivals.map(TestId::leaf).collect();
        let mut removed = Vec::new();
        let mut vanished = Vec::new();
        let mut gone = Vec::new();
        for (test, status) in &baseline.report().tests {
            let now = verify.status(test);
            let is_missing =
                *status != Status::Skipped && now.is_none_or(|it| it == Status::Skipped);
            if !is_missing
                || original.is_bad(test)
                || (focus.is_moved(test) && arrived.contains(test.leaf()))
                || (now.is_none() && is_cut_short(test))
            {
                continue;
            }
            if original.is_good(test) {
                removed.push((
                    test,
                    still_passes(test, if now.is_some() { "skipped" } else { "gone" }),
                ));
            } else if now.is_some() {
                vanished.push((test, no_longer_runs(test, "skipped")));
            } else {
                gone.push(test);
            }
        }
        for test in self.with_steady_names(gone, baseline_stage)? {
            vanished.push((test, no_longer_runs(test, "gone")));
        }
        self.findings.add_by_cause(removed);
        self.findings.add_by_cause(vanished);
        Ok(())
    }

    /// A test whose name holds a random value or the time is missing from every other run.
    fn with_steady_names<'t>(
        &self,
        mut tests: Vec<&'t TestId>,
        stage: Stage,
    ) -> Result<Vec<&'t TestId>, Request> {
        if !tests.is_empty() {
            let suites = tests.iter().map(|test| TestId::new(test.suite(), "")).collect();
            let rerun = self.seen(Request::of(stage, Selection::Tests(suites)).again())?;
            tests.retain(|test| rerun.status(test).is_some() || rerun.timed_out().is_some());
        }
        Ok(tests)
    }
}

fn how_it_broke(original: &Observation, test: &TestId) -> Finding {
    let broken = |verb: &str| {
        let message = format!("As it was at the baseline, it {verb} the new code");
        Finding::new(Code::OldTestFails, test, message, RESTORE_OR_ASK)
    };
    let finding = match original.status(test) {
        Some(Status::Unloadable) => broken("does not load with").with_variant("old-does-not-load"),
        Some(Status::Unfinished) => broken("does not finish on").with_variant("old-does-not-end"),
        _ => broken("fails on").with_variant("old-fails"),
    };
    finding.quoting(&original.said(test))
}

fn still_passes(test: &TestId, fate: &str) -> Finding {
    let message = format!("It is now {fate}. As it was written, it passes on the new code.");
    Finding::new(Code::TestRemoved, test, message, "Nothing to do, if that was meant.")
        .with_variant("removed-and-passes")
        .with_field("fate", fate)
}

fn no_longer_runs(test: &TestId, fate: &str) -> Finding {
    let message = format!("It ran at the baseline and is now {fate}.");
    Finding::new(Code::TestVanished, test, message, RESTORE_OR_ASK)
        .with_variant("no-longer-runs")
        .with_field("fate", fate)
}
