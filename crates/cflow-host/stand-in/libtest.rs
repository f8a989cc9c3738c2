//! Cargo's target runner: `cflow-libtest BINARY ARGUMENT...`. It reports the tests of a test binary,
//! and runs any other binary untouched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use crate::events::Events;
use crate::log::LogFile;
use crate::next::{self, Call};
use crate::records::Records;
use crate::run::{MAX_ARGUMENT_BYTES, OBSERVED, Run, path_in};

pub(crate) const RUNNER: &str = "cflow-libtest";
const OPTIONS_WITH_A_VALUE: [&str; 5] =
    ["--test-threads", "--color", "--format", "--shuffle-seed", "-Z"];

/// One run of a test binary.
struct Binary<'a> {
    call: &'a Call,
    run: &'a Run,
    path: &'a str,
    arguments: &'a [String],
    suite: String,
    /// The one test that nextest starts it for.
    only_test: Option<&'a str>,
    events: Events,
}

pub(crate) fn run(call: &Call, run: &Run, words: &[String]) -> io::Result<i32> {
    let Some((path, arguments)) = words.split_first().filter(|it| is_test_run(it.0, it.1)) else {
        return next::become_this(call.unchanged()?);
    };
    // The variable alone may be inherited from a nextest run that cflow itself is inside.
    let only_test = match arguments {
        [exact, name, uncaptured, ..] if exact == "--exact" && uncaptured == "--nocapture" => {
            path_in("NEXTEST").map(|_| name.as_str())
        }
        _ => None,
    };
    let events = Events::begin(run, if only_test.is_some() { "nextest" } else { "cargo-test" })?;
    let suite = suite_of(path, run);
    let binary = Binary { call, run, path, arguments, suite, only_test, events };
    let status = if binary.can_log() { binary.run_tests()? } else { binary.run_as_one_test()? };
    if status != 0 && only_test.is_some() && will_be_retried() {
        binary.events.withdraw()?;
    }
    Ok(status)
}

/// Only the binaries that Cargo builds for testing keep their hash in their name.
fn is_test_run(path: &str, arguments: &[String]) -> bool {
    let hash = path.trim_end_matches(".exe").rsplit('-').next().unwrap_or_default();
    let only_asks = |word: &String| matches!(&**word, "--list" | "--bench" | "--help" | "-h");
    hash.len() == 16
        && hash.chars().all(|c| c.is_ascii_hexdigit())
        && !arguments.iter().any(only_asks)
}

/// Of nextest's attempts at a test, only the last counts.
fn will_be_retried() -> bool {
    let number = |name| env::var(name).ok().and_then(|it| it.parse().ok()).unwrap_or(1_u32);
    number("NEXTEST_ATTEMPT") < number("NEXTEST_TOTAL_ATTEMPTS")
}

/// The crate's root file: the first source in the binary's dep-info file. Its path starts from the
/// workspace, which is the package's folder or one above it.
fn suite_of(binary: &str, run: &Run) -> String {
    let binary = binary.trim_end_matches(".exe");
    let dep_info = fs::read_to_string(format!("{binary}.d")).unwrap_or_default();
    let mut sources = dep_info.lines().filter(|line| !line.starts_with('#'));
    let root =
        sources.find_map(|line| line.strip_suffix(':')).unwrap_or_default().replace("\\ ", " ");
    let package = path_in("CARGO_MANIFEST_DIR").unwrap_or_else(|| PathBuf::from("."));
    if let Some(file) = package.ancestors().map(|it| it.join(&root)).find(|it| it.is_file()) {
        return run.name_of_file(&file);
    }
    let name = Path::new(binary).file_name().unwrap_or_default().to_string_lossy();
    let name = name.rsplit_once('-').map_or(&*name, |(name, _hash)| name);
    format!("{}/{name}", env::var("CARGO_PKG_NAME").unwrap_or_else(|_| ".".into()))
}

