//! Runs one verify command on one tree, and collects what its test runners report.

mod junit;
mod probes;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use cflow_core::{Code, Error, RepoPath, Result};
use cflow_gate::command::VerifyCommand;
use cflow_gate::report::{End, Report, Run, Status, TestId, WHOLE_RUN};

use self::probes::Probes;
use crate::disk::{self, IoContext};
use crate::process::{self, Cancel, Confinement, Limits};
use crate::{Scan, Scratch, TreeLock, WorkTree};

/// How far the clock of the project's file system may be ahead of the home's.
const CLOCK_SKEW: Duration = Duration::from_secs(5);
const MAX_REPORT_BYTES: u64 = 256 << 20;
/// How much longer a run may stay silent when no test is known to be under way.
const SILENCE_FACTOR: u32 = 6;

/// How long a scratch run may go without progress before it counts as hung. Old code may loop.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    stall: Duration,
    /// Whether probes see this command's tests. If not, any time that it takes is a stall.
    is_watched: bool,
}

impl Patience {
    /// For a command whose verify run was `verify`.
    pub fn after(verify: &Run) -> Self {
        let is_watched =
            verify.report.runners.iter().any(|runner| runner != cflow_gate::report::JUNIT);
        let (floor, factor) = if is_watched { (10, 3) } else { (20, 5) };
        Self {
            stall: Duration::from_secs(floor).max(Duration::from_millis(verify.millis) * factor),
            is_watched,
        }
    }
}

/// One run to make.
pub struct Job<'a> {
    /// The command.
    pub command: &'a VerifyCommand,
    /// Where to run it: in the live tree if `None`.
    pub scratch: Option<(&'a Scratch<'a>, Patience)>,
    /// The tests that it may leave out.
    pub skip: &'a BTreeSet<TestId>,
    /// Every test of the verify run, so that whole files can be left out.
    pub known: &'a Report,
    /// The time limit.
    pub timeout: Duration,
}

/// Runs verify commands for one work tree.
pub struct Runner<'a> {
    tree: &'a WorkTree,
    probes: Probes,
    cancel: &'a Cancel,
}

impl<'a> Runner<'a> {
    /// A runner for the tree that `scan` saw.
    pub fn new(
        tree: &'a WorkTree,
        scan: &Scan,
        cancel: &'a Cancel,
        _: &'a TreeLock,
    ) -> Result<Self> {
        Ok(Self {
            tree,
            probes: Probes::unpack(&tree.home, scan.has_cargo.then_some(&tree.root))?,
            cancel,
        })
    }

    /// Makes the run. `progress` hears how many tests have ended.
    pub fn run(&self, job: &Job, progress: &mut dyn FnMut(usize)) -> Result<Run> {
        let runs = self.tree.data.join("runs");
        // The tree's lock is held, so whatever is here was left by a process that died.
        disk::remove(&runs).and_then(|()| std::fs::create_dir(&runs)).at(&runs)?;
        let folder = tempfile::tempdir_in(&runs).at(&runs)?;
        let reports = folder.path().join("reports");
        std::fs::create_dir(&reports)
            .and_then(|()| write_skip_lists(folder.path(), job))
            .at(&runs)?;
        let started = reports.metadata().and_then(|it| it.modified()).at(&runs)?;

        let scratch = job.scratch.map(|(scratch, _)| scratch);
        let root = scratch.map_or(&self.tree.root, |scratch| &scratch.root);
        let place = disk::locate(root, &job.command.folder);
        if scratch.is_some() {
            // The old code may not have had the folder.
            std::fs::create_dir_all(&place).at(&place)?;
        }
        let (text, environment) = self.prepare(job, root, folder.path());
        let build = || {
            let mut command = process::shell(&text);
            command.current_dir(&place).env_remove("CFLOW_OBSERVED").env_remove("CFLOW_LIVE_ROOT");
            // node:test would take itself for the child of a run that cflow is inside.
            command.env_remove("NODE_TEST_CONTEXT").envs(&environment).env("PWD", &place);
            command
        };
        let mut watch = Watch::new(&reports, job.scratch.map(|(_, patience)| patience));
        let limits = Limits {
            time: job.timeout,
            confinement: scratch.map(|scratch| self.confinement(scratch)),
            cancel: self.cancel,
            watch: &mut || watch.has_hung(progress),
        };
        let finished = process::run(&build, limits)?;

        let mut report = read_events(&reports)?;
        let end = match (finished.end, job.scratch) {
            (End::TimedOut, Some((_, patience)))
                if report.is_cut_short() || !patience.is_watched =>
            {
                End::Hung
            }
            (end, _) => end,
        };
        if report.runners.is_empty() {
            let mark =
                tempfile::tempfile_in(folder.path()).and_then(|it| it.metadata()?.modified());
            let during = started..=mark.at(&runs)? + CLOCK_SKEW;
            junit::add_reports(&mut report, root, self.tree.home.path(), &during)?;
        } else if end == End::Hung {
            report.note(
                TestId::new(WHOLE_RUN, ""),
                Status::Unfinished,
                "it made no progress, and was stopped",
            );
        }
        let millis = finished.took.as_millis().try_into().unwrap_or(u64::MAX);
        Ok(Run {
            command: job.command.text.clone(),
            end,
            millis,
            report,
            stdout: finished.stdout,
            stderr: finished.stderr,
        })
    }

