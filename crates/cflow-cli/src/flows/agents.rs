//! `cflow-cli agents …`.

use cflow::flows::{Agent, Agents, HealthStatus};
use cflow::{Finding, Result, Workspace};
use serde_json::{Value, json};

use super::args::{AgentsArgs, AgentsCommand};
use super::not_for_agents;
use crate::Output;
use crate::render::{self, DIM, GREEN, Plain, RED, add_line, table};

pub(crate) async fn agents(AgentsArgs { place, command }: AgentsArgs) -> Result<Output> {
    let work = async |workspace: &Workspace| match command {
        AgentsCommand::List => Ok(list(&workspace.agents().await?)),
        AgentsCommand::Check { id } => Ok(checked(&workspace.check_agent(&id).await?)),
        AgentsCommand::Trust { id } => {
            not_for_agents("trust")?;
            Ok(trusted(&workspace.trust_agent(&id, None).await?))
        }
        AgentsCommand::Default { id } => {
            not_for_agents("default")?;
            let mut settings = workspace.settings().await?;
            settings.default_runtime_id = Some(workspace.agent(&id).await?.profile.manifest.id);
            let text = format!("Steps that name no agent now get `{}`.\n", Plain(&id));
            Ok(Output::new(&workspace.save_settings(settings).await?, &[], text))
        }
    };
    place.with(work).await
}

fn word(value: Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn list(agents: &Agents) -> Output {
    let rows = agents.agents.iter().map(|Agent { profile, health, trusted, .. }| {
        let id = &profile.manifest.id;
        let default =
            if agents.default_runtime_id.as_ref() == Some(id) { " (default)" } else { "" };
        let status = if *trusted { word(json!(health.status)) } else { "untrusted".into() };
        let hint = health.error.as_ref().map(|it| it.next.clone()).or(health.version.clone());
        [
            format!("{id}{default}"),
            word(json!(profile.discovery.source)),
            status,
            hint.unwrap_or_default(),
        ]
    });
    Output::new(
        agents,
        &[],
        table(["AGENT", "FROM", "STATUS", ""], rows) + &render::findings(&agents.warnings),
    )
}

fn checked(agent: &Agent) -> Output {
    let (health, manifest) = (&agent.health, &agent.profile.manifest);
    let findings: Vec<Finding> = health.error.iter().cloned().collect();
    let (name, version) =
        (Plain(&manifest.name), Plain(health.version.as_deref().unwrap_or_default()));
    let mut text = match health.status {
        HealthStatus::Available => format!(
            "{GREEN}AVAILABLE{GREEN:#}  {name} {version}, which answered in {} ms\n",
            health.latency_ms
        ),
        _ => format!("{RED}UNAVAILABLE{RED:#}  {name}\n{}", render::findings(&findings)),
    };
    if let Some(sign_in) = manifest.sign_in.as_ref().filter(|_| findings.is_empty()) {
        add_line!(
            text,
            "{DIM}No prompt was sent, so it may still be signed out. {}{DIM:#}",
            Plain(sign_in)
        );
    }
    Output::new(agent, &findings, text)
}

fn trusted(agent: &Agent) -> Output {
    let manifest = &agent.profile.manifest;
    let mut text = format!(
        "{GREEN}TRUSTED{GREEN:#}  {}, until its manifest or program changes\n",
        Plain(&manifest.id)
    );
    add_line!(
        text,
        "  runs       {} {}",
        Plain(&manifest.command),
        Plain(&manifest.args.join(" "))
    );
    add_line!(text, "  variables  {}", Plain(&manifest.env_allowlist.join(", ")));
    if !manifest.state_paths.is_empty() {
        add_line!(text, "  writes     {}", Plain(&manifest.state_paths.join(", ")));
    }
    Output::new(agent, &[], text)
}
