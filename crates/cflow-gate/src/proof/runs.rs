//! The runs that a proof asks for, and what they showed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::report::{End, Report, Run, Status, TestId, WHOLE_RUN};

/// Which code and which tests a run has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// New code, new tests, in the live tree.
    Verify,
    /// Old code, new tests.
    Control,
    /// New code, old tests.
    Original,
    /// Old code, old tests.
    Baseline,
    /// New code, new tests, in the scratch tree.
    Sanity,
    /// New tests, with the new code gutted by the recipe of this index.
    Gutted(usize),
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Verify => "verify",
            Self::Control => "control",
            Self::Original => "original",
            Self::Baseline => "baseline",
            Self::Sanity => "sanity",
            Self::Gutted(_) => "gutted",
        })
    }
}

/// A run of every verify command.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    /// On which tree.
    pub stage: Stage,
    /// Tests that may be left out. All others run, known or not, so that none can vanish unseen.
    pub skip: BTreeSet<TestId>,
    /// Whether this repeats a run to see if its result holds, so that no earlier one may serve.
    pub is_rerun: bool,
}

impl Request {
    /// A first run of all tests.
    pub fn whole(stage: Stage) -> Self {
        Self { stage, skip: BTreeSet::new(), is_rerun: false }
    }

    pub(super) fn again(self) -> Self {
        Self { is_rerun: true, ..self }
    }
}

/// The runs made so far.
#[derive(Debug, Default)]
pub struct Runs(BTreeMap<Request, Observation>);

impl Runs {
    /// Adds what `request` showed.
    pub fn insert(&mut self, request: Request, seen: Observation) {
        self.0.insert(request, seen);
    }

    /// What `request` showed, or the request back if it has not been run.
    pub fn get(&self, request: Request) -> Result<&Observation, Request> {
        self.0.get(&request).ok_or(request)
    }
}

/// What the verify commands showed on one tree.
#[derive(Clone, Debug)]
pub struct Observation {
    runs: Vec<Run>,
    report: Report,
    /// Each command as one test. It passes unless it failed and no test's result says why.
    commands: BTreeMap<TestId, Status>,
}

impl Observation {
    /// Joins the runs, one for each command.
    pub fn new(runs: Vec<Run>) -> Self {
        let (mut report, mut commands) = (Report::default(), BTreeMap::new());
        for run in &runs {
            report.merge(&run.report);
            let status = match run.end {
                End::Exited(0) => Status::Passed,
                End::Exited(_) if run.report.has_failure() => Status::Passed,
                End::Exited(_) => Status::Failed,
                End::Hung | End::TimedOut => Status::Unfinished,
            };
            commands.insert(TestId::of_command(&run.command), status);
        }
        Self { runs, report, commands }
    }

    /// The results of all the commands together.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The run of each command.
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter()
    }

    /// Whether the same tests failed in both.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.failures().eq(other.failures())
    }

    /// Every test, suite and command that failed.
    pub fn failures(&self) -> impl Iterator<Item = &TestId> {
        self.results().filter(|(_, status)| status.is_bad()).map(|(id, _)| id)
    }

    pub(super) fn status(&self, id: &TestId) -> Option<Status> {
        if id.is_command() {
            return self.commands.get(id).copied();
        }
        self.report.status(id)
    }

    pub(super) fn is_bad(&self, id: &TestId) -> bool {
        self.status(id).is_some_and(Status::is_bad)
    }

    pub(super) fn is_good(&self, id: &TestId) -> bool {
        self.status(id).is_some_and(Status::is_good)
    }

    pub(super) fn is_opaque(&self, command: &str) -> bool {
        self.runs.iter().any(|run| run.command == command && run.is_opaque())
    }

    /// Every test and suite, and each command that failed for a reason of its own or shows no runner.
    pub(super) fn results(&self) -> impl Iterator<Item = (&TestId, Status)> {
        let commands = self.commands.iter().map(|(id, status)| (id, *status));
        self.report
            .all()
            .chain(commands.filter(|(id, status)| status.is_bad() || self.is_opaque(id.name())))
    }

    pub(super) fn passed(&self) -> impl Iterator<Item = &TestId> {
        self.results().filter(|(_, status)| *status == Status::Passed).map(|(id, _)| id)
    }

    pub(super) fn timed_out(&self) -> Option<&Run> {
        self.runs.iter().find(|run| run.end == End::TimedOut)
    }

    /// Whether some tests could not be loaded, or a command failed before its runner started.
    pub(super) fn failed_to_load(&self, verify: &Self) -> bool {
        let died_early = |run: &Run| {
            run.is_opaque() && run.end != End::Exited(0) && !verify.is_opaque(&run.command)
        };
        self.report.all().any(|(_, status)| status == Status::Unloadable)
            || self.runs.iter().any(died_early)
    }

    /// The runner's reason for the status of `id`, as the end of a sentence.
    pub(super) fn because(&self, id: &TestId) -> String {
        let failed = self.runs.iter().find(|run| {
            if id.is_command() { run.command == id.name() } else { run.report.has_failure() }
        });
        let is_whole =
            id.is_command() || id.suite() == WHOLE_RUN || !self.report.tests.contains_key(id);
        let cause =
            self.report.message(id).or_else(|| failed.filter(|_| is_whole).map(Run::likely_cause));
        match cause.filter(|cause| !cause.is_empty()) {
            Some(cause) => format!(": {}", cause.chars().take(300).collect::<String>()),
            None => ".".into(),
        }
    }
}

impl Run {
    /// Whether `test` is one of this run's results.
    pub(super) fn shows(&self, test: &TestId) -> bool {
        self.report.tests.contains_key(test) || *test == TestId::of_command(&self.command)
    }
}
