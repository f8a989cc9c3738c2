//! Stands in for `cargo`: makes a test run go on after a failure, and records its exit code, which
//! is all there is to see of a compile error.

use std::io;

use crate::events::Events;
use crate::next::{self, Call};
use crate::run::Run;

const OPTIONS_WITH_A_VALUE: [&str; 8] =
    ["--color", "--config", "--config-file", "--manifest-path", "--profile", "-P", "-C", "-Z"];

pub(crate) fn run(call: &Call, run: &Run, arguments: &[String]) -> io::Result<i32> {
    let runner = runner_of(arguments);
    let mut cargo = call.with(&rewritten(arguments, runner.is_some(), run.live_root.is_some()))?;
    let Some(runner) = runner else { return next::become_this(cargo) };
    let events = Events::begin(run, runner)?;
    let status = next::wait_for(&mut cargo)?;
    events.write(&["exit", &status.to_string()]);
    Ok(status)
}

/// The runner that `arguments` start, if they start one.
fn runner_of(arguments: &[String]) -> Option<&'static str> {
    let mut command = Vec::new();
    let mut words = arguments.iter().map(String::as_str).take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        if matches!(word, "--no-run" | "-h" | "--help") {
            return None;
        } else if OPTIONS_WITH_A_VALUE.contains(&word) {
            words.next();
        } else if !word.starts_with(['-', '+']) {
            command.push(word);
        }
    }
    match command[..] {
        ["test" | "t", ..] => Some("cargo-test"),
        ["nextest", "run" | "r", ..] => Some("nextest"),
        _ => None,
    }
}

fn rewritten(arguments: &[String], runs_tests: bool, is_scratch: bool) -> Vec<&str> {
    let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    let mut rewritten = Vec::new();
    let mut own = arguments[..end].iter().map(String::as_str);
    while let Some(word) = own.next() {
        let option = word.split('=').next().unwrap_or_default();
        let word = match option {
            // A scratch copy may pair the manifest of one tree with the lock file of another.
            "--locked" if is_scratch => continue,
            "--frozen" if is_scratch => "--offline",
            "--no-fail-fast" | "--nff" | "--fail-fast" | "--ff" | "--max-fail" if runs_tests => {
                if word == "--max-fail" {
                    own.next();
                }
                continue;
            }
            _ => word,
        };
        // Cargo refuses a flag that is given twice.
        if word != "--offline" || !rewritten.contains(&word) {
            rewritten.push(word);
        }
    }
    if runs_tests {
        rewritten.push("--no-fail-fast");
    }
    rewritten.extend(arguments[end..].iter().map(String::as_str));
    rewritten
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words;

    #[test]
    fn a_test_run_never_stops_early_and_the_scratch_copy_ignores_the_lock() {
        for (given, in_scratch) in [
            ("test --locked -- --locked", "test --no-fail-fast -- --locked"),
            ("+stable t --frozen --offline", "+stable t --offline --no-fail-fast"),
            ("nextest run --max-fail 2 --ff --max-fail=1 x", "nextest run x --no-fail-fast"),
            ("--color test build --locked", "--color test build"),
            ("test --no-run --no-fail-fast", "test --no-run --no-fail-fast"),
        ] {
            let given = words(given);
            assert_eq!(rewritten(&given, runner_of(&given).is_some(), true).join(" "), in_scratch);
        }
        assert_eq!(rewritten(&words("build --locked"), false, false), ["build", "--locked"]);
    }
}