    /// The text to run, and the variables to set for it.
    fn prepare(
        &self,
        job: &Job,
        root: &Path,
        run: &Path,
    ) -> (String, BTreeMap<OsString, OsString>) {
        let mut text = job.command.text.clone();
        let mut environment = BTreeMap::<OsString, OsString>::new();
        if let Some((scratch, _)) = job.scratch {
            text = scratch.relocate(text.as_bytes()).to_str_lossy().into_owned();
            for (name, value) in std::env::vars_os() {
                let moved = scratch.relocate(value.as_encoded_bytes());
                if moved != value.as_encoded_bytes() {
                    environment.insert(name, moved.to_os_str_lossy().into_owned());
                }
            }
            // A target folder shared with the live tree would hold one tree's code for the other.
            let target = self.cargo_target(root, &job.command.folder);
            environment.extend(
                ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"]
                    .map(|it| (it.into(), target.clone().into())),
            );
            // A sync would reinstall the project from the scratch tree, into a shared environment too.
            environment.insert("UV_NO_SYNC".into(), "1".into());
            environment.insert("CFLOW_LIVE_ROOT".into(), self.tree.root.clone().into());
        }
        environment.extend([("CFLOW_RUN".into(), run.into()), ("CFLOW_ROOT".into(), root.into())]);
        (self.probes.inject(&text, &mut environment), environment)
    }

    fn cargo_target(&self, root: &Path, folder: &RepoPath) -> PathBuf {
        let packages = folder
            .ancestors()
            .map(|it| disk::locate(root, &it))
            .filter(|it| it.join("Cargo.toml").exists());
        packages
            .last()
            .map_or_else(|| self.tree.data.join("build"), |workspace| workspace.join("target"))
    }

    fn confinement(&self, scratch: &Scratch) -> Confinement {
        let environments = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"].map(std::env::var_os);
        let environments =
            environments.into_iter().flatten().filter_map(|it| dunce::canonicalize(it).ok());
        let outside = environments
            .filter(|it| it.join("pyvenv.cfg").exists())
            .chain(scratch.linked_dependencies().iter().cloned());
        Confinement {
            read_only: outside.chain([self.tree.root.clone()]).collect(),
            own: self.tree.data.clone(),
        }
    }
}

fn write_skip_lists(folder: &Path, job: &Job) -> std::io::Result<()> {
    if job.skip.is_empty() {
        return Ok(());
    }
    let group = |id: &TestId| {
        format!(
            "{}{}\n",
            if id.is_doctest() && id.suite().ends_with(".rs") { "doctest " } else { "" },
            id.suite()
        )
    };
    let needed = job.known.all().filter(|(id, _)| !job.skip.contains(id));
    let needed: BTreeSet<_> = needed.map(|(id, _)| group(id)).collect();
    let suites: BTreeSet<_> =
        job.skip.iter().map(group).filter(|it| !needed.contains(it)).collect();
    std::fs::write(folder.join("skip-suites"), String::from_iter(suites))?;
    std::fs::write(
        folder.join("skip"),
        job.skip.iter().flat_map(|id| [id.suite(), "\t", id.name(), "\n"]).collect::<String>(),
    )
}

/// How many files of events there are, and their total size.
fn measure(reports: &Path) -> (usize, u64) {
    let sizes =
        reports.read_dir().into_iter().flatten().flatten().filter_map(|it| it.metadata().ok());
    sizes.fold((0, 0), |(files, bytes), it| (files + 1, bytes + it.len()))
}

fn read_events(reports: &Path) -> Result<Report> {
    if measure(reports).1 > MAX_REPORT_BYTES {
        let message = "The runners reported more than 256 MiB of results.";
        return Err(Error::new(
            Code::TooLarge,
            "test report",
            message,
            "Give a narrower verify command.",
        ));
    }
    let files = reports.read_dir().at(reports)?.map(|entry| std::fs::read(entry?.path()));
    let files = files.collect::<std::io::Result<Vec<_>>>().at(reports)?;
    let texts: Vec<_> = files.iter().map(|bytes| bytes.to_str_lossy()).collect();
    let mut report = Report::default();
    report.add_events(texts.iter().map(|text| &**text));
    Ok(report)
}

/// Follows a run's events as they are written.
struct Watch<'a> {
    reports: &'a Path,
    patience: Option<Patience>,
    size: (usize, u64),
    last_event: Instant,
    next_look: Instant,
}

impl<'a> Watch<'a> {
    fn new(reports: &'a Path, patience: Option<Patience>) -> Self {
        let now = Instant::now();
        Self {
            reports,
            patience,
            size: (0, 0),
            last_event: now,
            next_look: now + Duration::from_secs(1),
        }
    }

    fn has_hung(&mut self, progress: &mut dyn FnMut(usize)) -> bool {
        let now = Instant::now();
        if now < self.next_look {
            return false;
        }
        let size = measure(self.reports);
        if std::mem::replace(&mut self.size, size) != size {
            self.last_event = now;
        }
        let report = read_events(self.reports).unwrap_or_default();
        progress(report.tests.values().filter(|status| **status != Status::Unfinished).count());
        // Reading a huge report must not take the tests' time.
        self.next_look = Instant::now() + Duration::from_secs(1).max(now.elapsed() * 50);
        self.patience.is_some_and(|Patience { stall, is_watched }| {
            let silence = now - self.last_event;
            // With no test under way a compiler may be at work, unless tests have run already.
            let is_testing = !is_watched || report.is_cut_short();
            (is_testing && silence > stall) || (size.0 > 1 && silence > stall * SILENCE_FACTOR)
        })
    }
}
