//! A result for a pull request. Whatever its author wrote stands in code, where it can neither link,
//! mention nor pass for a verdict.

use cflow::{Checked, Finding, Outcome, PlaceToRead, Result, Ruling};

use crate::render::{self, Plain, add_line, count};

/// A comment on GitHub holds 65,536 characters.
const MAX_LISTED: usize = 20;
const MAX_MESSAGE_CHARS: usize = 1200;
const MAX_OUTPUT_BYTES: usize = 700;
const MAX_NEXT_CHARS: usize = 500;
const MAX_SPAN_CHARS: usize = 200;

pub(super) fn render(result: &Result<Checked>) -> String {
    let mut text = String::new();
    match result {
        Ok(checked) => {
            let (_, word, meaning) = render::verdict(checked.ruling.outcome, checked.ruling.proof);
            add_line!(
                text,
                "## cflow: {word}\n\n{}{}.",
                meaning[..1].to_uppercase(),
                &meaning[1..]
            );
            text += &reading_list(&checked.ruling);
        }
        Err(_) => add_line!(text, "## cflow: NOT CHECKED\n\nThe change could not be judged."),
    }
    let findings = &super::findings(result);
    findings.iter().take(MAX_LISTED).for_each(|it| text += &finding(it));
    if findings.len() > MAX_LISTED {
        add_line!(text, "\nAnd {} more, which the JSON result lists.", findings.len() - MAX_LISTED);
    }
    text + &result.as_ref().map(evidence).unwrap_or_default()
}

fn reading_list(ruling: &Ruling) -> String {
    let mut text = String::new();
    if !render::is_for_review(ruling) {
        return text;
    }
    add_line!(text, "\n**{}.**", ruling.to_read.headline());
    let (edits, others) = ruling.to_read.parts();
    for places in [edits, others].into_iter().filter(|places| !places.is_empty()) {
        add_line!(
            text,
            "{}",
            if places == others && !edits.is_empty() { "\nAnd then:\n" } else { "" }
        );
        for PlaceToRead { path, line, name, remark, .. } in places.iter().take(MAX_LISTED) {
            let place = line.map_or(path.clone(), |line| format!("{path}:{line}"));
            let name = name.as_ref().map(|name| format!(" {}", span(name))).unwrap_or_default();
            add_line!(text, "- {}{name}: {remark}", span(&place));
        }
        if places.len() > MAX_LISTED {
            add_line!(
                text,
                "- and {} more, which the JSON result lists",
                places.len() - MAX_LISTED
            );
        }
    }
    text
}

fn finding(finding: &Finding) -> String {
    let mut message = format!("{:.MAX_MESSAGE_CHARS$}\n", finding.message);
    if let Some(output) = &finding.output {
        let end =
            &output[output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES))..];
        message.extend(end.lines().map(|line| format!("> {line}\n")));
    }
    message += &format!("Next: {:.MAX_NEXT_CHARS$}", finding.next);
    let lines: String = message.lines().map(|line| format!("{}\n", Plain(line))).collect();
    let fence = "`".repeat(longest_run(&lines).max(2) + 1);
    let weight = if finding.blocks() { "**" } else { "" };
    format!(
        "\n{weight}{}{weight} {}\n\n{fence}text\n{lines}{fence}\n",
        finding.code,
        span(&finding.subject)
    )
}

fn evidence(checked: &Checked) -> String {
    let (ruling, mut text) = (&checked.ruling, String::new());
    if ruling.outcome == Outcome::Pass && !ruling.witnesses.is_empty() {
        add_line!(text, "\nWitnesses:\n");
        ruling.witnesses.iter().for_each(|test| add_line!(text, "- {}", span(test)));
    }
    if !ruling.runs.is_empty() {
        add_line!(
            text,
            "\n| Run | Command | Exit | Passed | Failed | Skipped |\n|---|---|--:|--:|--:|--:|"
        );
    }
    for run in ruling.runs.iter().take(MAX_LISTED) {
        let command = span(&run.command).replace('|', "\\|");
        // Zeros would say that no test ran, where the run only gave no counts.
        let counts = match (run.passed, run.failed, run.skipped) {
            (0, 0, 0) => "- | - | -".to_owned(),
            (passed, failed, skipped) => format!("{passed} | {failed} | {skipped}"),
        };
        add_line!(text, "| {} | {command} | {} | {counts} |", run.stage, run.exit_code);
    }
    let base = checked
        .base
        .as_ref()
        .map_or("an empty repository".into(), |commit| format!("`{commit:.10}`"));
    add_line!(text, "\n{} since {base}.", count(checked.changes.len(), "changed path"));
    if ruling.outcome == Outcome::Pass {
        add_line!(
            text,
            "A pass is evidence, not correctness: the code may be wrong where no test looks."
        );
    }
    text
}

/// `text` as code, on one line.
fn span(text: &str) -> String {
    let text = format!("{:.MAX_SPAN_CHARS$}", Plain(text).to_string());
    let fence = "`".repeat(longest_run(&text) + 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn longest_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
