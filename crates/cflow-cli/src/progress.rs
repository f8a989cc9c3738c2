//! Progress on standard error: a line for each run, kept up to date in a terminal, and the log of `-v`.

use std::io::{IsTerminal, Write};

use cflow::{Gate, Progress};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::render::{DIM, Plain};

pub(crate) const CLEAR_LINE: &str = "\r\x1b[2K";
/// A line that wraps could not be overwritten.
pub(crate) const MAX_LIVE_CHARS: usize = 70;

/// Prints cflow's own `tracing` events, in more detail if `-v` was given more than once.
pub(crate) fn log_decisions(verbosity: u8) {
    let level = if verbosity > 1 { Level::DEBUG } else { Level::INFO };
    let lines = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(level);
    let lines = lines.without_time().with_target(false).finish();
    lines.with(Targets::new().with_target("cflow", level)).init();
}

pub(crate) fn follow(gate: &Gate) -> Gate {
    let is_live = std::io::stderr().is_terminal();
    let last = std::sync::Mutex::new(String::new());
    gate.with_progress(move |progress| {
        let line = Plain(&progress.to_string().replace('\n', " ")).to_string();
        if is_live {
            let _ = write!(std::io::stderr(), "{CLEAR_LINE}");
        }
        let _ = match progress {
            Progress::Running { .. } if is_live => {
                write!(
                    anstream::stderr(),
                    "{DIM}  {}{DIM:#}",
                    line.chars().take(MAX_LIVE_CHARS).collect::<String>()
                )
            }
            // A log gets one line when the verify run begins, not one a second.
            Progress::Running { stage, command, .. } => {
                let is_new = last.lock().is_ok_and(|mut last| {
                    std::mem::replace(&mut *last, command.clone()) != command
                });
                if is_new && stage == "verify" {
                    writeln!(std::io::stderr(), "  {line}")
                } else {
                    Ok(())
                }
            }
            _ => writeln!(anstream::stderr(), "{DIM}  {line}{DIM:#}"),
        };
    })
}
