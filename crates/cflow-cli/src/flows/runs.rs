//! `cflow-cli runs …`.

use std::io::Write;

use cflow::flows::{Decision, Printed, RunQuery, RunStatus, read_input};
use cflow::{Channel, Code, Error, Finding, Result, Workspace};
use serde_json::json;

use super::args::{AnswerArgs, PageArgs, RunsArgs, RunsCommand};
use super::{batch_in_foreground, in_foreground, not_for_agents, summary};
use crate::render::{self, DIM, Plain, add_line, count, table};
use crate::{Output, person};

const BATCH: &str = "batch-";
const NO_RUNS: &str = "There is no run here. `cflow-cli flow run hello-world` makes one.\n";

pub(crate) async fn runs(RunsArgs { place, command }: RunsArgs, json: bool) -> Result<Output> {
    if place.existing().is_none()
        && matches!(command, RunsCommand::List { .. } | RunsCommand::Resume { id: None, .. })
    {
        return Ok(Output::new(&json!({ "runs": [], "nextCursor": null }), &[], NO_RUNS.into()));
    }
    let work = async |workspace: &Workspace| match command {
        RunsCommand::List { flow, batches: true, page, .. } => {
            Ok(summary::batches(&workspace.batches(flow.as_deref(), page.paging()).await?))
        }
        RunsCommand::List { flow, parent, page, .. } => {
            let mut query = RunQuery::default();
            (query.flow_id, query.parent_id) = (flow, parent);
            list(workspace, &query, &page).await
        }
        RunsCommand::Follow { id, .. } if id.starts_with(BATCH) => {
            let next = format!("`cflow-cli runs show {id}` lists its runs. Follow one of those.");
            Err(Error::new(Code::BadArgument, id, "It is a batch.", next))
        }
        RunsCommand::Follow { id, step } => follow(workspace, &id, step.as_deref(), json).await,
        RunsCommand::Prune { older_than } => {
            not_for_agents("prune")?;
            let deleted = workspace.prune_runs(older_than).await?;
            let text = format!("Deleted {}.\n", count(deleted, "run"));
            Ok(Output::new(&json!({ "deleted": deleted }), &[], text))
        }
        RunsCommand::Show { id, .. } if id.starts_with(BATCH) => {
            Ok(summary::batch(&workspace.batch(&id).await?).into_report())
        }
        RunsCommand::Show { id, step: Some(step), .. } => {
            let output = workspace.output(&id, &step).await?;
            Ok(Output::new(&json!({ "output": output }), &[], summary::value(&output, usize::MAX)))
        }
        RunsCommand::Show { id, events, .. } => show(workspace, &id, events).await,
        RunsCommand::Cancel { id } if id.starts_with(BATCH) => {
            Ok(summary::batch(&workspace.cancel_batch(&id, channel()?).await?).into_report())
        }
        RunsCommand::Cancel { id } => {
            Ok(decide(workspace, &id, Decision::Cancel, None).await?.into_report())
        }
        RunsCommand::Resume { id: Some(id), jobs } if id.starts_with(BATCH) => {
            Ok(summary::batch(&batch_in_foreground(workspace).drive_batch(&id, jobs).await?))
        }
        RunsCommand::Resume { id: Some(id), .. } => {
            Ok(summary::run(&in_foreground(workspace).resume(&id).await?.drive().await?))
        }
        RunsCommand::Resume { id: None, .. } => resume_all(&in_foreground(workspace)).await,
        RunsCommand::Approve(answer) => approve(workspace, answer).await,
        RunsCommand::Reject(AnswerArgs { id, step, note }) => {
            decide(workspace, &id, Decision::Reject(note), step).await
        }
        RunsCommand::Resolve { id, step, retry, accept, .. } => {
            let decision = match accept {
                Some(value) => Decision::Accept(read_input(&value)?),
                None if retry => Decision::Retry,
                None => Decision::Abandon,
            };
            if !id.starts_with(BATCH) {
                return decide(workspace, &id, decision, step).await;
            } else if step.is_some() {
                return Err(crate::bad_usage("`--step` is for one run, and this is a batch."));
            }
            workspace.resolve_batch(&id, decision, channel()?).await?;
            Ok(summary::batch(&batch_in_foreground(workspace).drive_batch(&id, 1).await?))
        }
    };
    place.with(work).await
}

fn channel() -> Result<Channel> {
    not_for_agents("decision")?;
    Ok(if person::channel().is_person() { Channel::Terminal } else { Channel::Script })
}

