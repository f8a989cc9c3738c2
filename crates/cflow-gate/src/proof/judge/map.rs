//! The map: for each edit to behaviour, do the tests run it, and does one notice when it is undone?

use std::collections::BTreeSet;

use cflow_core::{Kind, Severity};

use super::{Judge, Tests};
use crate::check::CheckRole;
use crate::edit::{Edit, EditEvidence};
use crate::policy::{AllowRefactor, Require};
use crate::proof::{Observation, Proof, Request, Stage};
use crate::report::{Status, TestId};
use crate::split::{EditPlan, EditSort};

const MIN_BUDGET_MILLIS: u64 = 10_000;
const MAX_TESTS_NAMED: usize = 3;

/// What the map's runs showed.
#[derive(Default)]
pub(super) struct Map<'a> {
    /// A traced run of the tests that the change brings, and then one of the others.
    pub(super) near: Option<Trace<'a>>,
    pub(super) rest: Option<Trace<'a>>,
    /// Whether every test has been traced, and went through as it did without markers.
    is_whole: bool,
    /// For each edit, the tests that notice it.
    noticed_by: Vec<Tests<'a>>,
    /// The edits whose tree was due to be run, and did not fit in the time.
    left_out: BTreeSet<usize>,
    budget: Budget,
}

/// One traced run.
pub(super) struct Trace<'a> {
    seen: &'a Observation,
    /// Those of its tests that passed.
    passed: Tests<'a>,
    /// Whether all of them did. One that fails may stop short of a marker.
    pub(super) is_sound: bool,
    pub(super) reached: BTreeSet<usize>,
}

#[derive(Default)]
struct Budget {
    /// `None` for no limit.
    millis: Option<u64>,
    spent: u64,
    suite_millis: u64,
    /// The quickest run so far, which is mostly the runner's start.
    least: Option<u64>,
}

impl Budget {
    /// Whether there is time for a run of this `share` of the suite, in thousandths.
    fn allows(&self, share: u64) -> bool {
        let estimate = (self.suite_millis * share / 1000).max(self.least.unwrap_or(0));
        self.millis.is_none_or(|millis| self.spent + estimate < millis)
    }

    fn spend(&mut self, seen: &Observation) {
        let millis = seen.runs().map(|run| run.millis).sum();
        self.spent += millis;
        self.least = Some(self.least.map_or(millis, |least| least.min(millis)));
    }
}

impl<'a> Judge<'a> {
    pub(super) fn draw_map(&self) -> Result<Map<'a>, Request> {
        let plans = &self.split.plans;
        let mut map = Map { noticed_by: vec![Tests::new(); plans.len()], ..Map::default() };
        let passed: Tests = self.verify.passed().collect();
        if plans.is_empty() || passed.is_empty() || self.findings.reach(Severity::Inconclusive) {
            return Ok(map);
        }
        map.budget = self.budget();
        let doubts_witness = self.split.gaming.may_read_source
            && !self.witnesses.is_empty()
            && plans.iter().all(EditPlan::acts_only_when_reached);
        // The control has undone the one edit already.
        if let [only] = &plans[..]
            && !self.witnesses.is_empty()
            && self.proof != Some(Proof::NewCode)
            && !(only.sort == EditSort::Added && only.undone.is_some())
        {
            map.noticed_by[0].clone_from(&self.witnesses);
            if only.markers.len() <= 1 && !doubts_witness {
                return Ok(map);
            }
        }

        let is_near = |test: &TestId| {
            self.witnesses.contains(test) || (!doubts_witness && self.split.focus.is_touched(test))
        };
        let (near, rest): (Tests, Tests) = passed.iter().partition(|test| is_near(test));
        let has_markers = plans.iter().any(|plan| !plan.markers.is_empty());
        if !near.is_empty() && (has_markers || !self.witnesses.is_empty()) {
            map.near = self.trace(&near, doubts_witness, &mut map.budget)?;
        }
        let must_cover =
            self.kind == Kind::Refactor && self.policy.allow_refactor == AllowRefactor::Covered;
        let needs_proof = self.policy.require == Require::Proved;
        let has_unreached = plans.iter().any(|plan| !map.unreached_lines(plan).is_empty());
        if !rest.is_empty() && (has_unreached || must_cover || needs_proof) {
            map.rest = self.trace(&rest, must_cover, &mut map.budget)?;
        }
        let is_done = |trace: &Option<Trace>, tests: &Tests| {
            tests.is_empty() || trace.as_ref().is_some_and(|it| it.is_sound)
        };
        map.is_whole = is_done(&map.near, &near) && is_done(&map.rest, &rest);

