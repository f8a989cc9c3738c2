//! `cflow-cli flow …`.

use std::path::{Path, PathBuf};

use cflow::flows::{
    Ask, Attachment, Flow, FlowSource, HELLO_WORLD, RunMode, Start, Workers, file_schema,
    hello_world, read_document, read_flow, read_input, read_items, to_yaml,
};
use cflow::{Code, Result, Workspace};
use serde_json::json;

use super::args::{FlowArgs, FlowCommand, Format, PageArgs, ResourcesCommand, StartArgs};
use super::{batch_in_foreground, in_foreground, live, not_for_agents, summary};
use crate::Output;
use crate::render::{self, DIM, GREEN, Plain, count, table};

pub(crate) async fn flow(FlowArgs { place, command }: FlowArgs) -> Result<Output> {
    match command {
        FlowCommand::Example => {
            let text = include_str!("example.yaml");
            Ok(Output::new(&json!({ "text": text }), &[], text.into()))
        }
        FlowCommand::Schema => Ok(Output::new(
            &json!({ "schema": file_schema() }),
            &[],
            format!("{:#}\n", file_schema()),
        )),
        FlowCommand::List { .. } if place.existing().is_none() => {
            Ok(Output::new(&json!({ "flows": [], "nextCursor": null }), &[], NO_FLOWS.into()))
        }
        FlowCommand::List { name, page } => {
            place.with(async |it| list(it, name.as_deref(), &page).await).await
        }
        FlowCommand::Check { file, graph, agent } => {
            let file = read_flow(file)?;
            place
                .with(async |it| {
                    Ok(summary::checked(it.check(&file, agent.agent.as_deref()).await?, graph))
                })
                .await
        }
        FlowCommand::Test { file, start } => {
            let (flow, mut start) = (read_flow(file)?.into(), start.read()?);
            start.mode = RunMode::Test;
            place
                .with(async |it| Ok(summary::run(&in_foreground(it).run(&flow, start).await?)))
                .await
        }
        FlowCommand::Run { flow, each, jobs, once, start } => {
            let mut start = start.read()?;
            start.once = once;
            match place.with(async |it| run(it, &flow, each, jobs, start).await).await {
                // What was started has been pruned. To a scheduler that is no failure.
                Err(error) if error.code() == Code::AlreadyStarted => {
                    let findings = error.findings();
                    Ok(Output::new(
                        &json!({ "findings": findings }),
                        &[],
                        render::findings(findings),
                    ))
                }
                output => output,
            }
        }
        FlowCommand::Publish { file, untested, agent } => {
            place.with(async |it| publish(it, &file, untested, agent.agent.as_deref()).await).await
        }
        FlowCommand::Export { name, format } => {
            place.with(async |it| Ok(exported(&it.export(&name).await?, format))).await
        }
        FlowCommand::Delete { name } => {
            not_for_agents("delete")?;
            let deleted = |versions| {
                Output::new(
                    &json!({ "deleted": versions }),
                    &[],
                    format!("Withdrew {}.\n", count(versions as usize, "version")),
                )
            };
            place.with(async |it| it.delete_flow(&name).await.map(deleted)).await
        }
        FlowCommand::Propose { goal, attach, revise, agent } => {
            let mut ask = Ask::new(goal);
            ask.runtime_id = agent.agent;
            ask.attachments = attach.iter().map(Attachment::read).collect::<Result<_>>()?;
            place.with(async |it| propose(it, ask, revise).await).await
        }
        FlowCommand::Resources(command) => {
            place.with(async |it| resources(it, command).await).await
        }
    }
}

const NO_FLOWS: &str =
    "No flow is published here. `cflow-cli flow example` prints one to start from.\n";

impl StartArgs {
    fn read(self) -> Result<Start> {
        let mut start = Start::default();
        start.input = self.input.as_deref().map(read_input).transpose()?;
        (start.agent, start.resources, start.isolate) =
            (self.agent.agent, self.resources, self.isolate);
        if let Some(server) = self.temporal {
            let mut workers = Workers::at(server);
            (workers.queue, workers.remote) = (self.queue, self.remote);
            if let Some(patience) = self.patience {
                workers.patience_ms = patience.as_millis().try_into().unwrap_or(u64::MAX);
            }
            start.workers = Some(workers);
        }
        Ok(start)
    }
}

/// A published flow comes before a file of the same name, unless the name is plainly a file's.
async fn find(workspace: &Workspace, name: &str) -> Result<Flow> {
    let lower = name.to_lowercase();
    let is_path = name.contains(['/', '\\'])
        || [".yaml", ".yml", ".json"].iter().any(|end| lower.ends_with(end));
    let is_published =
        !is_path && !workspace.flows(Some(name), Default::default()).await?.items.is_empty();
    match name {
        _ if is_path || (!is_published && Path::new(name).is_file()) => {
            read_flow(name).map(Into::into)
        }
        HELLO_WORLD if !is_published => Ok(hello_world().into()),
        _ => Ok(Flow::Published(name.into())),
    }
}

