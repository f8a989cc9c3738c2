//! The process of a step, an agent or a check: piped, bounded, and ended with all that it started.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::pin::pin;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::FusedFuture;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::group::Group;
use super::sandbox::Sandbox;
use super::tail::Tail;
use super::{shell, without_secrets};

const CHUNK_BYTES: usize = 16 << 10;
/// The time between the request to end and the kill.
const GRACE: Duration = Duration::from_secs(1);
/// A process that left the group may hold a pipe open for ever.
const DRAIN_WAIT: Duration = Duration::from_millis(500);

/// What to start.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The program and its arguments. No shell reads them.
    pub words: Vec<OsString>,
    /// In place of `words`, a command for the platform's shell.
    pub script: Option<String>,
    /// The working folder.
    pub folder: PathBuf,
    /// The only variables that it inherits; a final `*` matches any ending. `None` for all.
    pub allowed: Option<Vec<String>>,
    /// Variables that it does not inherit.
    pub removed: Vec<String>,
    /// Variables to set.
    pub variables: Vec<(String, OsString)>,
    /// For git, the folder that takes new objects in place of the repository's own.
    pub git_objects: Option<PathBuf>,
    /// Finds its processes again after their owner has died.
    pub mark: String,
    /// Where it may write, if not everywhere.
    pub sandbox: Option<Sandbox>,
    /// Shell text to put before its command, the outermost first.
    pub wraps: Vec<String>,
    /// Is given both of its streams as they are printed.
    pub printed: Tail,
}

/// A running process. Dropping it kills all that it started.
pub struct Process {
    child: Child,
    /// `None` once it has been ended.
    group: Option<Group>,
    pub(super) stderr: Tail,
    readers: JoinSet<()>,
}

/// How a process that was run to its end ended.
#[derive(Debug)]
#[expect(missing_docs, reason = "the variants' fields are named for what they hold")]
pub enum Ending {
    /// By itself. `stderr` holds only the last lines.
    Exited { status: i32, stdout: Vec<u8>, stderr: String },
    /// It printed more than its limit, and was stopped.
    Flooded,
    /// It was asked to stop.
    Stopped,
}

impl Launch {
    /// Runs it with `input` until it ends, prints more than `limit` bytes, or `stop` completes.
    pub async fn run(
        &self,
        input: &[u8],
        limit: usize,
        stop: impl Future<Output = ()>,
    ) -> io::Result<Ending> {
        let (mut process, mut stdin, mut stdout) = self.start()?;
        let mut printed = Vec::new();
        let ending = {
            // A command need not read its input.
            let feed = async move {
                let _ = stdin.write_all(input).await;
                drop(stdin);
                std::future::pending().await
            };
            let mut read = pin!(
                async {
                    let mut chunk = vec![0; CHUNK_BYTES];
                    while printed.len() <= limit
                        && let Ok(read @ 1..) = stdout.read(&mut chunk).await
                    {
                        printed.extend_from_slice(&chunk[..read]);
                        self.printed.push(&chunk[..read]);
                    }
                    printed.len() <= limit
                }
                .fuse()
            );
            let exit = async {
                let status = tokio::select! {
                    status = process.wait() => status,
                    false = &mut read => return Err(Ending::Flooded),
                };
                if !read.is_terminated() && timeout(DRAIN_WAIT, read).await == Ok(false) {
                    return Err(Ending::Flooded);
                }
                Ok(status)
            };
            tokio::select! {
                ending = exit => ending,
                ending = feed => ending,
                () = stop => Err(Ending::Stopped),
            }
        };
        Ok(match ending {
            Ok(status) => {
                Ending::Exited { status, stdout: printed, stderr: process.stderr_tail().await }
            }
            Err(ending) => {
                process.stop().await;
                ending
            }
        })
    }

    /// Starts it. The audit key is never passed on.
    pub fn start(&self) -> io::Result<(Process, ChildStdin, ChildStdout)> {
        let mut process = self.spawn(Stdio::piped, Tail::default())?;
        let pipes = process.child.stdin.take().zip(process.child.stdout.take());
        let (stdin, stdout) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((process, stdin, stdout))
    }

    /// Starts it with nothing to read, and returns what is kept of its standard output.
    pub(super) fn start_without_input(&self) -> io::Result<(Process, Tail)> {
        let mut process = self.spawn(Stdio::null, Tail::with_start())?;
        let stdout = process.child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let kept = Tail::with_start();
        process.readers.spawn(copy_to_tails(stdout, [kept.clone(), self.printed.clone()]));
        Ok((process, kept))
    }

