//! What a test runner reported, test by test, in a form that is the same for every runner.
//!
//! A runner reaches cflow in one of two ways: a probe writes [`events`](Report::add_events) from
//! inside it, or it writes [JUnit XML](Report::add_junit). Its printed output is quoted in
//! findings, and never makes a pass.

mod events;
mod junit;
mod printed;
mod run;
mod trx;
mod volatile;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::junit::{Case, Dialect};
pub(crate) use self::printed::Complaint;
pub use self::run::{End, Reached, Run};
pub(crate) use self::volatile::{Likeness, without_volatile_words};

/// The suite that stands for a whole run.
pub const WHOLE_RUN: &str = "*";
/// What people read for that.
pub(crate) const WHOLE_SUITE: &str = "the test suite";
/// The runner's name when only a JUnit file is known of it.
pub const JUNIT: &str = "junit";
const TRX: &str = "trx";
/// Maven's runner, which is also known only by its files, and which can be told what to leave out.
pub(crate) const SUREFIRE: &str = "surefire";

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

    /// The check called `name`, taken as one test that its exit code decides.
    pub(crate) fn of_command(name: &str) -> Self {
        Self::new(COMMAND_SUITE, name)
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

    /// The names of the functions and groups on the test's path, with and without parameters.
    pub(crate) fn path_names(&self) -> impl Iterator<Item = &str> {
        self.name().split("::").flat_map(|part| {
            let starts =
                part.match_indices(['[', '(', '{']).chain(part.match_indices(" with data set"));
            starts.map(|(at, _)| &part[..at]).chain([part])
        })
    }

    /// The test's own name, without its groups.
    pub(crate) fn leaf(&self) -> &str {
        self.name().rsplit("::").next().unwrap_or_default().trim_start_matches(DOCTEST)
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.suite(), self.name()) {
            (COMMAND_SUITE, command) => command,
            (WHOLE_RUN, "") => WHOLE_SUITE,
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
        matches!(self, Self::Unfinished | Self::Unloadable | Self::Failed)
    }

    /// Whether a runner counts it against the run.
    pub(crate) fn is_red(self) -> bool {
        self.is_bad() || self == Self::UnexpectedPass
    }

    /// Whether the test got through its checks.
    pub(crate) fn is_good(self) -> bool {
        matches!(self, Self::Passed | Self::UnexpectedPass)
    }
}

/// The results of one run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredReport", into = "StoredReport")]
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

/// Names are values here, not keys: the store masks whatever stands under a key such as `password`.
#[derive(Serialize, Deserialize)]
struct StoredReport {
    runners: BTreeSet<String>,
    results: Vec<(TestId, Status)>,
    messages: Vec<(TestId, String)>,
}

impl From<Report> for StoredReport {
    fn from(report: Report) -> Self {
        let results = report.tests.into_iter().chain(report.suites).collect();
        Self { runners: report.runners, results, messages: report.messages.into_iter().collect() }
    }
}

impl From<StoredReport> for Report {
    fn from(stored: StoredReport) -> Self {
        let (suites, tests) = stored.results.into_iter().partition(|(id, _)| id.name().is_empty());
        Self {
            runners: stored.runners,
            tests,
            suites,
            messages: stored.messages.into_iter().collect(),
        }
    }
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

    /// The tests of `suite`.
    pub(crate) fn tests_of(&self, suite: &TestId) -> impl Iterator<Item = &TestId> {
        self.starting_with(if suite.suite() == WHOLE_RUN { String::new() } else { suite.0.clone() })
    }

    /// The tests below `parent`, however deep.
    pub(crate) fn subtests_of(&self, parent: &TestId) -> impl Iterator<Item = &TestId> + use<'_> {
        self.starting_with(format!("{}::", parent.0))
    }

    fn starting_with(&self, start: String) -> impl Iterator<Item = &TestId> + use<'_> {
        let later = self.tests.range(TestId(start.clone())..).map(|(id, _)| id);
        later.take_while(move |id| id.0.starts_with(&start))
    }

    /// Whether something has started and has no result.
    pub fn is_cut_short(&self) -> bool {
        self.all().any(|(_, status)| status == Status::Unfinished)
    }

    /// Whether a probe took part, so that it does not rest on files that were found in the tree.
    pub fn is_from_probe(&self) -> bool {
        self.runners.iter().any(|runner| ![JUNIT, SUREFIRE, TRX].contains(&&**runner))
    }

    /// Whether its runner can leave tests out of a run.
    pub fn can_be_narrowed(&self) -> bool {
        self.is_from_probe() || self.runners.contains(SUREFIRE)
    }

    /// Whether some result accounts for a runner's failing exit code.
    pub fn has_failure(&self) -> bool {
        self.all().any(|(_, status)| status.is_red())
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
