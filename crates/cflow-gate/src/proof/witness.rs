//! The witness: a test that passes with the change, and for the change's sake fails without it.

use std::collections::BTreeSet;

use cflow_core::Code;

use super::{ASK_A_PERSON, Judge, Observation, Proof, Request, Stage};
use crate::card::Kind;
use crate::report::{End, Status, TestId};
use crate::source::GUTTED;

/// How many failing tests are confirmed at first. One is enough, and each costs its run time twice.
const SAMPLE: usize = 3;

type Tests<'a> = BTreeSet<&'a TestId>;

/// Why tests that seemed to be witnesses were not.
#[derive(Default)]
struct Doubts<'a> {
    flipped: Tests<'a>,
    red_in_scratch: Tests<'a>,
    survived_gutting: Tests<'a>,
    not_guttable: Tests<'a>,
}

impl<'a> Judge<'a> {
    pub(super) fn find_witness(&mut self) -> Result<(), Request> {
        let split = self.case.split;
        // An example in a changed document fails on the old document, whatever the code does.
        let is_document =
            |id: &TestId| split.docs.iter().any(|path| path.to_string() == id.suite());
        let passed: Tests = self.verify.passed().filter(|id| !is_document(id)).collect();
        let touched: Tests =
            passed.iter().copied().filter(|id| split.focus.is_touched(id)).collect();
        let mut doubts = Doubts::default();
        let mut rounds = vec![touched, passed];
        rounds.dedup();
        for candidates in rounds.iter().filter(|candidates| !candidates.is_empty()) {
            let is_last = Some(candidates) == rounds.last();
            let request = self.narrowed(Stage::Control, |id| is_last || candidates.contains(id));
            let Some(control) = self.observe(request)? else { return Ok(()) };
            if let Some(run) = control.runs().find(|run| {
                is_last
                    && run.is_opaque()
                    && run.end == End::Exited(0)
                    && !self.verify.is_opaque(&run.command)
            }) {
                let message = "The verify run shows a test runner, and the control run none.";
                self.find(
                    Code::RunnerChanged,
                    &run.command,
                    message,
                    "Give a command that runs the tests on any tree.",
                );
                return Ok(());
            }
            if let Some((proof, witnesses)) = self.sift(candidates, control, &mut doubts)? {
                self.check_source(witnesses.iter().copied());
                self.ruling.proof = Some(proof);
                self.ruling.witnesses = witnesses.into_iter().cloned().collect();
                return Ok(());
            }
        }
        self.explain(&doubts);
        Ok(())
    }

    /// Looks among `candidates` for witnesses that hold up, the strongest kind first.
    fn sift(
        &self,
        candidates: &Tests<'a>,
        control: &Observation,
        doubts: &mut Doubts<'a>,
    ) -> Result<Option<(Proof, Tests<'a>)>, Request> {
        let (mut failed, mut hung, mut commands, mut unloaded) =
            <(Tests, Tests, Tests, Tests)>::default();
        for &test in candidates.iter().filter(|id| !doubts.flipped.contains(*id)) {
            match control.status(test) {
                Some(Status::Passed | Status::UnexpectedPass) => false,
                Some(_) if test.is_command() => commands.insert(test),
                Some(Status::Failed | Status::Skipped) => failed.insert(test),
                Some(Status::Unfinished) => hung.insert(test),
                Some(Status::Unloadable) if self.was_unloadable(test)? => failed.insert(test),
                // Moved code is not new, though its tests are missing from their new place.
                None if self.case.split.focus.has_arrived(test) => false,
                Some(Status::Unloadable) | None => unloaded.insert(test),
            };
        }
        let sample: Tests = failed.iter().copied().take(SAMPLE).collect();
        let rest = &failed - &sample;
        for (proof, tests) in [(Proof::PerTest, sample), (Proof::PerTest, rest)] {
            let witnesses = self.sane(self.failing_again(tests, doubts)?, doubts)?;
            if !witnesses.is_empty() {
                return Ok(Some((proof, witnesses)));
            }
        }
        // Of the tests that a hang left unfinished, nothing says which one hung.
        if !hung.is_empty()
            && self.sane(hung.clone(), doubts)? == hung
            && self.hangs_again(&hung, doubts)?
        {
            return Ok(Some((Proof::PerTest, hung)));
        }
        let witnesses = self.needing_new_code(unloaded, control, doubts)?;
        if !witnesses.is_empty() {
            return Ok(Some((Proof::NewCode, witnesses)));
        }
        // A command may have run out of time in a cold build, so it is tried again once warm.
        let witnesses = if commands.iter().any(|id| control.status(id) == Some(Status::Unfinished))
        {
            self.failing_again(self.sane(commands, doubts)?, doubts)?
        } else {
            self.sane(self.failing_again(commands, doubts)?, doubts)?
        };
        Ok((!witnesses.is_empty()).then_some((Proof::ExitCode, witnesses)))
    }

    /// Whether the test could not load at the baseline either, so that making it load is the fix.
    fn was_unloadable(&self, test: &TestId) -> Result<bool, Request> {
        if self.case.split.tests.is_empty() {
            return Ok(true);
        }
        if self.case.split.focus.is_touched(test) {
            return Ok(false);
        }
        let baseline = self.runs.get(self.narrowed(Stage::Baseline, |_| false))?;
        Ok(baseline.status(test) == Some(Status::Unloadable))
    }