async fn decide(
    workspace: &Workspace,
    id: &str,
    decision: Decision,
    step: Option<String>,
) -> Result<Output> {
    let by = channel()?;
    let run = in_foreground(workspace).decide(id, decision, step.as_deref(), by).await?;
    let run = run.drive().await?;
    let mut output = summary::run(&run);
    if let Some(batch) = &run.batch_id {
        add_line!(
            output.text,
            "{DIM}For the rest of its batch: cflow-cli runs resume {batch}{DIM:#}"
        );
    }
    Ok(output)
}

/// With `json`, standard output is kept for the run as it stands at the end.
async fn follow(
    workspace: &Workspace,
    id: &str,
    wanted: Option<&str>,
    json: bool,
) -> Result<Output> {
    let print = |Printed { step, line, .. }| {
        let text = match wanted {
            None => format!("{DIM}{} |{DIM:#} {}\n", Plain(&step), Plain(&line)),
            Some(wanted) if wanted == step => format!("{}\n", Plain(&line)),
            Some(_) => return,
        };
        let _ = match json {
            true => anstream::stderr().write_all(text.as_bytes()),
            false => anstream::stdout().write_all(text.as_bytes()),
        };
    };
    workspace.follow(id, print).await?;
    Ok(summary::run(&workspace.show(id).await?).into_report())
}

/// What the gate holds is released as any hold is: at a terminal, after the diff.
async fn approve(
    workspace: &Workspace,
    AnswerArgs { id, step, note }: AnswerArgs,
) -> Result<Output> {
    not_for_agents("approve")?;
    if let Some(task) = workspace.held_task(&id, step.as_deref()).await?
        && task.question().await?.is_some()
    {
        person::need_terminal(&format!("runs approve {id}"))?;
        person::approve(&task, &[]).await?;
    }
    decide(workspace, &id, Decision::Approve(note), step).await
}

async fn list(workspace: &Workspace, query: &RunQuery, page: &PageArgs) -> Result<Output> {
    let runs = workspace.runs(query, page.paging()).await?;
    let rows = runs.items.iter().map(|run| {
        [
            run.run_id.clone(),
            summary::status(run).into(),
            summary::flow_name(run),
            summary::minute(&run.created_at),
            match &run.parent {
                Some(parent) => format!("{} of {}", parent.step, parent.run_id),
                None => run.batch_id.clone().unwrap_or_default(),
            },
        ]
    });
    let text = match runs.items.len() {
        0 => NO_RUNS.into(),
        _ => {
            table(["RUN", "STATUS", "FLOW", "STARTED (UTC)", ""], rows)
                + &summary::more(runs.next_cursor)
        }
    };
    Ok(Output::new(&json!({ "runs": runs.items, "nextCursor": runs.next_cursor }), &[], text))
}

async fn show(workspace: &Workspace, id: &str, with_events: bool) -> Result<Output> {
    let run = workspace.show(id).await?;
    let mut output = summary::run_with_steps(&run).into_report();
    if with_events {
        let mut events = Vec::new();
        while let more @ [_, ..] =
            &workspace.events(&run.run_id, events.len() as u64, u32::MAX).await?[..]
        {
            events.extend_from_slice(more);
        }
        output.text.push('\n');
        for event in &events {
            let step = run
                .steps
                .iter()
                .find(|step| event["node"] == step.node && event["item"] == json!(step.item));
            let data = event.get("data").map(ToString::to_string).unwrap_or_default();
            let kind = event["type"].as_str().unwrap_or_default();
            add_line!(
                output.text,
                "{:>4}  {kind:<18} {}  {}",
                event["seq"].to_string(),
                Plain(step.map_or("", |it| &it.id)),
                Plain(&data)
            );
        }
        output.answer.json["events"] = events.into();
    }
    Ok(output)
}

/// One run that cannot go on keeps no other from doing so.
async fn resume_all(workspace: &Workspace) -> Result<Output> {
    let (mut runs, mut findings, mut text) = (Vec::new(), Vec::<Finding>::new(), String::new());
    for id in workspace.interrupted().await? {
        match async { workspace.resume(&id).await?.drive().await }.await {
            Ok(run) => {
                text += &(summary::run(&run).text + "\n");
                findings.extend(run.findings.iter().find(|it| it.blocks()).cloned());
                runs.push(run);
            }
            Err(error) if error.code() == Code::RunBusy => {}
            Err(error) => {
                text += &render::refusal(&error);
                findings.push(error.worst().clone());
            }
        }
        if runs.last().is_some_and(|run| run.status == RunStatus::Cancelled) {
            break;
        }
    }
    for batch in
        std::collections::BTreeSet::from_iter(runs.iter().filter_map(|run| run.batch_id.as_ref()))
    {
        text += &summary::batch(&workspace.batch(batch).await?).text;
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let text = if text.is_empty() { "No run was interrupted.\n".into() } else { text };
    Ok(Output::new(&json!({ "runs": runs, "findings": findings }), &findings, text))
}
