//! Agents. Only `test` starts one, and only `trust` lets one of the project's be started.

use axum::Json;
use axum::http::Method;
use cflow::flows::{Agent, Agents, Origin};
use cflow::{Code, Digest, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Id, IdAsRead, same_id};
use crate::api::{Api, Nothing, Versioned};
use crate::app::App;

pub(super) fn add(api: &mut Api) {
    api.route(Method::GET, "/runtimes", "List the agents, with their last known health", list)
        .route(Method::POST, "/runtimes", "Save a manifest in the project", save)
        .route(
            Method::POST,
            "/runtimes/discover",
            "List the agents, the default one and the bad manifests",
            discover,
        )
        .route(Method::GET, "/runtimes/{id}", "Read one agent", read)
        .route(Method::POST, "/runtimes/{id}/test", "Start an agent, and see that it answers", test)
        .route(
            Method::POST,
            "/runtimes/{id}/trust",
            "Let an agent of the project be started, as it now is",
            trust,
        )
        .route(
            Method::GET,
            "/project-agents",
            "List the agents that the project describes",
            list_own,
        )
        .route(Method::POST, "/project-agents", "Save a manifest in the project", save)
        .route(Method::GET, "/project-agents/{id}", "Read a manifest as its file has it", read_own)
        .route(Method::PUT, "/project-agents/{id}", "Replace a manifest of the project", replace)
        .route(Method::DELETE, "/project-agents/{id}", "Delete a manifest of the project", delete);
}

async fn discover(app: App, _: Nothing, _: Nothing) -> Result<Json<Agents>> {
    app.workspace.agents().await.map(Json)
}

async fn list(app: App, _: Nothing, _: Nothing) -> Result<Json<Vec<Agent>>> {
    Ok(Json(app.workspace.agents().await?.agents))
}

async fn list_own(app: App, _: Nothing, _: Nothing) -> Result<Json<Vec<Agent>>> {
    let agents = app.workspace.agents().await?.agents.into_iter();
    Ok(Json(agents.filter(|agent| agent.profile.discovery.source == Origin::Project).collect()))
}

async fn read(app: App, Id { id }: Id, _: Nothing) -> Result<Json<Agent>> {
    app.workspace.agent(&id).await.map(Json)
}

async fn test(app: App, Id { id }: Id, _: Nothing) -> Result<Json<Agent>> {
    app.workspace.check_agent(&id).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
struct Trust {
    /// The agent as the person saw it. If its manifest has changed since, nothing is trusted.
    seen: Option<Value>,
}

async fn trust(app: App, Id { id }: Id, Trust { seen }: Trust) -> Result<Json<Agent>> {
    app.workspace.trust_agent(&id, seen.as_ref()).await.map(Json)
}

async fn save(app: App, _: Nothing, manifest: Map<String, Value>) -> Result<Json<Agent>> {
    app.workspace.save_project_agent(&manifest.into()).await.map(Json)
}

async fn read_own(app: App, Id { id }: Id, _: Nothing) -> Result<Versioned<Value>> {
    let (document, digest) = app.workspace.project_agent_manifest(&id).await?;
    Ok(Versioned { document, digest })
}

async fn need_as_read(app: &App, id: &str, based_on: Option<Digest>) -> Result<()> {
    let Some(based_on) = based_on else { return Ok(()) };
    let (_, digest) = app.workspace.project_agent_manifest(id).await?;
    if digest != based_on {
        let message = "The manifest has changed since it was read.";
        return Err(Error::new(Code::Superseded, id, message, "Load it again."));
    }
    Ok(())
}

async fn replace(
    app: App,
    IdAsRead { id, based_on }: IdAsRead,
    manifest: Map<String, Value>,
) -> Result<Json<Agent>> {
    same_id(&id, manifest.get("id").and_then(Value::as_str).unwrap_or_default())?;
    need_as_read(&app, &id, based_on).await?;
    save(app, Nothing {}, manifest).await
}

async fn delete(
    app: App,
    IdAsRead { id, based_on }: IdAsRead,
    _: Nothing,
) -> Result<Json<Nothing>> {
    need_as_read(&app, &id, based_on).await?;
    app.workspace.delete_project_agent(&id).await.map(|()| Json::default())
}
