//! What a listener hears while a proof runs.

use std::fmt;

use cflow_gate::session::RunSummary;

/// One step of a proof.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// Another proof or undo is under way in the same work tree.
    Waiting,
    /// A run has begun, or is still going. Sent about once a second.
    #[non_exhaustive]
    Running {
        /// `verify`, `control`, `original`, `baseline`, `sanity` or `gutted`.
        stage: String,
        /// The command.
        command: String,
        /// How many tests have ended so far.
        tests_done: usize,
    },
    /// A run has ended, or an earlier one was used in its place.
    Finished(RunSummary),
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("waiting for another proof in this work tree"),
            Self::Running { stage, command, tests_done: 0 } => write!(f, "{stage:<8}  {command}"),
            Self::Running { stage, command, tests_done } => {
                write!(f, "{stage:<8}  {command} ({tests_done} done)")
            }
            Self::Finished(run) => {
                let counts =
                    [(run.passed, "passed"), (run.failed, "failed"), (run.skipped, "skipped")];
                let counts = counts
                    .iter()
                    .filter(|(count, _)| *count > 0)
                    .map(|(count, what)| format!("{count} {what}"));
                let counts = match counts.collect::<Vec<_>>().join(", ") {
                    counts if !counts.is_empty() => counts,
                    _ => format!("exit code {}", run.exit_code),
                };
                let took = if run.reused {
                    "reused".to_owned()
                } else {
                    format!("{:.1} s", run.millis as f64 / 1000.0)
                };
                write!(f, "{:<8}  {counts} ({took})", run.stage)
            }
        }
    }
}
