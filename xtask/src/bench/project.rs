//! A new git repository with a home of its own, and the ways to run cflow in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::figures::{Figure, Sample, in_turns};
use crate::shell::{built, command, read};

/// What the JSON of a completed run holds.
pub(super) const COMPLETED: &str = r#""ok": true"#;

/// Prints the seconds and the peak KiB of a command's largest process, and then its output.
const METER: &str = "
import resource, subprocess, sys, time
start = time.monotonic()
printed = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True).stdout
print(time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, printed)";

pub(super) fn nth_file(n: usize) -> String {
    format!("src/{:02}/{:02}/{n}.txt", n / 2000, n / 40 % 50)
}

pub(super) struct Project {
    pub(super) root: PathBuf,
    pub(super) home: PathBuf,
    _folder: TempDir,
}

impl Project {
    pub(super) fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let [root, home] = ["repo", "home"].map(|name| folder.path().join(name));
        fs::create_dir(&root)?;
        let project = Self { root, home, _folder: folder };
        project.renew_repository().map(|()| project)
    }

    /// Leaves the files, in a repository that has none of them.
    pub(super) fn renew_repository(&self) -> Result<()> {
        self.sh("rm -rf .git; git init -q; git config gc.auto 0")?;
        self.sh("git config user.name Bench; git config user.email bench@example.invalid").map(drop)
    }

    pub(super) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = command(program.as_ref());
        command.current_dir(&self.root).env("CFLOW_HOME", &self.home);
        command.env("XDG_CONFIG_HOME", &self.home);
        command
    }

    pub(super) fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        Ok(fs::write(path, text)?)
    }

    /// Writes so many small files under `src`.
    pub(super) fn fill(&self, files: usize) -> Result<()> {
        (0..files).try_for_each(|n| self.write(&nth_file(n), &format!("file {n}\n").repeat(50)))
    }

    /// Writes a flow of `length` steps in sequence, each of them like `step`.
    pub(super) fn chain(&self, file: &str, length: usize, step: &Value) -> Result<()> {
        let steps = Vec::from_iter((0..length).map(|index| {
            let mut step = step.clone();
            step["id"] = format!("step-{index}").into();
            step
        }));
        self.write(file, &json!({ "name": "bench", "steps": steps }).to_string())
    }

    pub(super) fn sh(&self, script: &str) -> Result<String> {
        read(self.command("sh").args(["-ec", script]))
    }

    /// Fails unless the gate's answer is yes, so that no refusal is timed.
    pub(super) fn cli(&self, arguments: &[&str]) -> Result<String> {
        read(self.command(built("release", "cflow-cli")?).args(arguments))
    }

    pub(super) fn tool(&self, name: &str, arguments: &Value) -> Result<String> {
        self.cli(&[name, &arguments.to_string()])
    }

    /// Opens a task whose scope is `src`.
    pub(super) fn start(&self, verify: &str) -> Result<String> {
        let request = "Measure the gate";
        let card = json!({ "goal": request, "quote": request, "userMessages": [request], "scope": ["src"], "verify": { "cmd": verify } });
        self.tool("flow_start", &card)
    }

    pub(super) fn rig(&self, arguments: &[&str]) -> Result<String> {
        read(self.command(built("release", "cflow-rig")?).args(arguments))
    }

    /// The time that `cflow-rig` itself reports.
    pub(super) fn rig_time(&self, arguments: &[&str]) -> Result<Sample> {
        Ok(Duration::from_secs_f64(self.rig(arguments)?.trim().parse()?).into())
    }

    /// The time and the memory of the CLI, whose output must contain `expected`.
    pub(super) fn measure(&self, arguments: &str, expected: &str) -> Result<Sample> {
        self.measure_in(self.command("python3"), arguments, expected)
    }

    /// The same, through a command that ends in `python3`.
    pub(super) fn measure_in(
        &self,
        mut python: Command,
        arguments: &str,
        expected: &str,
    ) -> Result<Sample> {
        // A child's peak is never below its parent's size, so Python loads as little as it can.
        python.args(["-IS", "-c", METER]).arg(built("release", "cflow-cli")?);
        let printed = read(python.args(arguments.split(' ')))?;
        ensure!(
            printed.contains(expected),
            "`{arguments}` did not give {expected}: {printed:.2000}"
        );
        let mut figures = printed.split(' ').map(str::parse::<f64>);
        let (seconds, kibibytes) = figures.next().zip(figures.next()).context("no figures")?;
        Ok(Sample { time: Duration::from_secs_f64(seconds?), mebibytes: kibibytes? / 1024.0 })
    }

    /// Measures the CLI at `size` and at ten times that, and prints how time and memory grow.
    pub(super) fn growth(
        &self,
        work: &str,
        size: usize,
        command: impl Fn(usize) -> String,
        expected: &str,
    ) -> Result<()> {
        let measure = |size| self.measure(&command(size), expected);
        let [small, large] = in_turns([&|| measure(size), &|| measure(size * 10)])?;
        let figure = Figure(&format!("{} {work}", size * 10), large);
        figure.growth_from(small);
        figure.peak();
        Ok(())
    }
}
