//! Runs the checks of one job on one tree, and collects what their test runners report.

mod events;
pub(crate) mod isolation;
mod junit;
mod probes;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use cflow_core::{Code, Confinement, Error, NetworkUser, Pattern, RepoPath, Result};
use cflow_gate::check::{CheckRole, Part};
use cflow_gate::proof::{Job, Stage};
use cflow_gate::report::{End, Reached, Report, Run, Status, TestId, WHOLE_RUN};
use tempfile::TempDir;

use self::events::{HangLimit, Watch};
use self::isolation::TreeCopy;
pub(crate) use self::junit::is_report;
use self::probes::Probes;
use crate::disk::{self, IoContext, Stamp};
use crate::process::{Grant, Launch, Limits, Sequence, need_confinement, temporary_folder};
use crate::{Cancel, Scan, Scratch, TreeLock, WorkTree};

/// How far the clock of the project's file system may be ahead of the home's.
const CLOCK_SKEW: Duration = Duration::from_secs(5);
const MAX_REPORT_BYTES: u64 = 256 << 20;
/// Set if cflow itself runs inside a test. The checks are no part of that run.
const OUTER_RUN_VARIABLES: [&str; 5] =
    ["CFLOW_LIVE_ROOT", "CFLOW_OBSERVED", "CFLOW_ORIGIN_ROOT", "CFLOW_TRACE", "NODE_TEST_CONTEXT"];

/// Runs checks for one work tree.
pub struct Runner<'a> {
    tree: &'a WorkTree,
    probes: Probes,
    confinement: Confinement,
    cancel: &'a Cancel,
}

/// A job that is under way. Dropping it ends all that its commands left running.
pub struct StartedJob<'a> {
    runner: &'a Runner<'a>,
    job: &'a Job<'a>,
    scratch: Option<&'a Scratch<'a>>,
    commands: Sequence,
    /// Holds a folder for each command's instructions and events.
    folder: PathBuf,
    junit_files: HashMap<RepoPath, Stamp>,
    /// For the temporary files of confined commands. It is dropped after them.
    temporary: Option<TempDir>,
}

impl<'a> Runner<'a> {
    /// A runner for the tree that `scan` saw. It is refused if `confinement` cannot be had.
    pub fn new(
        tree: &'a WorkTree,
        scan: &Scan,
        confinement: Confinement,
        cancel: &'a Cancel,
        _: &'a TreeLock,
    ) -> Result<Self> {
        let probes = Probes::unpack(&tree.home, scan.has_cargo.then_some(&tree.root))?;
        need_confinement(&confinement, &tree.root, cancel)?;
        Ok(Self { tree, probes, confinement, cancel })
    }

    /// Starts `job`: in `scratch`, or else in the live tree.
    pub fn start<'job>(
        &'job self,
        job: &'job Job,
        scratch: Option<&'job Scratch>,
    ) -> Result<StartedJob<'job>> {
        let folder = self.tree.data.join("runs");
        // The tree's lock is held, so whatever is here was left by a process that died.
        disk::remove(&folder).and_then(|()| std::fs::create_dir(&folder)).at(&folder)?;
        let commands = Sequence::new().at(&folder)?;
        let (junit_files, temporary) = (HashMap::new(), temporary_folder(&self.confinement)?);
        Ok(StartedJob { runner: self, job, scratch, commands, folder, junit_files, temporary })
    }
}

