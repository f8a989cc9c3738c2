//! Agents. Only `test` starts one, and only `trust` lets one of the project's be started.

use axum::Json;
use axum::http::Method;
use cflow::Result;
use cflow::flows::{Agent, Agents, Origin};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Id, same_id};
use crate::api::{Api, Nothing};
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

async fn replace(app: App, Id { id }: Id, manifest: Map<String, Value>) -> Result<Json<Agent>> {
    same_id(&id, manifest.get("id").and_then(Value::as_str).unwrap_or_default())?;
    save(app, Nothing {}, manifest).await
}

async fn delete(app: App, Id { id }: Id, _: Nothing) -> Result<Json<Nothing>> {
    app.workspace.delete_project_agent(&id).await.map(|()| Json::default())
}
