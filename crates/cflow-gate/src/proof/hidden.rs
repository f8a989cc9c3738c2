//! Tests that judge a change without being in the work tree: the policy's, or a tester's.

use cflow_core::RepoPath;
use serde::{Deserialize, Serialize};

use super::Observation;
use crate::report::{Report, Status, TestId};

/// Where such tests are kept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HiddenTests {
    /// A git ref, which starts with `refs/`, or else a folder.
    pub place: String,
    /// The folder of the tree from which `place` is found, and over which a folder is laid.
    pub folder: RepoPath,
    /// Whether an agent wrote them, so that they may be what is wrong.
    pub by_tester: bool,
}

/// A hidden test that fails. Only a person is shown it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HiddenFailure {
    /// Its name.
    pub test: String,
    /// The runner's reason; empty if it gave none.
    pub cause: String,
}

/// What newly fails in `seen`, a run with hidden tests. One of those that is skipped counts too,
/// since the code can have it skipped.
pub(super) fn not_passed<'a>(seen: &'a Observation, verify: &Observation) -> Vec<&'a TestId> {
    let counts = |(test, status): &(&TestId, Status)| match status {
        Status::Skipped => verify.status(test).is_none(),
        _ => status.is_bad() && !verify.is_bad(test),
    };
    seen.results().filter(counts).map(|(test, _)| test).collect()
}

/// What fails in `seen` and not in `verify`, and `seen` without a word of the hidden tests in it.
pub(super) fn mask(seen: Observation, verify: &Observation) -> (Vec<HiddenFailure>, Observation) {
    let mut failures = Vec::new();
    for test in not_passed(&seen, verify) {
        let cause = if seen.is_bad(test) { seen.cause(test) } else { "It was skipped." };
        failures.push(HiddenFailure { test: test.to_string(), cause: cause.into() });
    }
    let mut number = 0;
    let masked = seen.with_runs_edited(|run| {
        let mut report = Report { runners: run.report.runners.clone(), ..Report::EMPTY };
        for (id, status) in run.report.all() {
            number += 1;
            let is_known = verify.status(id).is_some();
            let id = if is_known { id.clone() } else { TestId::new("hidden", &number.to_string()) };
            report.note(id, status, "");
        }
        run.report = report;
        run.stdout.clear();
        run.stderr.clear();
    });
    (failures, masked)
}
