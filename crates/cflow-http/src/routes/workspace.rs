//! The workspace: its files, settings and resource profiles.

use axum::Json;
use axum::http::Method;
use cflow::Result;
use cflow::flows::{Listing, Paging, ResourceProfile, Settings, has_sandbox};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Id;
use crate::api::{Api, Nothing};
use crate::app::App;
use crate::body::fit;

const MAX_MATCHES: usize = 200;

pub(super) fn add(api: &mut Api) {
    api.route(Method::GET, "/workspace", "Describe the workspace", describe)
        .route(
            Method::POST,
            "/workspace/files/search",
            "Find files by a part of their path",
            search,
        )
        .route(Method::GET, "/settings", "Read the settings", settings)
        .route(Method::PUT, "/settings", "Change the settings that are given", change_settings)
        .route(Method::GET, "/resources", "List the resource profiles", resources)
        .route(Method::POST, "/resources", "Save a resource profile", save_resources)
        .route(Method::DELETE, "/resources/{id}", "Delete a resource profile", delete_resources);
}

#[derive(Serialize, JsonSchema)]
struct WorkspaceInfo {
    root: String,
    /// The name of its folder.
    name: String,
    /// cflow's version.
    version: &'static str,
    /// Whether agents' writes are confined.
    sandbox: bool,
}

async fn describe(app: App, _: Nothing, _: Nothing) -> Result<Json<WorkspaceInfo>> {
    let root = app.workspace.root();
    let name = root.file_name().unwrap_or_default().display().to_string();
    Ok(Json(WorkspaceInfo {
        root: root.display().to_string(),
        name,
        version: env!("CARGO_PKG_VERSION"),
        sandbox: has_sandbox(),
    }))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct FileQuery {
    query: String,
    /// Paths that are in use, to see whether they still exist.
    selected: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct FileMatches {
    /// Up to 200, the shortest first.
    matches: Vec<String>,
    /// Those of `selected` that are not in the workspace.
    missing: Vec<String>,
    truncated: bool,
}

async fn search(
    app: App,
    _: Nothing,
    FileQuery { query, mut selected }: FileQuery,
) -> Result<Json<FileMatches>> {
    let (files, query) = (app.files().await?, query.to_lowercase());
    let mut matches: Vec<_> =
        files.iter().filter(|path| path.to_lowercase().contains(&query)).collect();
    matches.sort_by_key(|path| (path.len(), *path));
    let is_inside = |path: &str| {
        std::path::Path::new(path)
            .components()
            .all(|it| matches!(it, std::path::Component::Normal(_)))
    };
    selected.retain(|path| !is_inside(path) || !app.workspace.root().join(path).exists());
    let truncated = matches.len() > MAX_MATCHES;
    Ok(Json(FileMatches {
        matches: matches.into_iter().take(MAX_MATCHES).cloned().collect(),
        missing: selected,
        truncated,
    }))
}

async fn settings(app: App, _: Nothing, _: Nothing) -> Result<Json<Settings>> {
    app.workspace.settings().await.map(Json)
}

async fn change_settings(
    app: App,
    _: Nothing,
    changes: Map<String, Value>,
) -> Result<Json<Settings>> {
    let mut settings = json!(app.workspace.settings().await?);
    changes.into_iter().for_each(|(name, value)| settings[name] = value);
    app.workspace.save_settings(fit(settings)?).await.map(Json)
}

async fn resources(app: App, paging: Paging, _: Nothing) -> Result<Listing<ResourceProfile>> {
    app.workspace.resource_profiles(paging).await
}

async fn save_resources(
    app: App,
    _: Nothing,
    profile: ResourceProfile,
) -> Result<Json<ResourceProfile>> {
    app.workspace.save_resource_profile(&profile).await.map(|()| Json(profile))
}

async fn delete_resources(app: App, Id { id }: Id, _: Nothing) -> Result<Json<Nothing>> {
    app.workspace.delete_resource_profile(&id).await.map(|()| Json::default())
}
