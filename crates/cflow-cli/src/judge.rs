//! `check` and `status`.

use cflow::tools::Answer;
use cflow::{
    ChangedPath, Check, Checked, Closing, Code, Gate, Outcome, Result, Standing, TaskOverview,
};

use crate::Output;
use crate::args::CheckArgs;
use crate::formats::{Format, Report};
use crate::render::{self, BOLD, DIM, Plain, YELLOW, add_line, count};

const MAX_CHANGES_LISTED: usize = 20;

/// A refusal is reported in every format too, so that a pull request shows why it was not judged.
pub(crate) async fn check(args: CheckArgs, json: bool) -> Result<Output> {
    let mut check = Check::default();
    (check.base, check.scope, check.verify) = (args.base, args.scope, args.verify);
    (check.refactor, check.fresh) = (args.refactor, args.fresh);
    check.kind = args.kind.or(args.claim);
    check.kind_is_claimed = args.claim.is_some();
    check.receipt = args.write.iter().any(Report::is_receipt);
    check.policy_from = args.policy_from;
    if let Some(commits) = args.history {
        return crate::history::run(commits, check, json).await;
    }
    args.write.iter().for_each(Report::clear);
    let result = crate::with_gate(async |gate| gate.check(check).await).await;
    let output = match &result {
        Ok(checked) => Output::new(checked, &checked.ruling.findings, describe(checked)),
        Err(error) => Output::of(Answer::refusal(error), render::refusal(error)),
    };
    args.write.iter().try_for_each(|report| report.write(&result, &output))?;
    match args.format {
        Format::Text => result.map(|_| output),
        format => Ok(Output { text: format.render(&result, &output), ..output }),
    }
}

fn describe(checked: &Checked) -> String {
    let mut ruling = checked.ruling.clone();
    // Most checks have no scope, and want none.
    ruling.findings.retain(|finding| finding.code != Code::NoScope);
    let mut text = render::ruling(&ruling);
    let base = checked
        .base
        .as_deref()
        .map_or("an empty repository", |commit| commit.get(..10).unwrap_or(commit));
    let commands = Vec::from_iter(checked.commands.iter().map(|it| format!("`{}`", Plain(it))));
    let verified = if commands.is_empty() { "" } else { ", verified by " };
    add_line!(
        text,
        "\n{DIM}{} since {base}{verified}{}.{DIM:#}",
        count(checked.changes.len(), "changed path"),
        commands.join(" and ")
    );
    if checked.ruling.outcome == Outcome::Pass {
        add_line!(
            text,
            "{DIM}A pass is evidence, not correctness: the code may be wrong where no test looks.{DIM:#}"
        );
    }
    if let Some(worst) = ruling.findings.first().filter(|it| it.blocks()) {
        add_line!(text, "{DIM}`cflow-cli explain {}` says more.{DIM:#}", worst.code);
    }
    if checked.ruling.runs.iter().any(|run| run.reused) {
        add_line!(
            text,
            "{DIM}Earlier results were reused. If something outside the tree has changed, add `--fresh`.{DIM:#}"
        );
    }
    text
}

/// It reports, and so succeeds whatever it finds.
pub(crate) async fn status(gate: &Gate) -> Result<Output> {
    let overview = gate.overview().await?;
    let mut text = match &overview.task {
        Some(task) => task_status(task),
        None if !overview.unproved.is_empty() => String::new(),
        None => format!(
            "No task in {}.\n`cflow-cli check` judges the work tree without one.\n",
            Plain(&overview.root)
        ),
    };
    text += &left_unproved(&overview.unproved);
    if !overview.unproved.is_empty() {
        add_line!(
            text,
            "  {BOLD}next:{BOLD:#} `cflow-cli check` says what blocks them. Have the agent go on, take \
             them back with `cflow-cli undo`, or keep them with `cflow-cli cancel`."
        );
    }
    // An open task has shown its own holds.
    if overview.task.as_ref().is_none_or(|task| task.state != "open")
        && let Some(question) = gate.question().await?
    {
        add_line!(text, "\n{YELLOW}WAITING{YELLOW:#}  `cflow-cli approve` can release these");
        for finding in &question.findings {
            add_line!(text, "  {}  {}", finding.code, Plain(&finding.subject));
        }
    }
    Ok(Output::new(&overview, &[], text.trim_start().into()))
}

/// The edits that an agent's turns have left without a proof.
pub(crate) fn left_unproved(changes: &[ChangedPath]) -> String {
    let mut text = String::new();
    if !changes.is_empty() {
        add_line!(text, "\n{BOLD}UNPROVED{BOLD:#}  an agent stopped without proving these");
    }
    for ChangedPath { path, change, .. } in changes {
        add_line!(text, "  {} {DIM}{change}{DIM:#}", Plain(path));
    }
    text
}

fn task_status(task: &TaskOverview) -> String {
    let mut text = match &task.ruling {
        None => format!("{BOLD}CANCELLED{BOLD:#}  {}\n", why_closed(task.closing)),
        Some(ruling) if task.standing == Standing::Unproved => {
            format!(
                "{YELLOW}UNPROVED{YELLOW:#}  in scope so far\n{}",
                render::findings(&ruling.findings)
            )
        }
        Some(ruling) => render::ruling(ruling),
    };
    if let Some(reason) = &task.gave_up {
        text = format!("{YELLOW}GAVE UP{YELLOW:#}  {}\n\n{text}", Plain(reason));
    } else if task.state == "passed" {
        add_line!(
            text,
            "{DIM}That is the tree as it passed. `cflow-cli check` judges later edits.{DIM:#}"
        );
    }
    text + "\n" + &summary(task)
}

fn why_closed(closing: Option<Closing>) -> &'static str {
    match closing {
        Some(Closing::Lapsed) => "the user moved on to other work",
        Some(Closing::StepFailed) => "its step did not pass",
        Some(Closing::StepStopped) => "its step was stopped",
        Some(Closing::MarkedDone) => "a person marked its interrupted step as done",
        Some(Closing::Released) => "it was a merge, whose holds a person had released before",
        _ => "the task was closed without a pass",
    }
}

/// What the task is, and what it has changed.
pub(crate) fn summary(task: &TaskOverview) -> String {
    let mut text = String::new();
    add_line!(text, "task     {} ({}, {})", Plain(&task.goal), task.kind, task.state);
    add_line!(
        text,
        "session  {}, dispatch {} of {}",
        Plain(&task.session_id),
        task.dispatch_count,
        task.max_dispatch
    );
    add_line!(text, "scope    {}", Plain(&task.scope.join(", ")));
    for (index, ChangedPath { path, change, .. }) in
        task.changes.iter().take(MAX_CHANGES_LISTED).enumerate()
    {
        add_line!(
            text,
            "{:<8} {} {DIM}({change}){DIM:#}",
            if index == 0 { "changes" } else { "" },
            Plain(path)
        );
    }
    if task.changes.len() > MAX_CHANGES_LISTED {
        add_line!(text, "         and {} more", task.changes.len() - MAX_CHANGES_LISTED);
    }
    text
}
