//! Runners that can be told to write JUnit XML. cflow gets the file, wherever it was written.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::events::Events;
use crate::next::{self, Call};
use crate::run::{OBSERVED, Run, path_in};

/// The file for a runner's report: the one that `arguments` give to `option`, or else one of the
/// run's own, which is added to them at `at`.
pub(crate) fn report_file(
    arguments: &mut Vec<String>,
    at: usize,
    option: &str,
    run: &Run,
) -> PathBuf {
    if let Some(file) = value_of(arguments, &[option]) {
        return file.into();
    }
    let file = run.folder.join(format!("junit-{}.xml", std::process::id()));
    arguments.splice(at..at, [option.to_owned(), file.display().to_string()]);
    file
}

/// The value of the last of `options` that is given, in one word or in two.
pub(crate) fn value_of<'a>(arguments: &'a [String], options: &[&str]) -> Option<&'a str> {
    arguments.iter().enumerate().rev().find_map(|(at, word)| match word.split_once('=') {
        Some((option, value)) if options.contains(&option) => Some(value),
        None if options.contains(&word.as_str()) => arguments.get(at + 1).map(String::as_str),
        _ => None,
    })
}

/// Runs `command`, which is to write the file `report`, and returns its status.
pub(crate) fn watch(
    mut command: Command,
    runner: &str,
    report: &Path,
    run: &Run,
) -> io::Result<i32> {
    let written_at = || fs::metadata(report).and_then(|it| it.modified()).ok();
    let before = written_at();
    let events = Events::begin(run, runner)?;
    events.write(&["open", "*"]);
    let status = next::wait_for(command.env(OBSERVED, "1"))?;
    events.write(&["close", "*"]);
    events.write(&["exit", &status.to_string()]);
    if written_at() != before {
        hand_over(&events, report, run)?;
    } else if status == 0 {
        // Perhaps a version that is too old for the option. Its exit code is then all there is.
        events.withdraw()?;
    }
    Ok(status)
}

/// Ends `events` with the JUnit XML in `file`, whose paths start from the working folder.
pub(crate) fn hand_over(events: &Events, file: &Path, run: &Run) -> io::Result<()> {
    let xml = fs::read(file)?;
    events.write(&["junit", &run.name_of_folder(Path::new("."))]);
    events.write_bytes(&xml);
    Ok(())
}

/// Stands in for `bun`.
pub(crate) fn run_bun(call: &Call, run: &Run, mut arguments: Vec<String>) -> io::Result<i32> {
    if arguments.first().is_none_or(|command| command != "test") {
        return next::become_this(call.unchanged()?);
    }
    arguments.retain(|word| word != "--bail" && !word.starts_with("--bail="));
    let report = report_file(&mut arguments, 1, "--reporter-outfile", run);
    if value_of(&arguments, &["--reporter"]) != Some("junit") {
        arguments.insert(1, "--reporter=junit".into());
    }
    if let Some(probes) = path_in("CFLOW_PROBES").filter(|_| path_in("CFLOW_TRACE").is_some()) {
        arguments.insert(1, format!("--preload={}", probes.join("node/trace.cjs").display()));
    }
    watch(call.with(&arguments)?, "bun", &report, run)
}