impl StartedJob<'_> {
    /// Runs one of the job's parts. `progress` hears how many tests have ended.
    pub fn run(&mut self, part: &Part, progress: &mut dyn FnMut(usize)) -> Result<Run> {
        let folder = tempfile::tempdir_in(&self.folder).at(&self.folder)?;
        let reports = folder.path().join("reports");
        std::fs::create_dir(&reports).at(&reports)?;
        let began = reports.metadata().and_then(|it| it.modified()).at(&reports)?;

        let mut launch = self.launch(part, folder.path())?;
        let trace = folder.path().join("trace");
        if self.job.request.stage == Stage::Traced && part.role == CheckRole::Test {
            std::fs::write(&trace, "").at(&trace)?;
            launch.variables.push(("CFLOW_TRACE".into(), trace.clone().into()));
        }
        let hang_limit = self.hang_limit(part);
        let mut watch = Watch::new(&reports, hang_limit);
        let limits = Limits {
            time: part.timeout,
            caps_memory: self.scratch.is_some(),
            cancel: self.runner.cancel,
            has_hung: &mut || watch.has_hung(progress),
        };
        let finished = self.commands.run(&launch, limits).at(&launch.folder)?;
        self.runner.cancel.check()?;

        // A build or an install may run tests of its own, which show nothing of the change.
        let runs_tests = part.role == CheckRole::Test;
        let mut report = if runs_tests { events::read(&reports)? } else { Report::EMPTY };
        let was_testing = hang_limit.is_some_and(|it| report.is_cut_short() || !it.is_probed);
        let end =
            if finished.end == End::TimedOut && was_testing { End::Hung } else { finished.end };
        if runs_tests && report.runners.is_empty() {
            self.add_junit(part, began, end == End::Exited(0), &mut report)?;
        } else if end == End::Hung {
            let reason = "it made no progress, and was stopped";
            report.note(TestId::new(WHOLE_RUN, ""), Status::Unfinished, reason);
        }
        Ok(Run {
            check: part.name.clone(),
            role: part.role,
            command: part.command.text.clone(),
            end,
            millis: finished.took.as_millis().try_into().unwrap_or(u64::MAX),
            report,
            reached: Reached::all_in(&disk::read_text(&trace)?.unwrap_or_default()),
            stdout: finished.stdout,
            stderr: finished.stderr,
        })
    }

    fn root(&self) -> &Path {
        self.scratch.map_or(&self.runner.tree.root, |scratch| &scratch.root)
    }

    /// How to start `part`, whose probes read and write in `run_folder`.
    fn launch(&self, part: &Part, run_folder: &Path) -> Result<Launch> {
        let tree = self.runner.tree;
        let folder = disk::locate(self.root(), &part.command.folder);
        if self.scratch.is_none() && !folder.is_dir() {
            let message =
                format!("The check `{}` is to run in this folder, which is not there.", part.name);
            let next = "Correct its `folder` in `cflow.toml`.";
            return Err(Error::new(Code::BadFolder, &part.command.folder, message, next)
                .with_variant("check-folder-missing")
                .with_field("check", &part.name));
        }
        let mut text = part.command.text.clone();
        let mut removed = Vec::from(OUTER_RUN_VARIABLES.map(String::from));
        let mut variables = BTreeMap::<String, OsString>::new();
        let copy = TreeCopy::of(tree, self.scratch);
        if let Some(copy) = &copy {
            // The old code may not have had the folder.
            std::fs::create_dir_all(&folder).at(&folder)?;
            text = copy.relocate(text.as_bytes()).to_str_lossy().into_owned();
            for (name, value) in copy.variables(part) {
                match value {
                    Some(value) => _ = variables.insert(name, value),
                    None => removed.push(name),
                }
            }
        }
        for (name, path) in
            [("CFLOW_RUN", run_folder), ("CFLOW_ROOT", self.root()), ("PWD", &folder)]
        {
            variables.insert(name.into(), path.into());
        }
        let (narrowing, is_scratch) = (&self.job.narrowing, self.scratch.is_some());
        let script =
            self.runner.probes.inject(&text, run_folder, narrowing, is_scratch, &mut variables)?;
        if let Some(temporary) = &self.temporary {
            move_temporary_files_of_java(temporary.path(), &mut variables);
        }
        let mut launch = Launch {
            script: Some(script),
            variables: variables.into_iter().collect(),
            mark: crate::random_digest()?.name(),
            sandbox: copy.as_ref().map(TreeCopy::sandbox),
            folder,
            removed,
            ..Launch::default()
        };
        let mut more = vec![run_folder.to_owned()];
        more.extend(copy.map(|copy| copy.build_folder()));
        let grant = Grant {
            tree: self.root(),
            may_write: true,
            temporary: self.temporary.as_ref(),
            more,
            user: part.role.installs().then_some(NetworkUser::Setup),
        };
        launch.confine(&self.runner.confinement, grant);
        Ok(launch)
    }

    /// Only tests have one. A build may well take far longer in the scratch tree than it did.
    fn hang_limit(&self, part: &Part) -> Option<HangLimit> {
        let verify = self.job.verify?.run_of(&part.name)?;
        let may_build = part.may_prepare && !verify.report.is_from_probe();
        let has_limit = self.scratch.is_some() && part.role == CheckRole::Test && !may_build;
        has_limit.then(|| HangLimit::after(verify))
    }

    fn add_junit(
        &mut self,
        part: &Part,
        began: SystemTime,
        has_succeeded: bool,
        report: &mut Report,
    ) -> Result<()> {
        // The file system's own clock, which may be coarser than the machine's.
        let now = tempfile::tempfile_in(&self.folder).and_then(|it| it.metadata()?.modified());
        let declared = part.report.as_ref().map(|it| Pattern::new(&part.command.folder, it));
        let root = self.root().to_owned();
        let search = junit::Search {
            root: &root,
            home: self.runner.tree.home.path(),
            declared: declared.and_then(Result::ok),
            during: began..=now.at(&self.folder)? + CLOCK_SKEW,
            has_succeeded,
            taken: &mut self.junit_files,
        };
        search.add_reports(report)
    }
}

/// Java does not read `TMPDIR`.
fn move_temporary_files_of_java(folder: &Path, variables: &mut BTreeMap<String, OsString>) {
    const OPTIONS: &str = "JAVA_TOOL_OPTIONS";
    let inherited = || std::env::var_os(OPTIONS).unwrap_or_default();
    let options = variables.entry(OPTIONS.into()).or_insert_with(inherited);
    options.push(format!(" -Djava.io.tmpdir=\"{}\"", folder.display()));
}
