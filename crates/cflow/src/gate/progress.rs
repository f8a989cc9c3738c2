//! What a listener hears while a proof runs.

use std::fmt;

use cflow_gate::session::RunSummary;

use super::JudgedCommit;

/// One step of a proof.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// Another proof or undo is under way in the same work tree.
    Waiting,
    /// A run has begun, or is still going. Sent about once a second.
    #[non_exhaustive]
    Running {
        /// As in [`RunSummary::stage`].
        stage: String,
        /// The command.
        command: String,
        /// How many tests have ended so far.
        tests_done: usize,
    },
    /// A run has ended, or an earlier one was used in its place.
    Finished(RunSummary),
    /// A commit of a history has been judged.
    #[non_exhaustive]
    Judged {
        /// Its place, from 1 for the newest.
        number: usize,
        /// How many there are to judge.
        of: usize,
        /// The ruling on it.
        commit: Box<JudgedCommit>,
    },
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("waiting for another proof in this work tree"),
            Self::Running { stage, command, tests_done: 0 } => write!(f, "{stage:<8}  {command}"),
            Self::Running { stage, command, tests_done } => {
                write!(f, "{stage:<8}  {command} ({tests_done} done)")
            }
            Self::Finished(run) => write_finished(run, f),
            Self::Judged { number, of, commit } => {
                write!(f, "{number}/{of}  {:.8}  {}", commit.commit, commit.ruling.outcome)
            }
        }
    }
}

fn write_finished(run: &RunSummary, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(f, "{:<8}  ", run.stage)?;
    if run.check.is_some() || run.role.is_some() {
        write!(f, "{}: ", run.check.as_ref().unwrap_or(&run.command))?;
    }
    let mut counts = Vec::new();
    for (count, what) in [(run.passed, "passed"), (run.failed, "failed"), (run.skipped, "skipped")]
    {
        if count > 0 {
            counts.push(format!("{count} {what}"));
        }
    }
    if counts.is_empty() && run.stage == "baseline" && run.exit_code == 0 {
        // Most often it was asked only to list the tests, and that is no fault.
        counts.push("no failure".into());
    } else if counts.is_empty() {
        if run.role.is_none() {
            counts.push("no test results".into());
        }
        counts.push(format!("exit code {}", run.exit_code));
    }
    f.write_str(&counts.join(", "))?;
    // Failures there are what a proof looks for, and must not read as those of the change.
    if matches!(run.stage.as_str(), "baseline" | "control") {
        f.write_str(" on the old code")?;
    }
    if run.reused {
        f.write_str(" (reused)")
    } else {
        write!(f, " ({:.1} s)", run.millis as f64 / 1000.0)
    }
}
