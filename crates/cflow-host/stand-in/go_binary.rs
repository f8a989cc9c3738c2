//! The `-exec` program of `go test`: `cflow-gotest BINARY ARGUMENT...`, run in the package's folder.
//!
//! With `-test.v=test2json`, the testing package marks its own lines with ^V. Only those count.

use std::io::{self, Write};
use std::path::Path;

use crate::events::Events;
use crate::log;
use crate::next::{self, Call};
use crate::run::{MAX_ARGUMENT_BYTES, OBSERVED, Run};

const FRAME: u8 = 0x16;
/// Since Go 1.25, framed output also brackets each error with these.
const ERROR_BRACKETS: [u8; 2] = [0x0e, 0x0f];

/// What the test binary of one package has printed so far.
struct Package {
    suite: String,
    root: String,
    events: Events,
    /// The value that the user gave `-test.v`.
    verbosity: String,
    has_started: bool,
    has_failure: bool,
    has_ended: bool,
}

pub(crate) fn run(call: &Call, run: &Run, words: &[String]) -> io::Result<i32> {
    let Some((binary, given)) = words.split_first().filter(|it| is_framed_test_run(it.0, it.1))
    else {
        return next::become_this(call.unchanged()?);
    };
    let suite = run.name_of_folder(Path::new("."));
    let mut arguments = vec![binary.clone(), "-test.v=test2json".into()];
    let skipped: Vec<_> =
        run.skipped_in(&suite).into_iter().filter(|it| !it.contains(':')).collect();
    let pattern = format!("-test.skip=^({})$", skipped.join("|"));
    // First, so that a `-skip` of the user's own overrides it.
    if !skipped.is_empty() && pattern.len() < MAX_ARGUMENT_BYTES {
        arguments.push(pattern);
    }
    let mut verbosity = "false";
    for word in given {
        match word.split_once('=').unwrap_or((word, "true")) {
            ("-test.v", value) => verbosity = value,
            ("-test.failfast", _) => {}
            _ => arguments.push(word.clone()),
        }
    }
    let mut command = call.with(&arguments)?;
    command.env(OBSERVED, "1");

    let mut package = Package {
        suite,
        root: run.root.display().to_string(),
        events: Events::begin(run, "go-test")?,
        verbosity: verbosity.to_owned(),
        has_started: false,
        has_failure: false,
        has_ended: false,
    };
    package.events.write(&["open", &package.suite]);
    let status = log::follow_output(command, |line| package.take(line))?;
    package.report_ending(status);
    io::stdout().flush()?;
    Ok(status)
}

/// Framing came with Go 1.20, as did the flag that this help text is for.
fn is_framed_test_run(binary: &str, arguments: &[String]) -> bool {
    !arguments.iter().any(|word| word.starts_with("-test.list"))
        && next::holds_text(binary, "do not list or run tests matching")
}

impl Package {
    /// Reports `line`, and prints as much of it as the user's own verbosity would have.
    fn take(&mut self, line: &[u8]) {
        let mut shown = line.to_vec();
        if let Some(at) = line.iter().rposition(|byte| *byte == FRAME) {
            let framed = String::from_utf8_lossy(&line[at + 1..]);
            let framed = framed.trim();
            self.report(framed);
            let is_shown = match self.verbosity.as_str() {
                "true" => !framed.starts_with("=== NAME"),
                _ => framed.starts_with("--- FAIL: ") || matches!(framed, "PASS" | "FAIL"),
            };
            if !is_shown {
                shown.truncate(at);
            }
        }
        shown.retain(|byte| *byte != FRAME && !ERROR_BRACKETS.contains(byte));
        let _ = io::stdout().write_all(if self.verbosity == "test2json" { line } else { &shown });
    }

    fn report(&mut self, framed: &str) {
        self.has_ended |= matches!(framed, "PASS" | "FAIL");
        if let Some(name) = framed.strip_prefix("=== RUN   ") {
            // A benchmark gets no verdict unless it fails.
            if !name.starts_with("Benchmark") {
                self.events.write(&["queue", &self.suite, &self.name(name)]);
                self.has_started = true;
            }
            return;
        }
        let (status, name) = match framed.split_once(": ") {
            Some(("--- PASS", name)) => ("passed", name),
            Some(("--- SKIP", name)) => ("skipped", name),
            Some(("--- FAIL", name)) => ("failed", name),
            _ => return,
        };
        self.has_failure |= status == "failed";
        let name = name.rsplit_once(" (").map_or(name, |(name, _time)| name);
        self.events.write(&["result", &self.suite, &self.name(name), status]);
    }

    fn name(&self, printed: &str) -> String {
        printed.replace(&self.root, "<root>").replace('/', "::")
    }

    fn report_ending(&self, status: i32) {
        let ending = match status {
            _ if self.has_ended && (status == 0 || self.has_failure) => None,
            _ if self.has_ended => Some(("failed", ", though no test failed")),
            _ if self.has_started => Some(("cut", " before every test had run")),
            0 => Some(("skipped", " without running its tests")),
            _ => Some(("failed", " before any test had run")),
        };
        if let Some((outcome, when)) = ending {
            self.events.write(&[
                "suite",
                &self.suite,
                outcome,
                &format!("exit status {status}{when}"),
            ]);
        }
        self.events.write(&["close", &self.suite]);
    }
}
