//! Text for a person: the outcome first, then each finding with its subject and next step.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use cflow::{Edit, Error, Finding, Location, Outcome, Proof, Ruling, Severity};
use unicode_width::UnicodeWidthStr;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(crate) const RED: Style = AnsiColor::Red.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const MAX_LISTED: usize = 10;

/// Text from a project or an agent. Its control characters are shown, so that it cannot redraw the
/// screen on which a person decides.
pub(crate) struct Plain<'a>(pub(crate) &'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            let reorders = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
            if reorders || (c.is_control() && c != '\t') {
                write!(f, "{}", c.escape_default())
            } else {
                f.write_char(c)
            }
        })
    }
}

/// Adds a line to a `String`.
macro_rules! add_line {
    ($text:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = writeln!($text, $($format)*);
    }};
}
pub(crate) use add_line;
pub(crate) use cflow::counted as count;

/// Rows in columns, under a dim heading. The last column is not padded.
pub(crate) fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows = rows.into_iter().map(|row| row.map(|cell| Plain(&cell).to_string()));
    let rows: Vec<_> = std::iter::once(heading.map(String::from)).chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let mut text = String::new();
    for (index, row) in rows.iter().enumerate() {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{:1$}", "", width - cell.width() + 2));
        let style = if index == 0 { DIM } else { Style::new() };
        add_line!(text, "{style}{}{style:#}", String::from_iter(cells).trim_end());
    }
    text
}

/// The first line of `text`, cut to `chars` characters.
pub(crate) fn gist(text: &str, chars: usize) -> String {
    let line = text.lines().next().unwrap_or_default();
    if line.chars().count() > chars { format!("{line:.0$}…", chars - 1) } else { line.into() }
}

pub(crate) fn headline(outcome: Outcome, proof: Option<Proof>) -> String {
    let (style, word, gist) = verdict(outcome, proof);
    format!("{style}{word}{style:#}  {gist}\n")
}

/// An outcome's colour, its word, and what it means.
pub(crate) fn verdict(outcome: Outcome, proof: Option<Proof>) -> (Style, &'static str, String) {
    match outcome {
        Outcome::Pass => (GREEN, "PASS", proof.map(explain).unwrap_or_default()),
        Outcome::Hold => (YELLOW, "HOLD", "only a person can tell".into()),
        Outcome::Inconclusive => (YELLOW, "INCONCLUSIVE", "the check could not be made".into()),
        Outcome::Fail => (RED, "FAIL", "the change is refused".into()),
    }
}

fn explain(proof: Proof) -> String {
    let meaning = match proof {
        Proof::PerTest => "a test fails without the change and passes with it",
        Proof::NewCode => "the tests fail when the new code is gutted",
        Proof::ExitCode => "the command fails without the change and passes with it",
        Proof::TestsOnly => "only tests changed, and they pass",
        Proof::FailingTest => "a new test fails, and nothing else does",
        _ => "the checks still pass",
    };
    format!("{meaning} ({proof})")
}

pub(crate) fn ruling(ruling: &Ruling) -> String {
    let mut text = headline(ruling.outcome, ruling.proof);
    text += &reading_list(ruling);
    text += &witnesses(ruling.witnesses.iter().filter(|_| ruling.outcome == Outcome::Pass));
    text + &edits(ruling) + &findings(&ruling.findings)
}

/// A refused change will be edited again, and is not worth reading yet.
pub(crate) fn is_for_review(ruling: &Ruling) -> bool {
    ruling.outcome <= Outcome::Hold && !ruling.to_read.is_empty()
}

