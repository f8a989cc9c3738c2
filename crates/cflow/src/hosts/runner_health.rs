//! Could the project's checks be started here, and what would they run? None of them is run.

use std::path::Path;
use std::process::{Command, Stdio};

use cflow_gate::command::{Author, Reading, VerifyCommand, Work};
use cflow_host::variable;

use super::Examined;

/// Exits with 3 if Python has no module of the name that it is given.
const FIND_MODULE: &str =
    "import importlib.util as u, sys; sys.exit(0 if u.find_spec(sys.argv[1]) else 3)";

/// A line for each of `commands`, which are those of the project at `root`.
pub(super) fn examine(root: &Path, commands: &[(VerifyCommand, Reading)]) -> Vec<Examined> {
    let installs = commands.iter().any(|(_, reading)| reading.work.contains(&Work::Install));
    let mut examined = Vec::new();
    for (command, reading) in commands {
        let folder = root.join(command.folder.to_string());
        let mut missing = command.program().filter(|program| !is_found(program, &folder));
        // What the program would start may be installed by another of the commands.
        if missing.is_none() && !installs {
            missing = missing_module(command, &folder)
                .or_else(|| missing_package(command, reading, &folder));
        }
        examined.push(match missing {
            Some(name) => Examined::fail(
                "runner",
                format!("`{}` needs `{name}`, which was not found.", command.text),
                "Activate the project's environment, install it, or set `verify` in `cflow.toml`.",
            ),
            None => describe_command(command, reading),
        });
    }
    examined
}

fn is_found(program: &str, folder: &Path) -> bool {
    which::which_in(program, variable("PATH"), folder).is_ok()
}

/// The `pytest` of `python -m pytest`, if that Python says that it has none.
fn missing_module<'a>(command: &'a VerifyCommand, folder: &Path) -> Option<&'a str> {
    let words = Vec::from_iter(command.text.split_whitespace());
    let [python, "-m", module, ..] = words[..] else { return None };
    let python = which::which_in(python, variable("PATH"), folder).ok()?;
    if !python.file_name()?.to_string_lossy().starts_with("python") {
        return None;
    }
    let mut question = Command::new(python);
    question.args(["-c", FIND_MODULE, module]).current_dir(folder).stdin(Stdio::null());
    (question.output().ok()?.status.code() == Some(3)).then_some(module)
}

/// The `jest` that `npm test` would start, if no packages are installed and it is not on `PATH`.
fn missing_package<'a>(
    command: &VerifyCommand,
    reading: &'a Reading,
    folder: &Path,
) -> Option<&'a str> {
    let is_script = matches!(command.program(), Some("npm" | "pnpm" | "yarn"));
    let has_packages = |it: &Path| it.join("node_modules").exists() || it.join(".pnp.cjs").exists();
    if !is_script || reading.work.contains(&Work::Unknown) || folder.ancestors().any(has_packages) {
        return None;
    }
    let mut runners = reading.test_calls().filter_map(|call| call.split(' ').next());
    runners.find(|runner| !is_found(runner, folder))
}

/// Says what `command` would really run, as far as its words and the package's scripts tell.
fn describe_command(command: &VerifyCommand, reading: &Reading) -> Examined {
    let (text, calls) = (&command.text, reading.test_calls().collect::<Vec<_>>().join("`, `"));
    if reading.work.contains(&Work::Tests) {
        let watched = reading.watched_calls().collect::<Vec<_>>().join("`, `");
        let how = if watched == calls {
            ", which is read test by test.".into()
        } else if watched.is_empty() {
            ". Only its exit code counts, unless it writes a report such as JUnit XML.".into()
        } else {
            format!(". Of those, `{watched}` is read test by test.")
        };
        return Examined::ok("runner", format!("`{text}` runs `{calls}`{how}"));
    } else if !reading.work.contains(&Work::Unknown) && !reading.work.is_empty() {
        return Examined::ok(
            "runner",
            format!("`{text}` runs no tests, and counts by its exit code."),
        );
    }
    let detail = format!(
        "`{text}` names no test runner that cflow knows. Unless `{calls}` starts one, only its \
         exit code counts."
    );
    if command.author == Author::Detection {
        let fix = "Check that it runs your tests, and then set it as `verify` in `cflow.toml`.";
        return Examined::warn("runner", detail, fix);
    }
    Examined::ok("runner", detail)
}