    fn spawn(&self, stdin: fn() -> Stdio, stderr: Tail) -> io::Result<Process> {
        let mut group = Group::new(self.mark.clone()).map_err(io::Error::other)?;
        let spawn = |mounts: bool| {
            let mut command = self.command();
            command.stdin(stdin()).stdout(Stdio::piped()).stderr(Stdio::piped());
            group.admit(&mut command);
            // Without mounts there is only Landlock, under which a wrap could not mount anything.
            let would_break_wrap = !mounts && !self.wraps.is_empty();
            if let Some(sandbox) = &self.sandbox
                && !(would_break_wrap && matches!(sandbox, Sandbox::AllBut { .. }))
            {
                sandbox.apply(&mut command, mounts)?;
            }
            tokio::process::Command::from(command).spawn()
        };
        let mut child = match spawn(true) {
            // Only trying tells whether the machine allows a mount namespace.
            Err(_) if self.sandbox.is_some() => spawn(false)?,
            child => child?,
        };
        group.follow(&child);
        let pipe = child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let mut readers = JoinSet::new();
        readers.spawn(copy_to_tails(pipe, [stderr.clone(), self.printed.clone()]));
        Ok(Process { child, group: Some(group), stderr, readers })
    }

    fn command(&self) -> Command {
        let mut command = match &self.script {
            Some(script) => shell(script),
            None => Command::new(self.words.first().cloned().unwrap_or_default()),
        };
        command.args(self.words.iter().skip(1));
        for wrap in self.wraps.iter().rev() {
            // The command is the shell's arguments, so no shell reads it a second time.
            let mut wrapped = shell(&format!("{} \"$@\"", wrap.trim_end()));
            wrapped.arg("wrap").arg(command.get_program()).args(command.get_args());
            command = wrapped;
        }
        command.current_dir(&self.folder);
        if let Some(allowed) = &self.allowed {
            let is_allowed = |name: &str| is_among(name, allowed, cfg!(windows));
            command.env_clear().envs(
                std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_allowed)),
            );
        }
        for name in &self.removed {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned());
        let mut command = without_secrets(command);
        command.envs(self.git_objects.iter().map(|folder| ("GIT_OBJECT_DIRECTORY", folder)));
        command
    }
}

/// Whether the variable `name` is one of `names`, in which a final `*` matches any ending.
fn is_among(name: &str, names: &[String], ignores_case: bool) -> bool {
    let fold = |text: &str| if ignores_case { text.to_uppercase() } else { text.to_owned() };
    let name = fold(name);
    names
        .iter()
        .map(|it| fold(it))
        .any(|it| it.strip_suffix('*').map_or(it == name, |start| name.starts_with(start)))
}

async fn copy_to_tails(mut pipe: impl AsyncRead + Unpin, tails: [Tail; 2]) {
    let mut chunk = vec![0; CHUNK_BYTES];
    while let Ok(read @ 1..) = pipe.read(&mut chunk).await {
        for tail in &tails {
            tail.push(&chunk[..read]);
        }
    }
}

impl Process {
    /// Waits for it to end by itself, ends the rest of its group, and returns its status as a shell
    /// would give it. A process that left the group on purpose, as a build server does, stays.
    pub async fn wait(&mut self) -> i32 {
        let status = self.exited().await;
        if let Some(group) = self.group.take() {
            group.end(false);
        }
        status
    }

    /// Waits for it to end, and leaves the rest to [`stop`](Self::stop).
    pub async fn exited(&mut self) -> i32 {
        self.child.wait().await.map_or(-1, exit_code)
    }

    /// Asks it to end, and a second later kills it with all that it started.
    pub async fn stop(&mut self) {
        if let Some(group) = &self.group {
            group.ask_to_end();
        }
        let _ = timeout(GRACE, self.exited()).await;
        self.kill();
        self.exited().await;
    }

    /// Kills it at once, with all that it started.
    pub(super) fn kill(&mut self) {
        if let Some(group) = self.group.take() {
            group.end(true);
        }
    }

    pub(super) fn kill_memory_hogs(&self) {
        if let Some(group) = &self.group {
            group.kill_memory_hogs();
        }
    }

    /// The last lines that it wrote to standard error.
    pub async fn stderr_tail(&mut self) -> String {
        if self.group.is_none() {
            self.read_the_rest().await;
        }
        self.stderr.text().trim().to_owned()
    }

    /// Reads what a process that has ended left in its pipes.
    pub(super) async fn read_the_rest(&mut self) {
        let all = async { while self.readers.join_next().await.is_some() {} };
        let _ = timeout(DRAIN_WAIT, all).await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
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

/// Ends the processes with `mark`, whose owner has died, and counts them. Only Linux can find
/// them; elsewhere on Unix their group has been killed within a second of the death.
pub fn end_orphans(mark: &str) -> usize {
    Group::sweep(mark)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_windows_ignores_the_case_of_a_variables_name() {
        let names = ["PATH".to_owned(), "npm_*".to_owned()];
        for (name, on_unix, on_windows) in [
            ("PATH", true, true),
            ("Path", false, true),
            ("NPM_X", false, true),
            ("PATHS", false, false),
        ] {
            assert_eq!(
                [false, true].map(|it| is_among(name, &names, it)),
                [on_unix, on_windows],
                "{name}"
            );
        }
    }
}
