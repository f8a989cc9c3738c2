//! What the checks showed on one tree.

use std::collections::BTreeMap;

use cflow_core::RepoPath;
use serde::{Deserialize, Serialize};

use crate::check::CheckRole;
use crate::report::{End, Report, Run, Status, TestId, WHOLE_RUN};

const MAX_CAUSE_CHARS: usize = 300;

/// The runs of the checks on one tree. A check that an earlier one kept from running has none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Observation {
    runs: Vec<Run>,
    /// The snapshots of tests that the runs gave other content.
    rewrote: Vec<RepoPath>,
    /// The results of all the runs together.
    report: Report,
    /// Each check as one test. It passes unless it failed and no test's result says why.
    checks: BTreeMap<TestId, Status>,
}

/// What the rest follows from.
#[derive(Serialize, Deserialize)]
struct Stored {
    runs: Vec<Run>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rewrote: Vec<RepoPath>,
}

impl From<Stored> for Observation {
    fn from(stored: Stored) -> Self {
        Self::new(stored.runs).having_rewritten(stored.rewrote)
    }
}

impl From<Observation> for Stored {
    fn from(seen: Observation) -> Self {
        Self { runs: seen.runs, rewrote: seen.rewrote }
    }
}

impl Observation {
    /// Joins the runs, one for each check.
    pub fn new(runs: Vec<Run>) -> Self {
        let mut seen = Self::default();
        for run in &runs {
            seen.report.merge(&run.report);
            let status = match run.end {
                End::Exited(0) => Status::Passed,
                End::Exited(_) if run.report.has_failure() => Status::Passed,
                End::Exited(_) => Status::Failed,
                End::Hung | End::TimedOut => Status::Unfinished,
            };
            seen.checks.insert(run.id(), status);
        }
        Self { runs, ..seen }
    }

    /// Says that the runs gave the files `paths` other content.
    #[must_use]
    pub fn having_rewritten(self, paths: Vec<RepoPath>) -> Self {
        Self { rewrote: paths, ..self }
    }

    /// The same after `edit` of each run.
    pub(super) fn with_runs_edited(mut self, edit: impl FnMut(&mut Run)) -> Self {
        self.runs.iter_mut().for_each(edit);
        Self::new(self.runs).having_rewritten(self.rewrote)
    }

    /// These results, completed by `rest`: a run of the same tree without the tests that failed.
    pub(super) fn continued_by(&self, rest: &Self) -> Self {
        let mut whole = self.clone().with_runs_edited(|run| {
            if let Some(later) = rest.run_of(&run.check) {
                let first = std::mem::replace(run, later.clone());
                run.report.merge(&first.report);
            }
        });
        whole.checks.extend(rest.checks.clone());
        whole
    }

    /// The results of all the checks together.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The run of each check, in order.
    pub fn runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.runs.iter()
    }

    /// The run of the check called `name`.
    pub fn run_of(&self, name: &str) -> Option<&Run> {
        self.runs.iter().find(|run| run.check == name)
    }

    /// Whether the same tests failed in both.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.failures().eq(other.failures())
    }

    pub(super) fn rewrote(&self) -> &[RepoPath] {
        &self.rewrote
    }

    pub(super) fn status(&self, id: &TestId) -> Option<Status> {
        if id.is_command() { self.checks.get(id).copied() } else { self.report.status(id) }
    }

    pub(super) fn is_bad(&self, id: &TestId) -> bool {
        self.status(id).is_some_and(Status::is_bad)
    }

    pub(super) fn is_red(&self, id: &TestId) -> bool {
        self.status(id).is_some_and(Status::is_red)
    }

    pub(super) fn is_good(&self, id: &TestId) -> bool {
        self.status(id).is_some_and(Status::is_good)
    }

    /// Whether the check called `name` ran, and showed no runner.
    pub(super) fn is_opaque(&self, name: &str) -> bool {
        self.run_of(name).is_some_and(Run::is_opaque)
    }

    /// Whether the check called `name` ran, and showed a runner.
    pub(super) fn shows_runner(&self, name: &str) -> bool {
        self.run_of(name).is_some_and(|run| !run.is_opaque())
    }

    /// Every test and suite, each test command that shows no runner, and each test command or
    /// build that failed for a reason of its own. Lints are no tests.
    pub(super) fn results(&self) -> impl Iterator<Item = (&TestId, Status)> {
        let checks = self.runs.iter().filter_map(|run| {
            let (id, status) = self.checks.get_key_value(&run.id())?;
            let counts = match run.role {
                CheckRole::Test => status.is_bad() || run.is_opaque(),
                CheckRole::Build => status.is_bad(),
                _ => false,
            };
            counts.then_some((id, *status))
        });
        self.report.all().chain(checks)
    }

    pub(super) fn passed(&self) -> impl Iterator<Item = &TestId> {
        self.results().filter(|(_, status)| *status == Status::Passed).map(|(id, _)| id)
    }

    /// Every test, suite and command that failed.
    pub(super) fn failures(&self) -> impl Iterator<Item = &TestId> {
        self.results().filter(|(_, status)| status.is_bad()).map(|(id, _)| id)
    }

    pub(super) fn failed_lints(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.role == CheckRole::Lint && !run.succeeded())
    }

    /// The id of the check called `name`, if it ran.
    pub(super) fn id_of(&self, name: &str) -> Option<&TestId> {
        self.checks.get_key_value(&TestId::of_command(name)).map(|(id, _)| id)
    }

    pub(super) fn timed_out(&self) -> Option<&Run> {
        self.runs.iter().find(|run| run.end == End::TimedOut)
    }

    /// The run that failed before a runner could start which `verify` shows: its own, or that of
    /// a later check.
    pub(super) fn died_early(&self, verify: &Self) -> Option<&Run> {
        self.runs.iter().find(|run| {
            let later = verify.runs.iter().skip_while(|it| it.check != run.check).skip(1);
            let stopped_one =
                || later.clone().any(|it| !it.is_opaque() && self.run_of(&it.check).is_none());
            run.is_opaque()
                && !run.succeeded()
                && run.role != CheckRole::Lint
                && (verify.shows_runner(&run.check) || stopped_one())
        })
    }

    /// Whether some tests could not be loaded, or a command failed before its runner started.
    pub(super) fn failed_to_load(&self, verify: &Self) -> bool {
        self.report.all().any(|(_, status)| status == Status::Unloadable)
            || self.died_early(verify).is_some()
    }

    /// The run whose output bears on `id`.
    pub(super) fn run_behind(&self, id: &TestId) -> Option<&Run> {
        let own = self.runs.iter().find(|run| run.shows(id));
        own.or_else(|| self.runs.iter().find(|run| !run.succeeded()))
    }

    /// The runner's reason for the status of `id`; empty if it gave none.
    pub(super) fn cause(&self, id: &TestId) -> &str {
        let is_whole =
            id.is_command() || id.suite() == WHOLE_RUN || !self.report.tests.contains_key(id);
        match self.report.message(id) {
            Some(message) if !id.is_command() => message,
            _ if is_whole => self.run_behind(id).map_or("", Run::likely_cause),
            _ => "",
        }
    }

    /// As much of that reason as a finding quotes.
    pub(super) fn said(&self, id: &TestId) -> String {
        format!("{:.MAX_CAUSE_CHARS$}", self.cause(id))
    }
}
