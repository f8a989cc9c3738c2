//! Stands in for `go`: has `go test` run its binaries through [`RUNNER`], which also rules out cached
//! results, and records its exit code, which is all there is to see of a compile error.

use std::{env, io};

use crate::events::Events;
use crate::next::{self, Call};
use crate::run::Run;

pub(crate) const RUNNER: &str = "cflow-gotest";

pub(crate) fn run(call: &Call, run: &Run, arguments: &[String]) -> io::Result<i32> {
    let Some((arguments, own_runner)) = rewritten(arguments) else {
        return next::become_this(call.unchanged()?);
    };
    let flags = env::var("GOFLAGS").unwrap_or_default();
    let in_flags = flags.split_whitespace().rev().find_map(|flag| flag.strip_prefix("-exec="));
    let mut go = call.with(&arguments)?;
    go.env("CFLOW_GO_EXEC", own_runner.or(in_flags).unwrap_or_default());
    let events = Events::begin(run, "go-test")?;
    let status = next::wait_for(&mut go)?;
    events.write(&["exit", &status.to_string()]);
    Ok(status)
}

/// The arguments of a test run, and the user's own `-exec` program. `None` for any other call.
fn rewritten(arguments: &[String]) -> Option<(Vec<&str>, Option<&str>)> {
    let words: Vec<_> = arguments.iter().map(String::as_str).collect();
    // `-C` must come first: before `test`, or right after it.
    let after_folder = |at: usize| match words.get(at) {
        Some(&"-C") => words.len().min(at + 2),
        Some(word) if word.starts_with("-C=") => at + 1,
        _ => at,
    };
    let test = after_folder(0);
    if words.get(test) != Some(&"test") || words.iter().any(|it| matches!(*it, "-c" | "-h" | "-n"))
    {
        return None;
    }
    let (start, rest) = words.split_at(after_folder(test + 1));
    let mut rewritten = [start, &["-exec", RUNNER]].concat();
    let mut own_runner = None;
    let mut rest = rest.iter().copied();
    while let Some(word) = rest.next() {
        let (flag, value) = word.split_once('=').map_or((word, None), |it| (it.0, Some(it.1)));
        match flag {
            "-exec" | "--exec" => own_runner = value.or_else(|| rest.next()),
            "-failfast" | "--failfast" => {}
            "-args" | "--args" => rewritten.extend([word].into_iter().chain(&mut rest)),
            _ => rewritten.push(word),
        }
    }
    Some((rewritten, own_runner))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words;

    #[test]
    fn the_runner_follows_test_and_its_folder_and_the_users_own_is_kept() {
        for (given, expected) in [
            ("test", Some(("test -exec cflow-gotest", None))),
            ("-C a test -failfast ./...", Some(("-C a test -exec cflow-gotest ./...", None))),
            ("test -C a -exec x .", Some(("test -C a -exec cflow-gotest .", Some("x")))),
            (
                "test -exec=x -args -exec y",
                Some(("test -exec cflow-gotest -args -exec y", Some("x"))),
            ),
            ("test -c", None),
            ("build test", None),
            ("-C", None),
        ] {
            let given = words(given);
            let found = rewritten(&given).map(|(words, own)| (words.join(" "), own));
            assert_eq!(found, expected.map(|(text, own)| (text.to_owned(), own)));
        }
    }
}
