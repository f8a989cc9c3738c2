//! The witness: a test that passes with the change, and for the change's sake fails without it.

use std::collections::BTreeSet;

use cflow_core::{Code, Few, Finding, Kind, RepoPath};

use super::{ASK_A_PERSON, Judge, Tests};
use crate::change::Change;
use crate::ecosystem;
use crate::edit::places;
use crate::proof::{Observation, Proof, Request, Stage};
use crate::report::{Status, TestId};
use crate::source::GUTTED;

/// How many failing tests are confirmed at first. One is enough, and each costs its run time twice.
const SAMPLE: usize = 3;
const ADD_A_TEST: &str = "Add a test that fails on the old code and passes on the new.";

/// Why tests that seemed to be witnesses were not.
#[derive(Default)]
struct Doubts<'a> {
    flipped: Tests<'a>,
    red_in_scratch: Tests<'a>,
    survived_gutting: Tests<'a>,
    not_guttable: Tests<'a>,
}

/// The tests that do not pass in the control, by how they end there.
#[derive(Default)]
struct Candidates<'a> {
    failed: Tests<'a>,
    hung: Tests<'a>,
    unloaded: Tests<'a>,
    commands: Tests<'a>,
}

impl<'a> Judge<'a> {
    pub(super) fn find_witness(&mut self) -> Result<(), Request> {
        // An example in a changed document fails on the old document, whatever the code does.
        let documents: Vec<_> = self.split.docs.iter().map(ToString::to_string).collect();
        let mut passed: Tests = self.verify.passed().collect();
        passed.retain(|id| !documents.iter().any(|path| path == id.suite()));
        let mut touched = passed.clone();
        touched.retain(|id| self.split.focus.is_touched(id));

        // The tests that the change brings are the likeliest, and the quickest to try.
        let mut rounds = Vec::new();
        if !touched.is_empty() && touched != passed {
            rounds.push((&touched, self.narrowed(Stage::Control, touched.iter().copied())));
        }
        if !passed.is_empty() {
            rounds.push((&passed, self.whole(Stage::Control)));
        }
        let mut doubts = Doubts::default();
        for (tests, request) in rounds {
            let Some(control) = self.observe(request)? else { return Ok(()) };
            if *tests == passed && self.lost_its_runner(control) {
                return Ok(());
            }
            let candidates = self.candidates(tests, control, &touched, &doubts)?;
            if let Some((proof, witnesses)) = self.confirm(candidates, control, &mut doubts)? {
                self.accept(proof, witnesses);
                return Ok(());
            }
        }
        let lints = self.mended_lints()?;
        if lints.is_empty() {
            self.explain(&doubts);
        } else {
            self.accept(Proof::ExitCode, lints);
        }
        Ok(())
    }

    fn accept(&mut self, proof: Proof, witnesses: Tests<'a>) {
        self.check_source(witnesses.iter().copied());
        self.proof = Some(proof);
        self.witnesses = witnesses;
    }

    fn lost_its_runner(&mut self, control: &Observation) -> bool {
        let mut runs = control.runs().filter(|run| run.is_opaque() && run.succeeded());
        let Some(run) = runs.find(|run| self.verify.shows_runner(&run.check)) else { return false };
        let message = "The verify run shows a test runner, and the control run none.";
        let next = "Give a command that runs the tests on any tree.";
        let finding = Finding::new(Code::RunnerChanged, &run.check, message, next);
        self.findings.add_with(run, finding.with_variant("runner-gone-in-control"));
        true
    }

    fn candidates(
        &self,
        tests: &Tests<'a>,
        control: &Observation,
        touched: &Tests<'a>,
        doubts: &Doubts<'a>,
    ) -> Result<Candidates<'a>, Request> {
        let stopper = control.died_early(self.verify);
        let mut candidates = Candidates::default();
        let mut unloadable = Tests::new();
        for &test in tests.difference(&doubts.flipped) {
            let list = match control.status(test) {
                Some(Status::Passed | Status::UnexpectedPass) => continue,
                Some(_) if test.is_command() => &mut candidates.commands,
                Some(Status::Failed | Status::Skipped) => &mut candidates.failed,
                Some(Status::Unfinished) => &mut candidates.hung,
                Some(Status::Unloadable) => &mut unloadable,
                // An old test shows nothing by a failure of what runs before it.
                None if test.is_command() || (stopper.is_some() && !touched.contains(test)) => {
                    continue;
                }
                // Moved code is not new, though its tests are missing from their new place.
                None if self.split.focus.is_moved(test) => continue,
                None => &mut candidates.unloaded,
            };
            list.insert(test);
        }
        let mended = self.unloadable_before(&unloadable)?;
        candidates.unloaded.extend(unloadable.difference(&mended));
        candidates.failed.extend(mended);

