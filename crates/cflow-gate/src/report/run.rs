//! One run of one check.

use serde::{Deserialize, Serialize};

use super::{Report, TestId};
use crate::check::CheckRole;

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

/// One check, run once on one tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// The name of the check.
    pub check: String,
    /// What the check is for.
    pub role: CheckRole,
    /// Its command.
    pub command: String,
    /// How it ended.
    pub end: End,
    /// How long it took.
    pub millis: u64,
    /// What its runners reported.
    pub report: Report,
    /// In a traced run, the markers that were reached.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reached: Vec<Reached>,
    /// The start and the end of its standard output.
    pub stdout: String,
    /// The start and the end of its standard error.
    pub stderr: String,
}

/// A marker that a test reached.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reached {
    pub(crate) marker: usize,
    /// How the path of the test's suite ends or begins; empty if the marker could not tell.
    pub(crate) file: String,
    /// The test's name; empty if the marker could not tell.
    pub(crate) test: String,
}

impl Reached {
    /// Reads the lines that the markers of one run wrote.
    pub fn all_in(text: &str) -> Vec<Self> {
        let mut all = std::collections::BTreeSet::new();
        for line in text.lines() {
            if let [marker, file, test] = line.splitn(3, '\t').collect::<Vec<_>>()[..]
                && let Ok(marker) = marker.parse()
            {
                all.insert(Self { marker, file: file.into(), test: test.into() });
            }
        }
        all.into_iter().collect()
    }
}

impl Run {
    /// Whether it exited with zero.
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }

    /// Whether the command showed no runner, so that only its exit code is known.
    pub(crate) fn is_opaque(&self) -> bool {
        self.report.runners.is_empty()
    }

    /// The check, taken as one test.
    pub(crate) fn id(&self) -> TestId {
        TestId::of_command(&self.check)
    }

    /// Whether `test` is one of this run's results.
    pub(crate) fn shows(&self, test: &TestId) -> bool {
        self.report.tests.contains_key(test)
            || self.report.suites.contains_key(test)
            || (test.is_command() && test.name() == self.check)
    }

    /// The run with `mask` applied to all its text, test names too, so that it reads the same once
    /// it is stored without its secrets.
    #[must_use]
    pub fn redacted(self, mask: impl Fn(&str) -> String) -> Self {
        let mut report = Report { runners: self.report.runners.clone(), ..Report::EMPTY };
        for (id, status) in self.report.all() {
            let message = self.report.messages.get(id).map_or("", String::as_str);
            report.note(TestId(mask(&id.0)), status, &mask(message));
        }
        Self { report, stdout: mask(&self.stdout), stderr: mask(&self.stderr), ..self }
    }
}
