//! Child processes with a time limit and capped output, which die as a group.

#[cfg(feature = "steps")]
pub(crate) mod files;
mod group;
#[cfg(target_os = "linux")]
mod guard;
pub(crate) mod output;
#[cfg(feature = "steps")]
pub(crate) mod sandbox;
#[cfg(feature = "steps")]
pub(crate) mod supervised;
#[cfg(feature = "steps")]
pub(crate) mod tail;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use cflow_core::{Code, Error, Result};
use cflow_gate::report::End;

use self::group::Group;
use self::output::Capture;
use crate::disk::IoContext;
use crate::git::REPOSITORY_VARIABLES;
use crate::home::{KEY_FILE_VARIABLE, KEY_VARIABLES};

const TICK: Duration = Duration::from_millis(100);

/// Asks work that is under way to stop. Clones share one switch.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Stops the work, and its child processes.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// An error once the work is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            return Err(Error::new(
                Code::Cancelled,
                "call",
                "The call was cancelled.",
                "Call again.",
            ));
        }
        Ok(())
    }
}

/// `command` without the audit key, or the variables that would point git elsewhere.
pub(crate) fn without_secrets(mut command: Command) -> Command {
    for name in KEY_VARIABLES.into_iter().chain([KEY_FILE_VARIABLE]).chain(REPOSITORY_VARIABLES) {
        command.env_remove(name);
    }
    command
}

/// Starts a daemon: it outlives its starter, hears no signal meant for that, and opens no console.
pub fn start_detached(mut command: Command) -> std::io::Result<std::process::Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 8;
        std::os::windows::process::CommandExt::creation_flags(&mut command, DETACHED_PROCESS);
    }
    let null = std::process::Stdio::null;
    command.stdin(null()).stdout(null()).stderr(null()).spawn()
}

/// `text`, to be read by the platform's shell.
pub(crate) fn shell(text: &str) -> Command {
    let mut command = without_secrets(Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" }));
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/d /s /c \"{text}\""));
    #[cfg(not(windows))]
    command.args(["-c", text]);
    command
}

/// What a scratch run may not do: write to these folders, or take the machine's memory.
#[derive(Clone, Debug)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux enforces it"))]
pub(crate) struct Confinement {
    pub(crate) read_only: Vec<PathBuf>,
    /// Stays writable, even inside a read-only folder.
    pub(crate) own: PathBuf,
}

pub(crate) struct Limits<'a> {
    pub(crate) time: Duration,
    pub(crate) confinement: Option<Confinement>,
    pub(crate) cancel: &'a Cancel,
    /// Called ten times a second. Returns whether the command has hung.
    pub(crate) watch: &'a mut dyn FnMut() -> bool,
}

pub(crate) struct Finished {
    pub(crate) end: End,
    pub(crate) took: Duration,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// Runs the command that `build` makes. When this returns, all that it started has ended.
pub(crate) fn run(build: &dyn Fn() -> Command, limits: Limits) -> Result<Finished> {
    let started = Instant::now();
    let mut group = Group::new(crate::random_digest()?.name())?;
    let prepare = || {
        let mut command = build();
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        group.admit(&mut command);
        command
    };
    let mut child = spawn(&prepare, limits.confinement.as_ref())
        .at(build().get_current_dir().unwrap_or(Path::new(".")))?;
    group.follow(child.id());
    let captures = [Capture::start(child.stdout.take()), Capture::start(child.stderr.take())];
    let (sender, exited) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait()));

    let end = loop {
        if let Ok(status) = exited.recv_timeout(TICK) {
            break End::Exited(status.map_or(-1, exit_code));
        }
        if limits.confinement.is_some() {
            group.kill_memory_hogs();
        }
        if (limits.watch)() {
            break End::Hung;
        }
        if started.elapsed() > limits.time || limits.cancel.check().is_err() {
            break End::TimedOut;
        }
    };
    let took = started.elapsed();
    if matches!(end, End::Exited(_)) {
        // A daemon that a test started would go on serving one tree's code to the next run.
        group.end_daemons();
    }
    group.end(!matches!(end, End::Exited(_)));
    limits.cancel.check()?;
    let [stdout, stderr] = captures.map(Capture::finish);
    Ok(Finished { end, took, stdout, stderr })
}

fn spawn(
    prepare: &dyn Fn() -> Command,
    confinement: Option<&Confinement>,
) -> std::io::Result<Child> {
    match confinement {
        #[cfg(target_os = "linux")]
        Some(confinement) => guard::spawn(prepare, confinement),
        _ => prepare().spawn(),
    }
}

/// As a shell would give it.
fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}