        // A compiler that refuses the new tests shows only that they use new names.
        if let Some(id) = stopper.and_then(|run| self.verify.id_of(&run.check)) {
            if touched.is_empty() || self.seen(self.narrowed(Stage::Baseline, []))?.is_bad(id) {
                candidates.commands.insert(id);
            } else {
                candidates.commands.remove(id);
            }
        }
        Ok(candidates)
    }

    /// Those of `tests` that could not load at the baseline either, so that making them load is the fix.
    fn unloadable_before(&self, tests: &Tests<'a>) -> Result<Tests<'a>, Request> {
        let mut tests = tests.clone();
        if self.split.tests.is_empty() {
            return Ok(tests);
        }
        tests.retain(|test| !self.split.focus.is_touched(test));
        if !tests.is_empty() {
            let baseline = self.seen(self.narrowed(Stage::Baseline, []))?;
            tests.retain(|test| baseline.status(test) == Some(Status::Unloadable));
        }
        Ok(tests)
    }

    /// Looks among `candidates` for witnesses that hold up, the strongest kind first.
    fn confirm(
        &self,
        candidates: Candidates<'a>,
        control: &Observation,
        doubts: &mut Doubts<'a>,
    ) -> Result<Option<(Proof, Tests<'a>)>, Request> {
        let Candidates { failed, hung, unloaded, commands } = candidates;
        let first_few = sample(&failed);
        let rest = &failed - &first_few;
        for tests in [first_few, rest] {
            let witnesses = self.sane(self.failing_again(tests, doubts)?, doubts)?;
            if !witnesses.is_empty() {
                return Ok(Some((Proof::PerTest, witnesses)));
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
        let has_hung = commands.iter().any(|id| control.status(id) == Some(Status::Unfinished));
        let witnesses = if has_hung {
            self.failing_again(self.sane(commands, doubts)?, doubts)?
        } else {
            self.sane(self.failing_again(commands, doubts)?, doubts)?
        };
        Ok((!witnesses.is_empty()).then_some((Proof::ExitCode, witnesses)))
    }

    fn failing_again(
        &self,
        tests: Tests<'a>,
        doubts: &mut Doubts<'a>,
    ) -> Result<Tests<'a>, Request> {
        if tests.is_empty() {
            return Ok(tests);
        }
        let rerun = self.seen(self.narrowed(Stage::Control, tests.iter().copied()).again())?;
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
    fn sane(&self, mut tests: Tests<'a>, doubts: &mut Doubts<'a>) -> Result<Tests<'a>, Request> {
        if tests.is_empty() {
            return Ok(tests);
        }
        let mut sanity = self.seen(self.narrowed(Stage::Sanity, tests.iter().copied()))?;
        if !tests.iter().any(|id| sanity.is_good(id)) {
            // They may pass only after other tests have run. If so, they must fail on the old code
            // after those tests too, or it was their absence that made them fail.
            sanity = self.seen(self.whole(Stage::Sanity))?;
            if tests.iter().any(|id| sanity.is_good(id)) {
                let control = self.seen(self.whole(Stage::Control))?;
                tests.retain(|id| sanity.is_good(id) && !control.is_good(id));
                return Ok(tests);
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
        if tests.is_empty() {
            return Ok(tests);
        }
        for index in 0..self.split.guttings {
            let gutted = self.seen(self.narrowed(Stage::Gutted(index), tests.iter().copied()))?;
            // As when one module's tests have run, and the next module does not compile.
            let has_stopped = tests.iter().any(|id| gutted.status(id).is_none())
                && gutted.failures().any(TestId::is_command);
            let has_loaded =
                !gutted.failed_to_load(self.verify) && gutted.timed_out().is_none() && !has_stopped;
            let mut failing = tests.clone();
            failing.retain(|id| match gutted.status(id) {
                Some(Status::Unloadable) => gutted.cause(id).contains(GUTTED),
                Some(status) => !status.is_good(),
                // A command that ends well without starting its runner has failed no test.
                None => has_loaded && !gutted.report().runners.is_empty(),
            });
            // A panic may end the whole run, and the tests after it then fail without having run.
            let has_own_result = |id: &&TestId| gutted.report().tests.contains_key(*id);
            if failing.iter().any(has_own_result) {
                failing.retain(has_own_result);
            }
            if !failing.is_empty() {
                return self.sane(sample(&failing), doubts);
            }
            if has_loaded && !self.split.has_unread_code {
                doubts.survived_gutting.extend(tests);
                return Ok(Tests::new());
            }
        }
        let sane = self.sane(sample(&tests), doubts)?;
        if self.split.guttings == 0 && !self.split.has_unread_code {
            // The change adds only types or names, and that the tests load is all there is to show.
            return Ok(if control.failed_to_load(self.verify) { sane } else { Tests::new() });
        }
        doubts.not_guttable.extend(sane);
        Ok(Tests::new())
    }

    fn explain(&mut self, doubts: &Doubts<'a>) {
        if let Some(test) = doubts.not_guttable.first() {
            let message = "It cannot load without the change, and cflow could not gut the new code \
                           to see whether the test runs it.";
            let gutted = self.evidence.first_of(Stage::Gutted(0));
            let run = gutted.and_then(|seen| seen.runs().find(|run| !run.succeeded()));
            self.proof = Some(Proof::NewCode);
            let finding = Finding::new(Code::NewCodeUnproved, test, message, ASK_A_PERSON);
            self.findings.add_with(run, finding.with_variant("not-gutted"));
        } else if let Some(test) = doubts.flipped.first() {
            self.flaky([*test], Stage::Control);
        } else if let Some(test) = doubts.red_in_scratch.first() {
            let sanity = self.seen(self.whole(Stage::Sanity)).ok();
            let said = sanity.map(|seen| seen.said(test)).unwrap_or_default();
            let message = "It fails in the scratch tree even with the change";
            let next = "Add a test that does not depend on where the project lies, or on writing to it by its full path.";
            let finding = Finding::new(Code::SanityFailed, test, message, next)
                .with_variant("fails-in-copy")
                .quoting(&said);
            self.findings.add_with(sanity.and_then(|seen| seen.run_behind(test)), finding);
        } else if !self.findings.has(Code::NoTestRan) && !self.findings.has(Code::SanityFailed) {
            self.no_witness(&doubts.survived_gutting);
        }
    }

    fn no_witness(&mut self, survived_gutting: &Tests) {
        // With no test passing, there is nothing for a person to go by.
        let is_for_person =
            self.evidence.spec.kind.is_none() && self.verify.passed().next().is_some();
        if is_for_person {
            // All that a person's approval of it would rest on.
            self.proof = Some(Proof::Preserved);
            // They are asked about the old tests already, and no test can show that code is gone.
            if self.removes_or_renames {
                return;
            }
        }
        let edits = self.behaviour_edits(None);
        let (code, ending, mut next) = match (self.split.kind(), is_for_person) {
            (Kind::Change, false) => (
                Code::NoWitness,
                format!(" The edits to behaviour: {}.", Few::of(&edits)),
                format!(
                    "{ADD_A_TEST} For a change that keeps behaviour, declare the kind `refactor`."
                ),
            ),
            (Kind::Change, true) => (
                Code::Unwitnessed,
                format!(" So this is a refactor, or an untested change: {}.", Few::of(&edits)),
                format!(
                    "{ADD_A_TEST} If behaviour stays, declare the kind `refactor`: with `check \
                     --kind`, or in an agent's task. A person can also accept it with `cflow-cli approve`."
                ),
            ),
            (actual, _) => (
                Code::NoWitness,
                " No edit changes behaviour.".into(),
                format!(
                    "If behaviour was to change, that is still to do. If not, declare the kind \
                     `{actual}`: with `--kind`, in an agent's new card, or in a step's `gate`."
                ),
            ),
        };
        if !self.split.code.is_empty() && !self.split.code.iter().any(ecosystem::is_source) {
            next = format!(
                "If the program does not use the file, as with a flow, list it as `tooling` under \
                 `[roles]` in `cflow.toml`, and commit that first. {next}"
            );
        }
        let mut finding = self.lack_of_witness(code, survived_gutting, next);
        let unselected = self.unselected_tests();
        if !unselected.is_empty() {
            let files = Few::of(unselected);
            finding.message += &format!(" The command ran no test of {files}.");
            finding = finding.with_field("unselected", files);
        }
        let skipped = self.tests_where(|id| {
            self.verify.status(id) == Some(Status::Skipped) && self.split.focus.is_touched(id)
        });
        if !skipped.is_empty() {
            let tests = Few::of(skipped);
            finding.message += &format!(" The runner skipped {tests}.");
            finding = finding.with_field("skipped", tests);
        }
        finding.message += &ending;
        self.findings.add(finding.with_field("behaviour", places(&edits)));
    }

    /// Names the test that came nearest to being a witness, or else the commands.
    fn lack_of_witness(&self, code: Code, survived_gutting: &Tests, next: String) -> Finding {
        let touched = survived_gutting.iter().find(|id| self.split.focus.is_touched(id));
        if let Some(test) = touched.or(survived_gutting.first()) {
            let message =
                "It needs the new names to load, but still passes when the new code is gutted.";
            return Finding::new(code, test, message, next).with_variant("survives-gutting");
        }
        let commands: Vec<_> = self.evidence.spec.commands().map(|it| &*it.text).collect();
        let message = "No test that passes with the change fails without it.";
        Finding::new(code, commands.join(" and "), message, next).with_variant("no-witness")
    }

    /// The new test files of which the runner reports nothing.
    fn unselected_tests(&self) -> Vec<&'a RepoPath> {
        let suites = BTreeSet::from_iter(self.verify.results().map(|(test, _)| test.suite()));
        // Only where suites are named by their files does a missing one say anything.
        let is_like = |path: &RepoPath, suite: &str| {
            RepoPath::parse(suite).is_some_and(|it| it.extension() == path.extension())
        };
        let mut unselected = Vec::new();
        for Change { path, old, .. } in &self.evidence.changes {
            if old.is_none()
                && ecosystem::language(path).is_some_and(|it| (it.is_test_file)(path))
                && suites.iter().any(|suite| is_like(path, suite))
                && !suites.contains(&*path.to_string())
            {
                unselected.push(path);
            }
        }
        unselected
    }
}

fn sample<'a>(tests: &Tests<'a>) -> Tests<'a> {
    tests.iter().copied().take(SAMPLE).collect()
}