        // Without a witness, no test fails even when every edit is undone.
        if !self.witnesses.is_empty() {
            self.undo_each(&mut map)?;
        }
        Ok(map)
    }

    fn budget(&self) -> Budget {
        let runs = self.verify.runs().filter(|run| run.role != CheckRole::Lint);
        let suite_millis: u64 = runs.filter(|run| !run.role.installs()).map(|it| it.millis).sum();
        let millis = match self.policy.map_time {
            Some(time) => Some(time.as_millis().try_into().unwrap_or(u64::MAX)),
            None if self.policy.require != Require::Witness => None,
            // The tenth is for the runner's start, in the short runs beside one of the whole suite.
            None => Some(MIN_BUDGET_MILLIS.max(suite_millis + suite_millis / 10)),
        };
        Budget { millis, suite_millis, ..Budget::default() }
    }

    /// A run of `tests` on the tree of `stage`, if it `is_needed` or there is time for it.
    fn run_in_time(
        &self,
        stage: Stage,
        tests: &Tests<'a>,
        is_needed: bool,
        budget: &mut Budget,
    ) -> Result<Option<&'a Observation>, Request> {
        let mut share = 1000 * tests.len() / self.verify.passed().count().max(1);
        if !self.verify.report().can_be_narrowed() || tests.iter().any(|test| test.is_command()) {
            share = 1000;
        }
        let seen = self.seen(self.narrowed(stage, tests.iter().copied()));
        let has_time =
            if self.evidence.has_all_its_runs { seen.is_ok() } else { budget.allows(share as u64) };
        if !is_needed && !has_time {
            return Ok(None);
        }
        let seen = seen?;
        budget.spend(seen);
        Ok(Some(seen))
    }

    fn trace(
        &self,
        tests: &Tests<'a>,
        is_needed: bool,
        budget: &mut Budget,
    ) -> Result<Option<Trace<'a>>, Request> {
        let Some(seen) = self.run_in_time(Stage::Traced, tests, is_needed, budget)? else {
            return Ok(None);
        };
        let passed: Tests = tests.iter().copied().filter(|test| seen.is_good(test)).collect();
        let reached = seen.runs().flat_map(|run| &run.reached).map(|hit| hit.marker).collect();
        Ok(Some(Trace { seen, is_sound: passed.len() == tests.len(), passed, reached }))
    }

    /// The tests that the change brings are tried on every edit before any others are.
    fn undo_each(&self, map: &mut Map<'a>) -> Result<(), Request> {
        for trace in map.near.iter().chain(&map.rest) {
            for (index, plan) in self.split.plans.iter().enumerate() {
                let Some(tree) = plan.undone.filter(|_| map.noticed_by[index].is_empty()) else {
                    continue;
                };
                let mut tests = trace.tests_that_reach(plan);
                if tests.is_empty() {
                    continue;
                }
                match self.run_in_time(Stage::Undone(tree), &tests, false, &mut map.budget)? {
                    // A tree that does not load or compile shows only that names are in use.
                    Some(seen) => {
                        tests.retain(|test| seen.status(test) == Some(Status::Failed));
                        map.noticed_by[index] = tests;
                    }
                    None => _ = map.left_out.insert(index),
                }
            }
        }
        Ok(())
    }
}

impl<'a> Trace<'a> {
    /// As far as the markers can tell. For an edit without any, every test may.
    fn tests_that_reach(&self, plan: &EditPlan) -> Tests<'a> {
        if plan.markers.is_empty() {
            return self.passed.clone();
        }
        let mut places = BTreeSet::new();
        for hit in self.seen.runs().flat_map(|run| &run.reached) {
            if plan.markers.iter().any(|(number, _)| *number == hit.marker) {
                places.insert((&*hit.file, &*hit.test));
            }
        }
        let suites: BTreeSet<_> = self.passed.iter().map(|test| test.suite()).collect();
        let mut tests = Tests::new();
        for (file, name) in places {
            let mut found = Tests::new();
            for suite in suites.iter().filter(|it| it.ends_with(file) || file.ends_with(**it)) {
                if name.is_empty() {
                    found.extend(self.passed.iter().filter(|test| test.suite() == *suite));
                } else {
                    found.extend(self.passed.get(&TestId::new(suite, name)));
                }
            }
            if found.is_empty() || found.len() == self.passed.len() {
                return self.passed.clone();
            }
            tests.extend(found);
        }
        tests
    }
}

impl Map<'_> {
    /// The lines of the steps of `plan` that no traced run has reached.
    pub(super) fn unreached_lines(&self, plan: &EditPlan) -> Vec<usize> {
        let is_reached =
            |number| self.near.iter().chain(&self.rest).any(|it| it.reached.contains(number));
        let unreached = plan.markers.iter().filter(|(number, _)| !is_reached(number));
        Vec::from_iter(BTreeSet::from_iter(unreached.map(|(_, line)| *line)))
    }

    /// The edits of `plans`, each with its evidence.
    pub(super) fn edits(&self, plans: &[EditPlan]) -> Vec<Edit> {
        // A statement that such a run missed may be unrun, so its edit is still to be read.
        let has_sound_trace = self.near.iter().chain(&self.rest).any(|trace| trace.is_sound);
        let mut edits = Vec::new();
        for (index, plan) in plans.iter().enumerate() {
            let mut edit = plan.edit.clone();
            let tests = self.tests_that_notice(index, plans);
            let unreached = self.unreached_lines(plan);
            edit.evidence = Some(if self.is_whole && !unreached.is_empty() {
                edit.unrun_lines = unreached;
                EditEvidence::Unrun
            } else if !tests.is_empty() && (unreached.is_empty() || !has_sound_trace) {
                EditEvidence::Proved
            } else if plan.markers.is_empty()
                || !unreached.is_empty()
                || self.left_out.contains(&index)
            {
                EditEvidence::Unknown
            } else {
                EditEvidence::Run
            });
            edit.tests = tests.iter().take(MAX_TESTS_NAMED).map(ToString::to_string).collect();
            edits.push(edit);
        }
        edits
    }

    /// A new class cannot be undone by itself, and is proved by what it holds.
    fn tests_that_notice(&self, index: usize, plans: &[EditPlan]) -> Tests<'_> {
        let mut tests = self.noticed_by.get(index).cloned().unwrap_or_default();
        let EditPlan { edit, sort, undone, .. } = &plans[index];
        if *sort == EditSort::Declaration && undone.is_none() {
            for (member, noticed_by) in plans.iter().zip(&self.noticed_by) {
                let Edit { path, line, .. } = &member.edit;
                if *path == edit.path && (edit.line..=edit.end_line).contains(line) {
                    tests.extend(noticed_by);
                }
            }
        }
        tests
    }
}