async fn run(
    workspace: &Workspace,
    name: &str,
    each: Option<PathBuf>,
    jobs: usize,
    start: Start,
) -> Result<Output> {
    let flow = find(workspace, name).await?;
    let Some(file) = each else {
        return Ok(summary::run(&in_foreground(workspace).run(&flow, start).await?));
    };
    let items = read_items(file)?;
    if items.is_empty() {
        let text = "The list is empty, so nothing was run.\n".into();
        return Ok(Output::new(&json!({ "batchId": null, "rows": [] }), &[], text));
    }
    let workspace = batch_in_foreground(workspace);
    let id = workspace.start_batch(&flow, &start, items).await?;
    live::say(&format!("{DIM}If this is interrupted: cflow-cli runs resume {id}{DIM:#}"));
    Ok(summary::batch(&workspace.drive_batch(&id, jobs).await?))
}

async fn publish(
    workspace: &Workspace,
    file: &Path,
    untested: bool,
    agent: Option<&str>,
) -> Result<Output> {
    not_for_agents("publish")?;
    let file = read_flow(file)?;
    let version = if untested {
        workspace.publish_untested(&file, agent).await?
    } else {
        workspace.publish(&file, agent).await?
    };
    let name = format!("{}@{}", Plain(&version.flow_id), version.flow_version);
    let test =
        version.tested_by.as_ref().map_or("untested".into(), |run| format!("tested by {run}"));
    Ok(Output::new(
        &version,
        &[],
        format!(
            "{GREEN}PUBLISHED{GREEN:#}  {name}, {test}\n{DIM}contentHash {}{DIM:#}\n",
            version.content_hash
        ),
    ))
}

async fn list(workspace: &Workspace, name: Option<&str>, page: &PageArgs) -> Result<Output> {
    let flows = workspace.flows(name, page.paging()).await?;
    let rows = flows.items.iter().map(|it| {
        let tested = it.tested_by.clone().unwrap_or_else(|| "untested".into());
        [
            it.flow_id.clone(),
            it.flow_version.clone(),
            summary::minute(&it.created_at),
            it.content_hash.name()[..12].into(),
            tested,
        ]
    });
    let text = match flows.items.len() {
        0 => NO_FLOWS.into(),
        _ => {
            table(["FLOW", "VERSION", "PUBLISHED (UTC)", "CONTENT", "TEST"], rows)
                + &summary::more(flows.next_cursor)
        }
    };
    Ok(Output::new(&json!({ "flows": flows.items, "nextCursor": flows.next_cursor }), &[], text))
}

fn exported(source: &FlowSource, format: Format) -> Output {
    let text = match format {
        Format::Yaml => to_yaml(&json!(source)),
        Format::Json => format!("{:#}\n", json!(source)),
    };
    Output::new(source, &[], text)
}

async fn propose(workspace: &Workspace, ask: Ask, revise: Option<PathBuf>) -> Result<Output> {
    let (reply, message, source) = match revise {
        Some(path) => {
            let file = read_flow(path)?;
            file.check_form()?;
            let revision = workspace.revise(file.source(), &ask).await?;
            (json!(revision), revision.message, revision.source)
        }
        None => {
            let proposal = workspace.propose(&ask).await?;
            (json!(proposal), proposal.assistant_message.clone(), proposal.source())
        }
    };
    message.lines().for_each(|line| live::say(&Plain(line).to_string()));
    let next = "Install an agent; `cflow-cli agents list` says how.";
    let unanswered = (source.is_none() && reply["fallback"] == true)
        .then(|| cflow::Finding::new(Code::RuntimeNotFound, "assistant", message, next));
    let unanswered = Vec::from_iter(unanswered);
    let text =
        source.map_or_else(|| render::findings(&unanswered), |source| to_yaml(&json!(source)));
    Ok(Output::new(&reply, &unanswered, text))
}

async fn resources(workspace: &Workspace, command: ResourcesCommand) -> Result<Output> {
    match command {
        ResourcesCommand::List(page) => {
            let profiles = workspace.resource_profiles(page.paging()).await?;
            let rows = profiles.items.iter().map(|profile| {
                let bindings = profile
                    .bindings
                    .iter()
                    .map(|it| format!("{} = {}", it.requirement_id, it.resource_id));
                [profile.id.clone(), bindings.collect::<Vec<_>>().join(", ")]
            });
            let text = table(["PROFILE", "BINDINGS"], rows) + &summary::more(profiles.next_cursor);
            Ok(Output::new(
                &json!({ "profiles": profiles.items, "nextCursor": profiles.next_cursor }),
                &[],
                text,
            ))
        }
        ResourcesCommand::Add { file } => {
            let profile = read_document(file)?;
            workspace.save_resource_profile(&profile).await?;
            Ok(Output::new(
                &profile,
                &[],
                format!("Saved. Use it with `--resources {}`.\n", Plain(&profile.id)),
            ))
        }
        ResourcesCommand::Remove { id } => workspace
            .delete_resource_profile(&id)
            .await
            .map(|()| Output::new(&json!({}), &[], "Removed.\n".into())),
    }
}
