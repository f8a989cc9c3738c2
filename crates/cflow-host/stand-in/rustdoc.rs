//! Stands in for rustdoc, and reports the examples of `rustdoc --test`. Nothing is opened or queued:
//! examples are compiled as they run, and compiling must not pass for a hang.

use std::io;
use std::path::Path;

use crate::events::Events;
use crate::log::LogFile;
use crate::next::{self, Call};
use crate::records::Records;
use crate::run::{OBSERVED, Run, path_in};

pub(crate) const NAME: &str = "cflow-rustdoc";

pub(crate) fn run(call: &Call, run: &Run, mut arguments: Vec<String>) -> io::Result<i32> {
    let is_taken = |word: &String| word.ends_with("--list") || word.contains("--logfile");
    if !arguments.iter().any(|word| word == "--test") || arguments.iter().any(is_taken) {
        return next::become_this(call.unchanged()?);
    }
    for file in files_to_skip(run) {
        arguments.extend(["--test-args".into(), format!("--skip={file}")]);
    }
    let log = LogFile::new(run);
    arguments.extend(["--test-args".into(), format!("--logfile={}", log.path().display())]);
    let mut rustdoc = call.with(&arguments)?;
    rustdoc.env(OBSERVED, "1");

    let events = Events::begin(run, "cargo-test")?;
    let mut records = Records::default();
    let take = |line: &[u8]| records.take(line, &events, |line| identify(line, run));
    let status = log.follow(&mut rustdoc, take)?;
    records.report_stray_failure("*", status, &events);
    Ok(status)
}

/// An example is called `FILE - ITEM (line N)`, with no item for the crate's own.
fn identify(record: &str, run: &Run) -> Option<(String, String)> {
    let (title, rest) = record.rsplit_once("(line ")?;
    let line: u32 = rest.split(')').next()?.parse().ok()?;
    let (mut file, item) = title.rsplit_once(" - ")?;
    // The file follows a status or a message, and may hold spaces itself.
    while let Some((_, rest)) = file.split_once(' ').filter(|_| !Path::new(file).is_file()) {
        file = rest;
    }
    Some((run.name_of_file(Path::new(file)), format!("doctest {item}(line {line})")))
}

/// This package's files whose examples need not run, as rustdoc calls them. Those of other packages
/// stay out, since `--skip` matches any part of a name.
fn files_to_skip(run: &Run) -> Vec<String> {
    let prefix = |folder: &Path| match run.name_of_folder(folder).as_str() {
        "." => "doctest ".to_owned(),
        folder => format!("doctest {folder}/"),
    };
    let workspace = prefix(Path::new("."));
    let package = prefix(&path_in("CARGO_MANIFEST_DIR").unwrap_or_else(|| ".".into()));
    let mut files = Vec::new();
    for suite in run.skipped_suites().iter().filter(|suite| suite.starts_with(&package)) {
        let file = suite.strip_prefix(&workspace).filter(|it| !it.contains(char::is_whitespace));
        files.extend(file.map(|it| it.replace('/', std::path::MAIN_SEPARATOR_STR)));
    }
    files
}
