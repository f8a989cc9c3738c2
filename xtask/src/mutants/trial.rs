//! Builds a copy of the workspace that holds every mutant, and runs single tests in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::{Mutants, plant};
use crate::shell::{cargo, command, read, watch};
use crate::sources;

const TEST_LIMIT: Duration = Duration::from_secs(180);

#[derive(Debug, PartialEq)]
pub(super) enum Ending {
    Passed,
    /// The test failed, after the live mutant's code had run.
    FailedInMutant,
    /// It failed without that, was ignored, or its process died.
    FailedElsewhere,
}

pub(super) struct Build {
    mark: PathBuf,
    suites: Vec<Suite>,
}

/// The integration tests of one package.
struct Suite {
    program: PathBuf,
    package: PathBuf,
    tests: Vec<String>,
}

impl Build {
    /// The copy goes to `target/mutants`. It shares the dependencies that are built in `target`.
    pub(super) fn new(root: &Path, target: &Path, mutants: &Mutants) -> Result<Self> {
        let copy = target.join("mutants");
        let mark = copy.join("target/reached");
        copy_with_mutants(root, &copy, mutants, &mark)?;
        let mut build = cargo(&["build", "--workspace", "--bins", "--test", "it"]);
        build
            .args(["--message-format", "json-render-diagnostics"])
            .current_dir(&copy)
            .env("CARGO_BUILD_BUILD_DIR", target)
            .env("CARGO_TARGET_DIR", copy.join("target"))
            // Cargo files what a workspace wrapper builds under other names, so no mutated crate
            // takes the place of a real one.
            .env("RUSTC_WORKSPACE_WRAPPER", "env")
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_INCREMENTAL", "0")
            .env("CFLOW_WEB", "skip");
        let messages = read(&mut build).ok().context("the mutants do not build")?;
        let messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let suites = messages.filter(|message| message["profile"]["test"] == true);
        let suites = suites.map(|message| Suite::new(&message, &copy)).collect::<Result<_>>()?;
        Ok(Self { mark, suites })
    }

    /// Runs `test` with `mutant` live, and returns what it printed too.
    pub(super) fn run(&self, test: &str, mutant: Option<&str>) -> Result<(Ending, String)> {
        let holders = self.suites.iter().filter(|suite| suite.tests.iter().any(|it| it == test));
        let suite = match Vec::from_iter(holders)[..] {
            [suite] => suite,
            ref holders => bail!("{} tests are called `{test}`", holders.len()),
        };
        if self.mark.exists() {
            fs::remove_file(&self.mark)?;
        }
        let mut run = command(&suite.program);
        run.args(["--exact", test, "--color=never"]).current_dir(&suite.package);
        run.env_remove(plant::SWITCH).envs(mutant.map(|name| (plant::SWITCH, name)));
        let (_, printed) = watch(&mut run, TEST_LIMIT)?;
        let ending = if printed.contains("test result: ok. 1 passed") {
            Ending::Passed
        } else if printed.contains("test result: FAILED. 0 passed; 1 failed") && self.mark.exists()
        {
            Ending::FailedInMutant
        } else {
            Ending::FailedElsewhere
        };
        Ok((ending, printed))
    }
}

impl Suite {
    fn new(artifact: &Value, copy: &Path) -> Result<Self> {
        let path = |field: &str| artifact[field].as_str().map(Path::new).context("no such field");
        let built = path("executable")?;
        // A test looks for the binaries in the folder above its own.
        let folder = copy.join("target/debug/deps");
        let program = folder.join(built.file_name().context("a program has a name")?);
        fs::create_dir_all(folder)?;
        // If this process wrote the file, a child that another thread starts meanwhile would hold it
        // open, and Linux would refuse to run it.
        read(command("cp").arg(built).arg(&program))?;
        let listing = read(command(&program).arg("--list"))?;
        let tests = listing.lines().filter_map(|line| line.strip_suffix(": test"));
        let package = path("manifest_path")?.with_file_name("");
        Ok(Self { program, package, tests: tests.map(str::to_owned).collect() })
    }
}

fn copy_with_mutants(root: &Path, copy: &Path, mutants: &Mutants, mark: &Path) -> Result<()> {
    let files = sources::under(root)?;
    for file in &files {
        let content = if mutants.values().any(|mutant| mutant.file == *file) {
            plant::into_text(&sources::read(root.join(file))?, file, mutants, mark)?.into_bytes()
        } else {
            fs::read(root.join(file))?
        };
        sources::write(&copy.join(file), content)?;
    }
    for gone in sources::under(copy)?.iter().filter(|file| !files.contains(file)) {
        fs::remove_file(copy.join(gone))?;
    }
    fs::create_dir_all(copy.join("target"))?;
    let tools = [root, copy].map(|workspace| workspace.join("target/tools"));
    read(command("ln").arg("-sfn").args(tools)).map(drop)
}
