//! The person's commands. Those that loosen the gate need a terminal, which an agent's shell lacks.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use cflow::{Channel, Code, Error, Finding, Gate, Result, TaskOverview, Undo};
use serde_json::json;

use crate::args::UndoArgs;
use crate::render::{self, Plain, add_line, count};
use crate::{Output, judge};

pub(crate) fn channel() -> Channel {
    if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        Channel::Terminal
    } else {
        Channel::Agent
    }
}

pub(crate) fn need_terminal(command: &str) -> Result<()> {
    if channel().is_person() {
        return Ok(());
    }
    let next = format!("Ask the user to run `cflow-cli {command}` in their own terminal.");
    Err(Error::new(
        Code::NeedsTerminal,
        command,
        "This is a person's decision, and there is no terminal.",
        next,
    ))
}

/// Shows `shown`, asks `question`, and refuses unless the answer is yes.
pub(crate) fn confirm(shown: &str, question: &str) -> Result<()> {
    let mut answer = String::new();
    let asked = write!(anstream::stderr(), "{shown}\n{question} [y/N] ");
    let heard = asked.and_then(|()| std::io::stdin().read_line(&mut answer));
    if heard.is_ok() && matches!(&*answer.trim().to_lowercase(), "y" | "yes" | "是") {
        return Ok(());
    }
    Err(Error::new(
        Code::Declined,
        "answer",
        "You did not say yes, so nothing was changed.",
        "Nothing to do.",
    ))
}

pub(crate) async fn approve(gate: &Gate, subjects: &[String]) -> Result<Output> {
    need_terminal("approve")?;
    let is_chosen = |it: &Finding| {
        subjects.is_empty() || subjects.iter().any(|s| *s == it.subject || s == it.code.as_str())
    };
    let mut question = gate.question().await?;
    question.iter_mut().for_each(|question| question.findings.retain(is_chosen));
    let question = question.filter(|question| !question.findings.is_empty()).ok_or_else(|| {
        let next = "`cflow-cli check` says what blocks the change, or `cflow-cli status` for an agent's task. A failing test or a missing witness cannot be approved.";
        let which = if subjects.is_empty() { "No" } else { "No such" };
        let message = format!("{which} finding is waiting for a person.");
        Error::new(Code::NothingToDo, "approve", message, next)
    })?;

    // The findings come last, so that a long diff cannot push them off the screen.
    let mut shown = render::diff(&question.diff);
    if !question.goal.is_empty() {
        add_line!(shown, "\ntask  {}", Plain(&question.goal));
    }
    shown.extend(question.findings.iter().map(|finding| format!("\n{}", render::finding(finding))));
    let what = count(question.findings.len(), "finding");
    let has_bypass = question.findings.iter().any(|it| it.code == Code::BypassRequested);
    let span = if has_bypass {
        "with a bypass for one whole dispatch"
    } else {
        "until what you saw changes"
    };
    confirm(&shown, &format!("Release {what}, {span}?"))?;
    let reply = json!({ "approved": question.findings });
    gate.approve(question, Channel::Terminal).await?;
    Ok(Output::new(&reply, &[], format!("Released {what}, {span}.\n")))
}

async fn open_task(gate: &Gate) -> Result<Option<TaskOverview>> {
    Ok(gate.overview().await?.task.filter(|task| task.state == "open"))
}

pub(crate) async fn rebase(gate: &Gate) -> Result<Output> {
    need_terminal("rebase")?;
    let moved = |task: &TaskOverview| {
        task.ruling
            .iter()
            .flat_map(|it| &it.findings)
            .find(|it| it.code == Code::BaseMoved)
            .cloned()
    };
    // With nothing to rebase, the gate's own refusal says so.
    if let Some((finding, task)) =
        open_task(gate).await?.and_then(|task| Some((moved(&task)?, task)))
    {
        let shown = format!("{}\n{}", judge::summary(&task), render::finding(&finding));
        confirm(&shown, "Make what came with it part of the baseline?")?;
    }
    let paths = gate.rebase(Channel::Terminal).await?;
    let text = format!(
        "The baseline now holds {} from the new base. The proof must run again.\n",
        count(paths.len(), "path")
    );
    Ok(Output::new(&json!({ "paths": paths }), &[], text))
}

pub(crate) async fn cancel(gate: &Gate) -> Result<Output> {
    need_terminal("cancel")?;
    let question = "Close this task without a pass?";
    match open_task(gate).await {
        Ok(Some(task)) => confirm(&judge::summary(&task), question)?,
        Ok(None) => return cancel_turns(gate).await,
        // A task whose snapshots are damaged can still be closed.
        Err(error) => confirm(&render::refusal(&error), question)?,
    }
    gate.cancel(Channel::Terminal).await?;
    Ok(Output::new(
        &json!({}),
        &[],
        "The task is closed. Its edits stay; `cflow-cli undo` takes them back.\n".into(),
    ))
}

async fn cancel_turns(gate: &Gate) -> Result<Output> {
    let unproved = gate.overview().await?.unproved;
    if !unproved.is_empty() {
        confirm(&judge::left_unproved(&unproved), "Keep these edits without a pass?")?;
    }
    gate.cancel(Channel::Terminal).await?;
    let text = if unproved.is_empty() {
        "No edit was left unproved.\n"
    } else {
        "The edits stay, and no later turn answers for them.\n"
    };
    Ok(Output::new(&json!({}), &[], text.into()))
}

pub(crate) async fn undo(gate: &Gate, args: UndoArgs) -> Result<Output> {
    let mut undo = Undo::default();
    (undo.paths, undo.revert, undo.id) = (args.paths, args.revert, args.id);
    let plan = gate.plan_undo(undo).await?;
    let mut preview = String::new();
    for step in &plan.steps {
        let warning =
            if step.changed_since { "  (changed again after the task ended)" } else { "" };
        add_line!(preview, "{:<8} {}{warning}", step.action, Plain(&step.path));
    }
    if plan.steps.is_empty() {
        return Ok(Output::new(
            &plan,
            &[],
            "Nothing differs, so there is nothing to undo.\n".into(),
        ));
    } else if args.dry_run {
        return Ok(Output::new(&plan, &[], preview));
    } else if !args.yes && !channel().is_person() {
        let waiting = [Finding::new(
            Code::ConfirmUndo,
            "undo",
            "Nothing was changed yet.",
            "Run it again with `--yes`.",
        )];
        return Ok(Output::new(&plan, &waiting, preview + &render::findings(&waiting)));
    } else if !args.yes {
        confirm(&std::mem::take(&mut preview), "Do this? What it replaces is saved first.")?;
    }
    let undone = gate.undo(plan, channel()).await?;
    add_line!(
        preview,
        "{} {}. To take that back: cflow-cli undo --revert --id {}",
        if args.revert { "Put back" } else { "Undid" },
        count(undone.paths.len(), "path"),
        undone.id
    );
    Ok(Output::new(&undone, &undone.findings, preview + &render::findings(&undone.findings)))
}

pub(crate) async fn prune(gate: &Gate, age: Duration) -> Result<Output> {
    let pruned = gate.prune(age, channel()).await?;
    let mut text = format!(
        "Freed {:.1} MiB and {}.\n",
        pruned.bytes as f64 / f64::from(1 << 20),
        count(pruned.payloads as usize, "stored report")
    );
    pruned
        .busy
        .iter()
        .for_each(|root| add_line!(text, "{} is in use, and was left as it is.", Plain(root)));
    Ok(Output::new(&pruned, &[], text))
}
