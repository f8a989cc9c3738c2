//! What a test runner reported, test by test, in a form that is the same for every runner.
//!
//! A runner reaches cflow in one of two ways: a probe writes [`events`](Report::add_events) from
//! inside it, or it writes [JUnit XML](Report::add_junit). Its printed output is never read.

mod events;
mod junit;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use cflow_audit::Redactor;
use serde::{Deserialize, Serialize};

/// The suite that stands for a whole run.
pub const WHOLE_RUN: &str = "*";
/// The runner's name when only a JUnit file is known of it.
pub const JUNIT: &str = "junit";

const COMMAND_SUITE: &str = "$";
const DOCTEST: &str = "doctest ";

/// Names a test in every tree alike: its suite (a file, crate root or package), `::`, its name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TestId(String);

impl TestId {
    /// The test `name` in `suite`. Without a name, the suite itself.
    pub fn new(suite: &str, name: &str) -> Self {
        Self(format!("{suite}::{name}"))
    }

    /// A whole command, taken as one test that its exit code decides.
    pub(crate) fn of_command(text: &str) -> Self {
        Self::new(COMMAND_SUITE, text)
    }

    /// The file, crate root or package that holds the test.
    pub fn suite(&self) -> &str {
        self.0.split_once("::").map_or(&self.0, |(suite, _)| suite)
    }

    /// The test's path inside its suite.
    pub fn name(&self) -> &str {
        self.0.split_once("::").map_or("", |(_, name)| name)
    }

    /// Whether this is a whole command.
    pub(crate) fn is_command(&self) -> bool {
        self.suite() == COMMAND_SUITE
    }

    /// Whether this is an example in documentation.
    pub fn is_doctest(&self) -> bool {
        self.name().starts_with(DOCTEST)
    }

    /// The test that this one is a subtest of, or the group that it is in.
    pub fn parent(&self) -> Option<Self> {
        self.name().rsplit_once("::").map(|(parent, _)| Self::new(self.suite(), parent))
    }

    /// Whether a function or group called `name` is on the test's path.
    pub(crate) fn passes_through(&self, name: &str) -> bool {
        let is_it = |part: &str| {
            part.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with('['))
        };
        self.name().split("::").any(is_it)
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.suite(), self.name()) {
            (COMMAND_SUITE, command) => command,
            (WHOLE_RUN, "") => "the test suite",
            (suite, "") => suite,
            _ => &self.0,
        })
    }
}

/// How a test or a suite ended. Of two results for one test, the greater stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Skipped, ignored, or failed as it was expected to.
    Skipped,
    /// Passed.
    Passed,
    /// Passed where a failure was demanded.
    UnexpectedPass,
    /// Queued, and never given a result.
    Unfinished,
    /// Could not be imported or compiled.
    Unloadable,
    /// Failed.
    Failed,
}

impl Status {
    /// Whether the test did not get through its checks.
    pub fn is_bad(self) -> bool {
        self >= Self::Unfinished
    }

    /// Whether the test got through its checks.
    pub(crate) fn is_good(self) -> bool {
        matches!(self, Self::Passed | Self::UnexpectedPass)
    }
}

/// The results of one run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// The runners that took part. Empty if the command showed none.
    pub runners: BTreeSet<String>,
    /// Each test that was collected.
    pub tests: BTreeMap<TestId, Status>,
    /// Suites that were skipped whole, did not load, failed as a whole or were cut short.
    pub suites: BTreeMap<TestId, Status>,
    /// The runner's reason for a bad status, where it gave one.
    pub messages: BTreeMap<TestId, String>,
}

impl Report {
    /// The report of no run.
    pub const EMPTY: Self = Self {
        runners: BTreeSet::new(),
        tests: BTreeMap::new(),
        suites: BTreeMap::new(),
        messages: BTreeMap::new(),
    };