fn reading_list(ruling: &Ruling) -> String {
    let mut text = String::new();
    if !is_for_review(ruling) {
        return text;
    }
    add_line!(text, "      {BOLD}{}{BOLD:#}", ruling.to_read.headline());
    let (edits, others) = ruling.to_read.parts();
    for places in [edits, others] {
        if places == others && !others.is_empty() && !edits.is_empty() {
            add_line!(text, "      {BOLD}and then{BOLD:#}");
        }
        for place in places.iter().take(MAX_LISTED) {
            add_line!(text, "        {}", Plain(&place.to_string()));
        }
        if places.len() > MAX_LISTED {
            add_line!(text, "        and {} more; `--json` lists them", places.len() - MAX_LISTED);
        }
    }
    text
}

/// What a change without behaviour consists of, beside what is to be read.
fn edits(ruling: &Ruling) -> String {
    let is_shown = |edit: &&Edit| {
        ruling.outcome == Outcome::Pass
            && ruling.to_read.behaviour_edits == 0
            && !ruling.to_read.places.iter().any(|place| place.path == edit.path)
    };
    let shown: Vec<_> = ruling.edits.iter().filter(is_shown).collect();
    let mut text = String::new();
    for edit in shown.iter().take(MAX_LISTED) {
        add_line!(text, "      {DIM}{}{DIM:#} {}", edit.role, Plain(&edit.to_string()));
    }
    if shown.len() > MAX_LISTED {
        add_line!(text, "      and {} more", shown.len() - MAX_LISTED);
    }
    text
}

pub(crate) fn witnesses<'a>(tests: impl Iterator<Item = &'a String>) -> String {
    tests.take(3).map(|test| format!("      {DIM}witness{DIM:#} {}\n", Plain(test))).collect()
}

pub(crate) fn refusal(error: &Error) -> String {
    findings(error.findings()).trim_start().to_owned()
}

/// Findings of one code stand together, and share their next step if it is the same.
pub(crate) fn findings(findings: &[Finding]) -> String {
    let mut text = String::new();
    for group in findings.chunk_by(|a, b| (a.code, &a.next) == (b.code, &b.next)) {
        text.push('\n');
        group.iter().take(MAX_LISTED).for_each(|it| text += &finding(it));
        if group.len() > MAX_LISTED {
            add_line!(text, "  and {} more; `--json` lists them all", group.len() - MAX_LISTED);
        }
        if !group[0].next.starts_with("Nothing to do") {
            add_line!(text, "  {BOLD}next:{BOLD:#} {}", Plain(&group[0].next));
        }
    }
    text
}

pub(crate) fn finding(finding: &Finding) -> String {
    let style = match finding.severity {
        Severity::Note => DIM,
        Severity::Hold | Severity::Inconclusive => YELLOW,
        _ => RED,
    };
    let place = match finding.location.as_deref() {
        Some(Location { file: Some(file), line: Some(line), column: Some(column), .. }) => {
            format!("{}:{line}:{column}  ", Plain(file))
        }
        _ => String::new(),
    };
    let is_file =
        finding.location.as_ref().is_some_and(|it| it.file.as_ref() == Some(&finding.subject));
    let subject = Plain(if is_file { "" } else { &finding.subject });
    let mut lines = finding.message.lines().map(Plain);
    let first = lines.next().unwrap_or(Plain(""));
    // Later lines are marked, so that none can pass for a finding of its own.
    let mut rest: String = lines.map(|line| format!("  {DIM}|{DIM:#} {line}\n")).collect();
    for line in finding.output.iter().flat_map(|output| output.lines()) {
        add_line!(rest, "  {DIM}> {}{DIM:#}", Plain(line));
    }
    // Without colours, a note would look like a refusal.
    let label = if finding.severity == Severity::Note { "note " } else { "" };
    let code = finding.code;
    format!("{style}{label}{code}{style:#}  {place}{BOLD}{subject}{BOLD:#}\n  {first}\n{rest}")
}

pub(crate) fn diff(diff: &str) -> String {
    let mut text = String::new();
    for line in diff.lines() {
        let style = match line.as_bytes() {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => BOLD,
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        add_line!(text, "{style}{}{style:#}", Plain(line));
    }
    text
}