impl Binary<'_> {
    fn command(&self, arguments: &[String]) -> io::Result<Command> {
        let mut command = self.call.with(&[&[self.path.to_owned()], arguments].concat())?;
        command.env(OBSERVED, "1");
        Ok(command)
    }

    /// Imitations of libtest have a `--logfile` too, but with another meaning.
    fn can_log(&self) -> bool {
        !self.arguments.iter().any(|word| word.starts_with("--logfile"))
            && next::holds_text(self.path, "Write logs to the specified file")
            && next::holds_text(self.path, "RUST_TEST_SHUFFLE_SEED")
    }

    /// The tests that the user's filters select.
    fn list(&self) -> io::Result<BTreeSet<String>> {
        if let Some(name) = self.only_test {
            return Ok(BTreeSet::from([name.to_owned()]));
        }
        let listed = self.command(self.arguments)?.arg("--list").stdin(Stdio::null()).output()?;
        let mut names = BTreeSet::new();
        for line in String::from_utf8_lossy(&listed.stdout).lines() {
            let name = line.strip_suffix(": test").or(line.strip_suffix(": benchmark"));
            names.extend(name.map(String::from));
        }
        Ok(names)
    }

    fn run_tests(&self) -> io::Result<i32> {
        let Self { suite, events, .. } = self;
        let log = LogFile::new(self.run);
        let mut arguments = vec!["--logfile".to_owned(), log.path().display().to_string()];
        let mut queued = self.list()?;
        let needed = &queued - &self.run.skipped_in(suite);
        if needed.is_empty() && !queued.is_empty() {
            return Ok(0);
        }
        let fits = needed.iter().map(|name| name.len() + 1).sum::<usize>() < MAX_ARGUMENT_BYTES;
        if needed != queued && fits {
            arguments.extend(without_filters(self.arguments));
            arguments.push("--exact".into());
            arguments.extend(needed.iter().cloned());
            queued = needed;
        } else {
            arguments.extend_from_slice(self.arguments);
        }

        events.write(&["open", suite]);
        for name in &queued {
            events.write(&["queue", suite, name]);
        }
        let identify = |line: &str| {
            let (before, name) = line.rsplit_once(' ')?;
            let is_test = matches!(before, "ok" | "failed" | "ignored") || queued.contains(name);
            is_test.then(|| (suite.clone(), name.to_owned()))
        };
        let mut records = Records::default();
        let status = log
            .follow(&mut self.command(&arguments)?, |line| records.take(line, events, identify))?;
        if records.count < queued.len() {
            let message = format!("exit status {status} before every test had ended");
            events.write(&["suite", suite, "cut", &message]);
        } else {
            records.report_stray_failure(suite, status, events);
        }
        events.write(&["close", suite]);
        Ok(status)
    }

    /// A binary with a harness of its own is judged by its exit code.
    fn run_as_one_test(&self) -> io::Result<i32> {
        let Self { suite, events, .. } = self;
        let name = self.only_test.unwrap_or("(binary)");
        if self.run.skipped_in(suite).contains(name) {
            return Ok(0);
        }
        events.write(&["open", suite]);
        events.write(&["queue", suite, name]);
        let status = next::wait_for(&mut self.command(self.arguments)?)?;
        let outcome = if status == 0 { "passed" } else { "failed" };
        events.write(&["result", suite, name, outcome, &format!("exit status {status}")]);
        events.write(&["close", suite]);
        Ok(status)
    }
}

/// The options among `arguments` that pick no tests by name.
fn without_filters(arguments: &[String]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if word == "--skip" {
            words.next();
        } else if OPTIONS_WITH_A_VALUE.contains(&word.as_str()) {
            kept.push(word.clone());
            kept.extend(words.next().cloned());
        } else if word.starts_with('-')
            && !word.starts_with("--skip=")
            && word != "--exact"
            && word != "--"
        {
            kept.push(word.clone());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words;

    #[test]
    fn a_narrowed_run_keeps_every_option_but_the_filters() {
        let given = words("price --skip slow --exact --test-threads 1 --skip=x --ignored -- tax");
        assert_eq!(without_filters(&given), ["--test-threads", "1", "--ignored"]);
    }

    #[test]
    fn a_test_binary_is_known_by_its_hash_on_every_system() {
        assert!(is_test_run("deps/shop-0123456789abcdef", &[]));
        assert!(is_test_run(r"deps\shop-0123456789abcdef.exe", &[]));
        assert!(!is_test_run("debug/my-shop", &[]));
        assert!(!is_test_run("deps/shop-0123456789abcdef", &words("--list")));
    }
}