    /// The status of a test or a suite. A test without a result shares the fate of its suite.
    pub fn status(&self, id: &TestId) -> Option<Status> {
        let of_suite = |suite| self.suites.get(&TestId::new(suite, ""));
        self.tests.get(id).or_else(|| of_suite(id.suite())).or_else(|| of_suite(WHOLE_RUN)).copied()
    }

    /// The runner's reason for the status of `id`.
    pub fn message(&self, id: &TestId) -> Option<&str> {
        let ids = [id.clone(), TestId::new(id.suite(), ""), TestId::new(WHOLE_RUN, "")];
        ids.iter().find_map(|id| self.messages.get(id)).map(String::as_str)
    }

    /// Every test and suite that has a status.
    pub fn all(&self) -> impl Iterator<Item = (&TestId, Status)> {
        self.tests.iter().chain(&self.suites).map(|(id, status)| (id, *status))
    }

    /// Whether something has started and has no result.
    pub fn is_cut_short(&self) -> bool {
        self.all().any(|(_, status)| status == Status::Unfinished)
    }

    /// Whether some result accounts for a runner's failing exit code.
    pub fn has_failure(&self) -> bool {
        self.all().any(|(_, status)| status > Status::Passed)
    }

    /// Adds a result for a test, or for a suite if `id` has no name.
    pub fn note(&mut self, id: TestId, status: Status, message: &str) {
        if status.is_bad() && !message.is_empty() {
            self.messages.entry(id.clone()).or_insert_with(|| message.chars().take(300).collect());
        }
        let results = if id.name().is_empty() { &mut self.suites } else { &mut self.tests };
        let known = results.entry(id).or_insert(status);
        *known = status.max(*known);
    }

    /// Adds all that `other` reports.
    pub fn merge(&mut self, other: &Self) {
        self.runners.extend(other.runners.iter().cloned());
        for (id, status) in other.all() {
            self.note(id.clone(), status, other.messages.get(id).map_or("", String::as_str));
        }
    }
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    /// With this exit code; 128 and the number for a signal.
    Exited(i32),
    /// Stopped, because its tests had made no progress for far longer than the verify run took.
    Hung,
    /// Stopped at the time limit.
    TimedOut,
}

impl End {
    /// The exit code; -1 if the command was stopped.
    pub fn exit_code(self) -> i32 {
        if let Self::Exited(code) = self { code } else { -1 }
    }
}

/// One command, run once on one tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// The command.
    pub command: String,
    /// How it ended.
    pub end: End,
    /// How long it took.
    pub millis: u64,
    /// What its runners reported.
    pub report: Report,
    /// The start and the end of its standard output.
    pub stdout: String,
    /// The start and the end of its standard error.
    pub stderr: String,
}

impl Run {
    /// Whether the command showed no runner, so that only its exit code is known.
    pub(crate) fn is_opaque(&self) -> bool {
        self.report.runners.is_empty()
    }

    /// The run with secrets masked, in test names too, so that it reads the same once stored.
    #[must_use]
    pub fn redacted(self, redactor: &Redactor) -> Self {
        let mask = |text: &str| redactor.text(text).into_owned();
        let mut report = Report { runners: self.report.runners.clone(), ..Report::EMPTY };
        for (id, status) in self.report.all() {
            let message = self.report.messages.get(id).map_or("", String::as_str);
            report.note(TestId(mask(&id.0)), status, &mask(message));
        }
        Self { report, stdout: mask(&self.stdout), stderr: mask(&self.stderr), ..self }
    }

    /// The line of output most likely to say why the command failed. It is shown, never judged.
    pub(crate) fn likely_cause(&self) -> &str {
        let lines = || self.stderr.lines().chain(self.stdout.lines()).map(str::trim);
        let error = lines().find(|line| line.starts_with("error") || line.contains("Error:"));
        let last = |text| str::lines(text).map(str::trim).rfind(|line| !line.is_empty());
        error.or_else(|| last(&self.stderr)).or_else(|| last(&self.stdout)).unwrap_or_default()
    }
}
