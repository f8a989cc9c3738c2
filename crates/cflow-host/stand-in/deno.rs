//! Stands in for `deno`.

use std::{fs, io};

use crate::junit;
use crate::next::{self, Call};
use crate::run::{Run, path_in};

/// Takes the reports of the markers in a traced run. The trace's path is written into it, so that it
/// needs leave to write there and nothing else.
const REPORTER: &str = r#"const seen = new Set(), write = Deno.writeTextFileSync;
globalThis.process.cflowReport = (marker) => {
  if (!seen.has(marker) && seen.add(marker)) write(TRACE, `${marker}\t\t\n`, { append: true });
};
"#;

pub(crate) fn run(call: &Call, run: &Run, mut arguments: Vec<String>) -> io::Result<i32> {
    // Deno runs a task's `deno` without looking at `PATH`, and passes further words on to it.
    let (at, all_words) = match &arguments[..] {
        [command, ..] if command == "test" => (1, arguments.join(" ")),
        [command, name, ..] if command == "task" => match test_task(call, name)? {
            Some(task) => (2, format!("{task} {}", arguments.join(" "))),
            None => return next::become_this(call.unchanged()?),
        },
        _ => return next::become_this(call.unchanged()?),
    };
    arguments.retain(|word| !word.starts_with("--fail-fast"));
    let report = junit::report_file(&mut arguments, at, "--junit-path", run);
    if let Some(trace) = path_in("CFLOW_TRACE") {
        let reporter = run.folder.join("trace.mjs");
        fs::write(&reporter, REPORTER.replace("TRACE", &format!("{:?}", trace.to_string_lossy())))?;
        arguments.insert(at, format!("--preload={}", reporter.display()));
        let may_write = |word| matches!(word, "-A" | "--allow-all" | "-W" | "--allow-write");
        if !all_words.split(' ').any(may_write) {
            arguments.insert(at, format!("--allow-write={}", trace.display()));
        }
    }
    junit::watch(call.with(&arguments)?, "deno", &report, run)
}

/// The command of the task `name`, if that is one plain call of `deno test`.
fn test_task(call: &Call, name: &str) -> io::Result<Option<String>> {
    let listing = call.with(&["task"])?.env("NO_COLOR", "1").output()?;
    let listing = String::from_utf8_lossy(&listing.stdout);
    let is_heading = |line: &str| line.split(' ').take(2).eq(["-", name]);
    let below = listing.lines().skip_while(|line| !is_heading(line)).skip(1);
    let command = below.take_while(|line| line.starts_with(' ')).last().unwrap_or_default().trim();
    let is_plain = command.starts_with("deno test")
        && !command.contains(['&', '|', ';', '>'])
        && ![" -- ", "--junit-path"].iter().any(|it| command.contains(it));
    Ok(is_plain.then(|| command.to_owned()))
}
