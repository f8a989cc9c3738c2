//! Stands in for `ctest`. A GoogleTest binary that is one test to CTest reports its own tests too.

use std::path::Path;
use std::{fs, io};

use crate::events::Events;
use crate::junit;
use crate::next::{self, Call};
use crate::run::{Run, path_in};

/// CTest refuses a larger expression.
const MAX_PATTERN_BYTES: usize = 10_000;
/// With these, CTest lists tests or drives a dashboard.
const OTHER_MODES: [&str; 10] = [
    "--build-and-test",
    "--help",
    "--list-presets",
    "--print-labels",
    "--show-only",
    "--version",
    "-D",
    "-N",
    "-S",
    "-h",
];

pub(crate) fn run(call: &Call, run: &Run, mut arguments: Vec<String>) -> io::Result<i32> {
    if arguments
        .iter()
        .any(|word| OTHER_MODES.contains(&word.split('=').next().unwrap_or_default()))
    {
        return next::become_this(call.unchanged()?);
    }
    arguments.retain(|word| word != "--stop-on-failure");
    let report = junit::report_file(&mut arguments, 0, "--output-junit", run);
    let report =
        Path::new(junit::value_of(&arguments, &["--test-dir"]).unwrap_or(".")).join(report);

    let skipped = run.skipped_tests();
    let pattern = pattern_of(&skipped);
    let can_narrow = !skipped.is_empty() && pattern.len() < MAX_PATTERN_BYTES;
    if can_narrow && junit::value_of(&arguments, &["-E", "--exclude-regex"]).is_none() {
        arguments.retain(|word| !word.starts_with("--no-tests"));
        arguments.extend(["--no-tests=ignore".into(), "-E".into(), pattern]);
    }
    let mut ctest = call.with(&arguments)?;
    if can_narrow && path_in("GTEST_FILTER").is_none() {
        let names: Vec<_> = skipped.iter().map(|(suite, name)| format!("{suite}.{name}")).collect();
        ctest.env("GTEST_FILTER", format!("-{}", names.join(":")));
    }
    let own_reports = run.folder.join(format!("gtest-{}", std::process::id()));
    ctest
        .env("GTEST_OUTPUT", format!("xml:{}{}", own_reports.display(), std::path::MAIN_SEPARATOR));

    let status = junit::watch(ctest, "ctest", &report, run)?;
    for file in fs::read_dir(own_reports).into_iter().flatten() {
        junit::hand_over(&Events::begin(run, "gtest")?, &file?.path(), run)?;
    }
    Ok(status)
}

/// Matches the names by which CTest knows `tests`.
fn pattern_of(tests: &[(String, String)]) -> String {
    let mut names = Vec::new();
    for (suite, name) in tests {
        let name = if suite == "ctest" { name.clone() } else { format!("{suite}.{name}") };
        let mut escaped = String::new();
        for c in name.chars() {
            if r"\^$.[]|()?*+".contains(c) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        names.push(escaped);
    }
    format!("^({})$", names.join("|"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_matched_as_text() {
        let tests = [("ctest", "a (b|c)"), ("Price", "Total")].map(|it| (it.0.into(), it.1.into()));
        assert_eq!(pattern_of(&tests), r"^(a \(b\|c\)|Price\.Total)$");
    }
}
