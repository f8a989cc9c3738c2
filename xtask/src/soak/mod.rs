//! The real binary under faults, as `docs/internals/reliability.md` describes.
//!
//! Each kind of [`work`] meets each [`fault`] in [`trial`]s. [`crowd`] and [`truncation`] stand alone.

mod company;
mod crowd;
mod dice;
mod fault;
mod files;
mod trial;
mod truncation;
mod work;
mod world;

#[cfg(test)]
mod planted;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};

use self::dice::Dice;
use self::fault::{Fault, FullDisk, Kill, ReadOnly, SteppingClock};
use self::trial::{Tally, strike};
use crate::shell::{self, built, cargo, command};

/// Names the binary to try, in place of a debug build.
const CLI_VARIABLE: &str = "CFLOW_CLI";
/// Tells the soak that it has been started again, in a mount namespace of its own.
const UNSHARED_VARIABLE: &str = "CFLOW_SOAK_UNSHARED";

type Scenario = fn(&Path, &Options) -> Result<String>;

const SCENARIOS: [(&str, Scenario); 6] = [
    ("kills", |cli, options| on_all_work::<Kill>(cli, options.seed, options.kills)),
    ("full-disk", |cli, options| on_all_work::<FullDisk>(cli, options.seed, options.faults)),
    ("read-only", |cli, options| on_all_work::<ReadOnly>(cli, options.seed, options.faults)),
    ("clock", |cli, options| on_all_work::<SteppingClock>(cli, options.seed, options.faults)),
    ("crowd", |cli, options| crowd::run(cli, Dice::new(options.seed), options.rounds)),
    ("truncation", |cli, options| truncation::run(cli, Dice::new(options.seed), options.faults)),
];

struct Options {
    seed: u64,
    kills: usize,
    /// How often each of the other faults strikes.
    faults: usize,
    /// How many commands each process of the crowd gives.
    rounds: usize,
    only: Option<String>,
}

impl Options {
    fn parse(arguments: &[&str]) -> Result<Self> {
        let (kills, faults, rounds) =
            if arguments.contains(&"--short") { (48, 12, 2) } else { (1000, 200, 20) };
        let mut options = Self { seed: 1, kills, faults, rounds, only: None };
        let mut words = arguments.iter().copied();
        while let Some(word) = words.next() {
            let mut number = || {
                let number = words.next().and_then(|it| it.parse::<u64>().ok());
                number.with_context(|| format!("{word} takes a number"))
            };
            match word {
                "--short" => {}
                "--seed" => options.seed = number()?,
                "--kills" => options.kills = number()?.try_into()?,
                _ if SCENARIOS.iter().any(|it| it.0 == word) => options.only = Some(word.into()),
                _ => bail!("`{word}` is none of {}", SCENARIOS.map(|it| it.0).join(", ")),
            }
        }
        Ok(options)
    }
}

pub(crate) fn run(arguments: &[&str]) -> Result<()> {
    let options = Options::parse(arguments)?;
    let cli = match std::env::var_os(CLI_VARIABLE) {
        Some(path) => std::path::absolute(PathBuf::from(path))?,
        None => {
            shell::run(&mut cargo(&["build", "--quiet", "--package", "cflow-cli"]))?;
            built("debug", "cflow-cli")?
        }
    };
    if std::env::var_os(UNSHARED_VARIABLE).is_none() {
        return run_on(&cli, arguments);
    }
    let is_chosen = |name| options.only.as_ref().is_none_or(|only| only == name);
    for (name, scenario) in SCENARIOS.into_iter().filter(|(name, _)| is_chosen(*name)) {
        let start = Instant::now();
        let figures = scenario(&cli, &options)
            .with_context(|| format!("`{name}` failed with --seed {}", options.seed))?;
        println!("{name}: ok in {:.0?}\n{figures}", start.elapsed());
    }
    Ok(())
}

/// Soaks the binary `cli`. The mounts that this makes are seen by nobody else, and end with it.
pub(crate) fn run_on(cli: &Path, arguments: &[&str]) -> Result<()> {
    // Once a build has replaced the running file, Linux adds " (deleted)" to its name.
    let xtask = std::env::current_exe()?.with_file_name("xtask");
    let mut unshare = command("unshare");
    unshare.args(["--map-root-user", "--mount"]).arg(xtask).arg("soak");
    shell::run(unshare.args(arguments).env(CLI_VARIABLE, cli).env(UNSHARED_VARIABLE, "1"))
}

/// Shares `count` faults out among the kinds of work, which run side by side.
fn on_all_work<F: Fault + Default>(cli: &Path, seed: u64, count: usize) -> Result<String> {
    let (mut dice, share) = (Dice::new(seed), count.div_ceil(work::ALL.len()));
    let tallies = std::thread::scope(|scope| {
        let threads = work::ALL.map(|(name, new_work)| {
            let mut dice = dice.split();
            let tally = move || strike(cli, new_work, &mut F::default(), &mut dice, share);
            (name, scope.spawn(tally))
        });
        threads.map(|(name, thread)| {
            let tally = thread.join().unwrap_or_else(|_| Err(anyhow!("it panicked")));
            // Every failure is shown, though only the first is returned.
            tally.inspect_err(|error| eprintln!("{name}: {error:#}")).map(|tally| (name, tally))
        })
    });
    let (mut lines, mut total) = (String::new(), Tally::default());
    for tally in tallies {
        let (name, tally) = tally?;
        lines += &format!("  {name:10} {tally}\n");
        total += tally;
    }
    ensure!(total.mid_work > 0, "no fault met a command at its work, so nothing was shown");
    Ok(format!("{lines}  {:10} {total}", "all"))
}
