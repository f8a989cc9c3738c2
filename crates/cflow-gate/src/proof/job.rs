//! A request, worked out into all that a host needs to make the run.

use std::collections::BTreeSet;

use cflow_core::{Digest, RepoPath, Result};
use serde::Serialize;

use super::{Evidence, Observation, Request, Selection, Stage};
use crate::change::Recipe;
use crate::check::{CheckRole, Part};
use crate::report::{End, Run, TestId};

/// One run of some checks on one tree.
#[derive(Clone)]
pub struct Job<'a> {
    /// What was asked for.
    pub request: &'a Request,
    /// Where it runs; `None` for the live tree.
    pub scratch: Option<ScratchTree<'a>>,
    /// What it runs, in order.
    pub parts: Vec<&'a Part>,
    /// What the runners may leave out.
    pub narrowing: Narrowing,
    /// The first verify run, unless this is it.
    pub verify: Option<&'a Observation>,
    /// If the policy's `setup` is to run in the live tree, the dependencies that it installs.
    pub installs: Option<Digest>,
}

/// What the scratch tree is to hold.
#[derive(Clone)]
pub struct ScratchTree<'a> {
    /// Its tracked files.
    pub recipe: Recipe,
    /// The ignored files that it must not have.
    pub without: Vec<RepoPath>,
    /// The files of which to say whether the run gave them other content.
    pub watched: &'a [RepoPath],
}

/// What the runners of one job may leave out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Narrowing {
    /// Tests that need not run.
    pub tests: BTreeSet<TestId>,
    /// Suites that need not be loaded. Doc examples in compiled code are a suite of their own, whose
    /// name starts with `doctest `.
    pub suites: BTreeSet<String>,
    /// Whether the run is to find tests that have gone, so that a runner which can list a suite's
    /// tests quickly should load every suite.
    pub lists_tests: bool,
}

impl Job<'_> {
    /// Has `run` make the run of each part that no earlier one stops.
    pub fn run_each(&self, mut run: impl FnMut(&Part) -> Result<Run>) -> Result<Observation> {
        let mut runs = Vec::new();
        let mut stoppers: Vec<&Part> = Vec::new();
        for &part in &self.parts {
            if stoppers.iter().any(|stopper| stopper.leads_to(part)) {
                continue;
            }
            let made = run(part)?;
            if part.stops_the_rest(&made) {
                stoppers.push(part);
            }
            let has_timed_out = made.end == End::TimedOut;
            runs.push(made);
            if has_timed_out {
                break;
            }
        }
        Ok(Observation::new(runs))
    }
}

impl Narrowing {
    /// What a run for `request` may leave out of `verify`.
    pub(super) fn of(request: &Request, verify: &Observation, evidence: &Evidence) -> Self {
        let Selection::Tests(wanted) = &request.selection else { return Self::default() };
        let mut narrowing = Self::default();
        let mut needed = BTreeSet::new();
        for run in verify.runs().filter(|run| run.report.can_be_narrowed()) {
            for (id, _) in run.report.all() {
                let is_compiled = id.is_doctest() && id.suite().ends_with(".rs");
                let suite = format!("{}{}", if is_compiled { "doctest " } else { "" }, id.suite());
                // The old form of an edited file may hold a test that the verify run did not see.
                let may_hold_more = request.stage.has_old_tests()
                    && !is_compiled
                    && evidence.split.focus.edits_suite(id.suite());
                if wanted.contains(id) || may_hold_more {
                    needed.insert(suite);
                } else {
                    narrowing.suites.insert(suite);
                }
                if !wanted.contains(id) && !id.name().is_empty() {
                    narrowing.tests.insert(id.clone());
                }
            }
        }
        needed.extend(wanted.iter().filter(|id| id.name().is_empty()).map(|id| id.suite().into()));
        // A nested class, `Outer$Inner`, is found through the one around it.
        let outer: Vec<_> = needed
            .iter()
            .flat_map(|it| it.match_indices('$').map(|(at, _)| it[..at].to_owned()))
            .collect();
        needed.extend(outer);
        narrowing.suites.retain(|suite| !needed.contains(suite));
        // A run that wants no test is made to see what else there is.
        let looks_for_more = request.stage == Stage::Baseline || wanted.is_empty();
        narrowing.lists_tests = looks_for_more && !narrowing.is_empty();
        narrowing
    }

    /// Whether everything is to run.
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.suites.is_empty()
    }
}

/// The parts that a later run has to make for `request`, with those that prepare for them.
/// `installs` says whether its tree needs other dependencies than the live one has.
pub(super) fn parts_for<'a>(
    request: &Request,
    parts: &'a [Part],
    verify: &Observation,
    installs: bool,
) -> Vec<&'a Part> {
    let mut is_wanted: Vec<_> = parts.iter().map(|part| is_asked(part, request, verify)).collect();
    for (at, part) in parts.iter().enumerate().rev() {
        let prepares = match part.role {
            CheckRole::Setup | CheckRole::Install => installs,
            CheckRole::Build => true,
            CheckRole::Test => part.may_prepare && verify.is_opaque(&part.name),
            CheckRole::Lint => false,
        };
        let is_needed = (at + 1..parts.len()).any(|it| is_wanted[it] && part.leads_to(&parts[it]));
        is_wanted[at] |= prepares && is_needed;
    }
    parts.iter().zip(is_wanted).filter(|(_, is_wanted)| *is_wanted).map(|(part, _)| part).collect()
}

fn is_asked(part: &Part, request: &Request, verify: &Observation) -> bool {
    match &request.selection {
        Selection::Lints(names) => names.contains(&part.name),
        _ if part.role == CheckRole::Build => true,
        _ if part.role != CheckRole::Test => false,
        // Any check may have had tests that are gone now.
        Selection::Tests(wanted) if !request.stage.has_old_tests() && !wanted.is_empty() => {
            let shows = |id| verify.run_of(&part.name).is_some_and(|run| run.shows(id));
            wanted.iter().any(|id| shows(id) || !verify.runs().any(|run| run.shows(id)))
        }
        _ => true,
    }
}
