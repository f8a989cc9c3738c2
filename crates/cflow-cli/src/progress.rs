//! Progress on standard error: a line for each run, kept up to date in a terminal.

use std::io::{IsTerminal, Write};

use cflow::{Gate, Progress};

use crate::render::{DIM, Plain};

pub(crate) const CLEAR_LINE: &str = "\r\x1b[2K";
/// A line that wraps could not be overwritten.
pub(crate) const MAX_LIVE_CHARS: usize = 70;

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
