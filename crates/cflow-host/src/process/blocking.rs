//! Runs the commands of a proof one after another, for a caller that blocks.

use std::io;
use std::time::{Duration, Instant};

use cflow_gate::report::End;
use tokio::runtime::Runtime;
use tokio::time::timeout;

use super::{Ending, Launch, Process};
use crate::Cancel;

const TICK: Duration = Duration::from_millis(100);
const MAX_OUTPUT_BYTES: usize = 16 << 20;

/// Commands that belong together, as those of `start-server && pytest` do. What one leaves running
/// serves the next, and ends when this is dropped: a daemon must not serve one tree's code to the
/// run of another.
pub(crate) struct Sequence {
    ended: Vec<Process>,
    /// The caller's own runtime need not be one that can start processes.
    runtime: Runtime,
}

pub(crate) struct Limits<'a> {
    pub(crate) time: Duration,
    /// Whether to end a process that takes too much of the machine's memory.
    pub(crate) caps_memory: bool,
    pub(crate) cancel: &'a Cancel,
    /// Called ten times a second.
    pub(crate) has_hung: &'a mut dyn FnMut() -> bool,
}

pub(crate) struct Finished {
    pub(crate) end: End,
    pub(crate) took: Duration,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sequence {
    pub(crate) fn new() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { ended: Vec::new(), runtime })
    }

    /// All that `launch` prints, if it succeeds.
    pub(crate) fn output(&self, launch: &Launch) -> Option<Vec<u8>> {
        match self.runtime.block_on(launch.run(&[], MAX_OUTPUT_BYTES, std::future::pending())) {
            Ok(Ending::Exited { status: 0, stdout, .. }) => Some(stdout),
            _ => None,
        }
    }

    /// A command that is cancelled ends as one that ran out of time.
    pub(crate) fn run(&mut self, launch: &Launch, limits: Limits) -> io::Result<Finished> {
        let started = Instant::now();
        let (mut process, stdout) =
            self.runtime.block_on(async { launch.start_without_input() })?;
        let end = loop {
            // The caller's listeners may block, so they are called between these short waits.
            let exit = limits.cancel.run_until_cancelled(process.exited());
            if let Ok(Some(code)) = self.runtime.block_on(async { timeout(TICK, exit).await }) {
                break End::Exited(code);
            }
            if limits.caps_memory {
                process.kill_memory_hogs();
            }
            if (limits.has_hung)() {
                break End::Hung;
            }
            if started.elapsed() > limits.time || limits.cancel.is_cancelled() {
                break End::TimedOut;
            }
        };
        let took = started.elapsed();
        if !matches!(end, End::Exited(_)) {
            process.kill();
            self.runtime.block_on(process.exited());
        }
        self.runtime.block_on(process.read_the_rest());
        let stderr = process.stderr.text();
        self.ended.push(process);
        Ok(Finished { end, took, stdout: stdout.text(), stderr })
    }
}
