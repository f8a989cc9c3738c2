//! The reports of CTest, and of the GoogleTest programs that it runs.

use crate::report::{Case, Dialect, Status, TestId};

pub(super) const DIALECTS: &[Dialect] = &[
    Dialect { runner: "ctest", mark: None, identify },
    Dialect { runner: "gtest", mark: None, identify: |case, _| Some(case.plain_id()) },
];
/// The suite of the tests that only CTest names.
pub(super) const SUITE: &str = "ctest";

/// A GoogleTest program has a report of its own, unless it crashed. What it printed only chooses a
/// name for CTest's result, or drops a result which that report repeats.
fn identify(case: &mut Case, _: &str) -> Option<TestId> {
    let begun: Vec<_> =
        case.text.lines().filter_map(|it| it.strip_prefix("[ RUN      ] ")).collect();
    let has_crashed = case.status == Status::Failed && !case.text.contains(" FAILED TEST");
    let is_one_test = case.text.contains("[==========] Running 1 test ");
    if case.status == Status::Failed {
        case.message = reason(&case.text).unwrap_or(&case.message).to_owned();
    }
    match begun.last().and_then(|name| name.trim().split_once('.')) {
        Some((suite, name)) if has_crashed || (is_one_test && case.status == Status::Failed) => {
            Some(TestId::new(suite, name))
        }
        // Programs that run side by side may overwrite each other's report.
        Some((suite, name)) if is_one_test && !case.text.contains("[  SKIPPED ]") => {
            Some(TestId::new(suite, name))
        }
        _ if case.text.contains("[==========] Running ") && !has_crashed => None,
        _ => Some(TestId::new(SUITE, &case.name)),
    }
}

/// The assertion that failed, in the forms of GoogleTest, Catch2, Unity and `assert`.
fn reason(printed: &str) -> Option<&str> {
    let mut lines = printed.lines().map(str::trim);
    let first = lines.find(|line| {
        [": Failure", ": FAILED", ":FAIL", "Assertion"].iter().any(|it| line.contains(it))
    })?;
    if first.ends_with("Failure") || first.ends_with("FAILED:") {
        lines.next()
    } else {
        Some(first)
    }
}
