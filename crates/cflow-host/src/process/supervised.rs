//! The process of a step: piped, bounded, and ended with everything that it started.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::pin::pin;
use std::process::{Command, Stdio};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::FusedFuture;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::group::Group;
use super::sandbox::Sandbox;
use super::tail::Tail;
use super::{exit_code, shell, without_secrets};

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
    /// Variables to set.
    pub variables: Vec<(String, OsString)>,
    /// Finds its processes again after their owner has died.
    pub mark: String,
    /// Where it may write, if not everywhere.
    pub sandbox: Option<Sandbox>,
    /// Is given both of its streams as they are printed.
    pub printed: Tail,
}

/// A running step. Dropping it kills all that it started.
pub struct Process {
    child: Child,
    /// `None` once it has been ended.
    group: Option<Group>,
    has_ended: bool,
    tail: Tail,
    reader: JoinHandle<()>,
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
                Ending::Exited { status, stdout: printed, stderr: process.complaint().await }
            }
            Err(ending) => {
                process.stop().await;
                ending
            }
        })
    }

    /// Starts it. The audit key is never passed on.
    pub fn start(&self) -> io::Result<(Process, ChildStdin, ChildStdout)> {
        let mut group = Group::new(self.mark.clone()).map_err(io::Error::other)?;
        let spawn = |mounts| {
            let mut command = self.command();
            group.admit(&mut command);
            self.sandbox.iter().try_for_each(|sandbox| sandbox.apply(&mut command, mounts))?;
            tokio::process::Command::from(command).spawn()
        };
        let mut child = spawn(true)
            .or_else(|error| if self.sandbox.is_some() { spawn(false) } else { Err(error) })?;
        group.follow(child.id().unwrap_or_default());
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let tail = Tail::default();
        let reader = tokio::spawn(keep_tails(stderr, [tail.clone(), self.printed.clone()]));
        Ok((Process { child, group: Some(group), has_ended: false, tail, reader }, stdin, stdout))
    }

    fn command(&self) -> Command {
        let mut command = match &self.script {
            Some(script) => shell(script),
            None => Command::new(self.words.first().cloned().unwrap_or_default()),
        };
        command.args(self.words.iter().skip(1)).current_dir(&self.folder);
        if let Some(allowed) = &self.allowed {
            let is_allowed = |name: &str| {
                allowed.iter().any(|it| {
                    it.strip_suffix('*').map_or(it == name, |start| name.starts_with(start))
                })
            };
            command.env_clear().envs(
                std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_allowed)),
            );
        }
        command.envs(self.variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        without_secrets(command)
    }
}

async fn keep_tails(mut stderr: ChildStderr, tails: [Tail; 2]) {
    let mut chunk = vec![0; CHUNK_BYTES];
    while let Ok(read @ 1..) = stderr.read(&mut chunk).await {
        for tail in &tails {
            tail.push(&chunk[..read]);
        }
    }
}

impl Process {
    /// Waits for it to end by itself, ends the rest of its group, and returns its status as a shell
    /// would give it. A process that left the group on purpose, as a build server does, stays.
    pub async fn wait(&mut self) -> i32 {
        let status = self.child.wait().await.map_or(-1, exit_code);
        self.group.take().into_iter().for_each(|group| group.end(false));
        self.has_ended = true;
        status
    }

    /// Waits for it to end, and leaves the rest to [`stop`](Self::stop).
    pub async fn exited(&mut self) -> i32 {
        self.child.wait().await.map_or(-1, exit_code)
    }

    /// Asks it to end, and a second later kills it with all that it started.
    pub async fn stop(&mut self) {
        self.group.iter().for_each(Group::ask_to_end);
        let _ = timeout(GRACE, self.child.wait()).await;
        self.group.take().into_iter().for_each(|group| group.end(true));
        self.wait().await;
    }

    /// The last lines that it wrote to standard error.
    pub async fn complaint(&mut self) -> String {
        if self.has_ended && !self.reader.is_finished() {
            let _ = timeout(DRAIN_WAIT, &mut self.reader).await;
        }
        self.tail.text()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.group.take().into_iter().for_each(|group| group.end(true));
        self.reader.abort();
    }
}

/// Ends the processes with `mark`, whose owner has died, and counts them. Only Linux can find
/// them; elsewhere on Unix their group has been killed within a second of the death.
pub fn end_orphans(mark: &str) -> usize {
    Group::sweep(mark)
}