    fn failing_again(
        &self,
        tests: Tests<'a>,
        doubts: &mut Doubts<'a>,
    ) -> Result<Tests<'a>, Request> {
        if tests.is_empty() {
            return Ok(tests);
        }
        let rerun =
            self.runs.get(self.narrowed(Stage::Control, |id| tests.contains(id)).again())?;
        let (flipped, steady): (Tests, Tests) = tests.into_iter().partition(|id| rerun.is_good(id));
        doubts.flipped.extend(flipped);
        Ok(steady)
    }

    fn hangs_again(&self, tests: &Tests<'a>, doubts: &mut Doubts<'a>) -> Result<bool, Request> {
        let mut own = Doubts::default();
        let steady = self.failing_again(tests.clone(), &mut own)?;
        if steady.is_empty() {
            doubts.flipped.extend(own.flipped);
        }
        Ok(!steady.is_empty())
    }

    /// Those of `tests` that pass in the scratch tree on the new code.
    fn sane(&self, tests: Tests<'a>, doubts: &mut Doubts<'a>) -> Result<Tests<'a>, Request> {
        if tests.is_empty() {
            return Ok(tests);
        }
        let mut sanity = self.runs.get(self.narrowed(Stage::Sanity, |id| tests.contains(id)))?;
        if !tests.iter().any(|id| sanity.is_good(id)) {
            // They may need the tests before them. Then so must the control have had those.
            sanity = self.runs.get(Request::whole(Stage::Sanity))?;
            if tests.iter().any(|id| sanity.is_good(id)) {
                let control = self.runs.get(Request::whole(Stage::Control))?;
                return Ok(tests
                    .into_iter()
                    .filter(|id| sanity.is_good(id) && !control.is_good(id))
                    .collect());
            }
        }
        let (green, red): (Tests, Tests) = tests.into_iter().partition(|id| sanity.is_good(id));
        let is_absent =
            |id: &TestId| sanity.status(id).is_none() && !sanity.report().tests.is_empty();
        doubts.red_in_scratch.extend(red.into_iter().filter(|id| !is_absent(id)));
        Ok(green)
    }

    /// Those of `tests`, which cannot load on the old code, that fail when the new code is gutted.
    fn needing_new_code(
        &self,
        tests: Tests<'a>,
        control: &Observation,
        doubts: &mut Doubts<'a>,
    ) -> Result<Tests<'a>, Request> {
        let split = self.case.split;
        if tests.is_empty() {
            return Ok(tests);
        }
        let sample = |tests: Tests<'a>| tests.into_iter().take(SAMPLE).collect();
        for index in 0..split.gutted.len() {
            let gutted =
                self.runs.get(self.narrowed(Stage::Gutted(index), |id| tests.contains(id)))?;
            let has_loaded = !gutted.failed_to_load(self.verify) && gutted.timed_out().is_none();
            let fails = |id: &&TestId| match gutted.status(id) {
                Some(Status::Unloadable) => {
                    gutted.report().message(id).is_some_and(|it| it.contains(GUTTED))
                }
                Some(status) => !status.is_good(),
                // A command that ends well without starting its runner has failed no test.
                None => has_loaded && !gutted.report().runners.is_empty(),
            };
            let failing: Tests = tests.iter().copied().filter(fails).collect();
            if !failing.is_empty() {
                return self.sane(sample(failing), doubts);
            }
            if has_loaded && !split.has_unread_code {
                doubts.survived_gutting.extend(tests);
                return Ok(Tests::new());
            }
        }
        let sane = self.sane(sample(tests), doubts)?;
        if split.gutted.is_empty() && !split.has_unread_code {
            // The change adds only types or names, and that the tests load is all there is to show.
            return Ok(if control.failed_to_load(self.verify) { sane } else { Tests::new() });
        }
        doubts.not_guttable.extend(sane);
        Ok(Tests::new())
    }

    fn explain(&mut self, doubts: &Doubts) {
        if let Some(test) = doubts.not_guttable.first() {
            let message = "It cannot load without the change, and cflow could not gut the new code \
                           to see whether the test runs it.";
            self.ruling.proof = Some(Proof::NewCode);
            self.find(Code::NewCodeUnproved, test, message, ASK_A_PERSON);
        } else if let Some(test) = doubts.flipped.first() {
            self.flaky(test, "It failed on the old code, then passed on the same tree.");
        } else if let Some(test) = doubts.red_in_scratch.first() {
            let sanity = self.runs.get(Request::whole(Stage::Sanity));
            let cause = sanity.map_or(".".into(), |seen| seen.because(test));
            let message = format!("It fails in the scratch tree even with the change{cause}");
            let next = "Add a test that does not depend on where the project lies, or on writing to it by its full path.";
            self.find(Code::SanityFailed, test, message, next);
        } else if !self.ruling.findings.iter().any(|finding| finding.code == Code::NoTestRan) {
            let touched =
                doubts.survived_gutting.iter().find(|id| self.case.split.focus.is_touched(id));
            let commands: Vec<_> = self.case.commands.iter().map(|it| &*it.text).collect();
            let (subject, message) = match touched.or(doubts.survived_gutting.first()) {
                Some(test) => (
                    test.to_string(),
                    "It needs the new names to load, but still passes when the new code is gutted.",
                ),
                None => (
                    commands.join(" and "),
                    "No test that passes with the change fails without it.",
                ),
            };
            let next = if self.case.split.kind() == Kind::Docs {
                "Only docs changed. Submit the card with the kind `docs`, which the user must approve."
            } else {
                "Add a test that fails on the old code and passes on the new. For a change that \
                 keeps behaviour, use the kind `refactor` (`check --kind refactor`)."
            };
            self.find(Code::NoWitness, subject, message, next);
        }
    }
}
