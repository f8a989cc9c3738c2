//! The figures of `docs/performance.md`. Each time is a ratio to a peer that ran beside it.

mod documents;
mod flows;
mod gate;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::shell::{self, built, cargo, command, read};

type Bench = fn(&Project) -> Result<()>;

const ALL: [(&str, Bench); 7] = [
    ("scope", gate::scope),
    ("memory", gate::memory),
    ("proof", gate::proof),
    ("flows", flows::growth),
    ("agents", flows::agents),
    ("server", flows::server),
    ("sheet", documents::sheet),
];

/// Prints the seconds and the peak KiB of a command's largest process, and then its output.
const METER: &str = "
import resource, subprocess, sys, time
start = time.monotonic()
printed = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True).stdout
print(time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, printed)";

pub(crate) fn run(only: Option<&str>) -> Result<()> {
    let chosen = Vec::from_iter(ALL.iter().filter(|(name, _)| only.is_none_or(|it| it == *name)));
    ensure!(!chosen.is_empty(), "the benchmarks are {}", ALL.map(|(name, _)| name).join(", "));
    prepare()?;
    for (_, bench) in chosen {
        let folder = tempfile::tempdir()?;
        let project =
            Project { root: folder.path().join("repo"), home: folder.path().join("home") };
        fs::create_dir(&project.root)?;
        project.sh("git init -q; git config user.name Bench; git config user.email bench@example.invalid; git config gc.auto 0")?;
        bench(&project)?;
    }
    Ok(())
}

/// Races markitdown over the documents in `folder`.
pub(crate) fn documents(folder: &str) -> Result<()> {
    prepare()?;
    documents::against_markitdown(Path::new(folder))
}

fn prepare() -> Result<()> {
    crate::tools::install()?;
    shell::run(&mut cargo(&["build", "--release", "--quiet", "-p", "cflow-cli", "-p", "cflow-mcp"]))
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// A field of a live process's status, such as `VmRSS:`.
fn mebibytes(process: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let kibibytes = status.split_once(field).and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(kibibytes.context("no such field")?.parse::<f64>()? / 1024.0)
}

fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    work().map(|_| start.elapsed())
}

fn compare(work: &str, ours: Duration, peer: &str, theirs: Duration) {
    println!(
        "{work}: {:.3} times {peer} ({ours:.2?} against {theirs:.2?})",
        ours.div_duration_f64(theirs)
    );
}

struct Project {
    root: PathBuf,
    home: PathBuf,
}

impl Project {
    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = command(program.as_ref());
        command.current_dir(&self.root).env("CFLOW_HOME", &self.home);
        command.env("XDG_CONFIG_HOME", &self.home);
        command
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        Ok(fs::write(path, text)?)
    }

    fn sh(&self, script: &str) -> Result<String> {
        read(self.command("sh").args(["-ec", script]))
    }

    /// Fails unless the gate's answer is yes, so that no refusal is timed.
    fn cli(&self, arguments: &[&str]) -> Result<String> {
        read(self.command(built("release", "cflow-cli")?).args(arguments))
    }

    /// The time and the peak MiB of the CLI, whose output must contain `expected`.
    fn measure(&self, arguments: &str, expected: &str) -> Result<(Duration, f64)> {
        self.measure_in(self.command("python3"), arguments, expected)
    }

    /// The same, through a command that ends in `python3`.
    fn measure_in(
        &self,
        mut python: Command,
        arguments: &str,
        expected: &str,
    ) -> Result<(Duration, f64)> {
        python.args(["-c", METER]).arg(built("release", "cflow-cli")?).args(arguments.split(' '));
        let printed = read(&mut python)?;
        ensure!(
            printed.contains(expected),
            "`{arguments}` did not give {expected}: {printed:.2000}"
        );
        let mut figures = printed.split(' ').map(str::parse::<f64>);
        let (seconds, kibibytes) = figures.next().zip(figures.next()).context("no figures")?;
        Ok((Duration::from_secs_f64(seconds?), kibibytes? / 1024.0))
    }

    /// Measures the same work at two sizes, by turns, and prints how time and memory grow.
    fn growth(
        &self,
        work: &str,
        sizes: [usize; 2],
        command: impl Fn(usize) -> String,
        expected: &str,
    ) -> Result<()> {
        let (mut times, mut peak) = ([vec![], vec![]], 0.0_f64);
        for (times_of, size) in [0, 1].repeat(3).into_iter().map(|it| (it, sizes[it])) {
            let (time, memory) = self.measure(&command(size), expected)?;
            times[times_of].push(time);
            peak = peak.max(memory);
        }
        let [small, large] = times.map(median);
        compare(&format!("{work}, {}", sizes[1]), large, &sizes[0].to_string(), small);
        println!("{work}, peak: {peak:.1} MiB");
        Ok(())
    }
}
