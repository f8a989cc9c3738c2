//! `check --history`: a row for each commit as it is judged, then the totals.

use std::io::{IsTerminal, Write};

use cflow::{Check, History, JudgedCommit, Outcome, Progress, Result};

use crate::Output;
use crate::progress::{CLEAR_LINE, MAX_LIVE_CHARS};
use crate::render::{self, BOLD, DIM, Plain, add_line, count};

const MAX_SUBJECT_CHARS: usize = 60;

/// It reports, and so succeeds whatever it finds.
pub(crate) async fn run(commits: usize, check: Check, json: bool) -> Result<Output> {
    let history = crate::with_gate(async |gate| {
        gate.with_progress(move |progress| show(&progress, json))
            .check_history(commits, check)
            .await
    });
    let history = history.await?;
    Ok(Output::new(&history, &[], summary(&history, commits)))
}

/// With `--json`, the rows are only progress, and go to standard error.
fn show(progress: &Progress, json: bool) {
    let is_live = std::io::stderr().is_terminal();
    if is_live {
        let _ = write!(std::io::stderr(), "{CLEAR_LINE}");
    }
    let _ = match progress {
        Progress::Judged { number, of, commit, .. } if json => {
            writeln!(anstream::stderr(), "{}", row(*number, *of, commit))
        }
        Progress::Judged { number, of, commit, .. } => {
            writeln!(anstream::stdout(), "{}", row(*number, *of, commit))
        }
        _ if is_live => {
            let line = render::gist(&progress.to_string(), MAX_LIVE_CHARS);
            write!(anstream::stderr(), "{DIM}  {}{DIM:#}", Plain(&line))
        }
        _ => Ok(()),
    };
}

fn row(number: usize, of: usize, judged: &JudgedCommit) -> String {
    let JudgedCommit { commit, subject, kind, ruling, .. } = judged;
    let (style, word, _) = render::verdict(ruling.outcome, ruling.proof);
    let reason = match (ruling.findings.iter().find(|it| it.blocks()), ruling.proof, kind) {
        (Some(finding), ..) => finding.code.to_string(),
        (None, Some(proof), _) if !ruling.witnesses.is_empty() => proof.to_string(),
        (None, _, kind) => kind.map(|kind| kind.to_string()).unwrap_or_default(),
    };
    let (width, subject) = (of.to_string().len(), render::gist(subject, MAX_SUBJECT_CHARS));
    format!(
        "{DIM}{number:>width$}/{of}{DIM:#}  {commit:.8}  {style}{word:<12}{style:#}  {reason:<18}  {}",
        Plain(&subject)
    )
}

fn summary(history: &History, asked: usize) -> String {
    let all = history.commits.len();
    let mut totals = Vec::new();
    for (outcome, number) in &history.totals {
        totals.push(format!("{number} {outcome} ({}%)", (200 * number + all) / (2 * all)));
    }
    let mut text = format!("\n{BOLD}{}:{BOLD:#} {}\n", count(all, "commit"), totals.join(", "));
    if all < asked {
        add_line!(text, "{DIM}No earlier commit in this clone has a parent.{DIM:#}");
    }
    if !history.hints.is_empty() {
        add_line!(
            text,
            "\nThese lines would have helped. Put them at the top of `cflow.toml`, or where it has\n\
             such a key or table already, add to that:"
        );
    }
    for hint in &history.hints {
        add_line!(text, "\n  {DIM}# {}, {}{DIM:#}", count(hint.commits, "commit"), hint.condition);
        add_line!(text, "  {}", Plain(&hint.line));
    }
    if history.commits.iter().any(|it| it.ruling.outcome != Outcome::Pass) {
        add_line!(text, "\n{DIM}`--json` gives the findings on each commit.{DIM:#}");
    }
    text
}
