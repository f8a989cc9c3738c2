//! Drafts, capabilities, and flow files on their way in and out.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::Method;
use cflow::Result;
use cflow::flows::{
    CfDraft, CfVersion, FlowDraft, FlowFile, FlowSource, Listing, Paging, draft_digest,
    hello_world, to_yaml,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Id, IdAsRead, same_id};
use crate::api::{Api, Nothing, Versioned};
use crate::app::App;

pub(super) fn add(api: &mut Api) {
    api.route(
        Method::GET,
        "/cfs",
        "List the built-in tools and the published capabilities",
        capabilities,
    )
    .route(Method::POST, "/cfs", "Publish a capability", publish_capability)
    .route(Method::GET, "/cf-drafts", "List the capability drafts", capability_drafts)
    .route(
        Method::PUT,
        "/cf-drafts/{id}",
        "Save a capability draft at its next revision",
        save_capability,
    )
    .route(Method::GET, "/flow-drafts", "List the flow drafts", list)
    .route(Method::POST, "/flow-drafts/demo", "Save a new Hello World", demo)
    .route(Method::GET, "/flow-drafts/{id}", "Read a draft with its capabilities", read)
    .route(Method::PUT, "/flow-drafts/{id}", "Save a draft at its next revision", save)
    .route(Method::DELETE, "/flow-drafts/{id}", "Delete a draft", delete)
    .route(Method::POST, "/flow-imports", "Read a flow file; nothing is saved", import)
    .route(Method::POST, "/flow-exports", "Write a draft as a flow file", export);
}

async fn capabilities(app: App, paging: Paging, _: Nothing) -> Result<Listing<CfVersion>> {
    app.workspace.capabilities(paging).await
}

async fn publish_capability(app: App, _: Nothing, draft: CfDraft) -> Result<Json<CfVersion>> {
    app.workspace.publish_capability(&draft).await.map(Json)
}

async fn capability_drafts(app: App, paging: Paging, _: Nothing) -> Result<Listing<CfDraft>> {
    app.workspace.capability_drafts(paging).await
}

async fn save_capability(app: App, Id { id }: Id, draft: CfDraft) -> Result<Json<CfDraft>> {
    same_id(&id, &draft.cf_id)?;
    app.workspace.save_capability_draft(&draft).await.map(|()| Json(draft))
}

async fn list(app: App, paging: Paging, _: Nothing) -> Result<Listing<FlowDraft>> {
    app.workspace.drafts(paging).await
}

/// Each copy has capabilities of its own, so that editing one changes no other.
async fn demo(app: App, _: Nothing, _: Nothing) -> Result<Json<FlowSource>> {
    let mut source = hello_world();
    let suffix = &crate::guard::secret()?[..8];
    source.flow_draft.flow_id = format!("cflow-demo-{suffix}");
    let called = source
        .flow_draft
        .nodes
        .iter_mut()
        .filter_map(|node| Some(&mut node.cf_ref.as_mut()?.cf_id));
    called
        .chain(source.cf_drafts.iter_mut().map(|draft| &mut draft.cf_id))
        .for_each(|id| *id = format!("{id}-{suffix}"));
    app.workspace.save_draft(&source).await.map(|()| Json(source))
}

async fn read(app: App, Id { id }: Id, _: Nothing) -> Result<Versioned<FlowSource>> {
    let source = app.workspace.draft(&id).await?;
    Ok(Versioned { digest: draft_digest(&source), document: source })
}

async fn save(
    app: App,
    IdAsRead { id, based_on }: IdAsRead,
    source: FlowSource,
) -> Result<Versioned<FlowSource>> {
    same_id(&id, &source.flow_draft.flow_id)?;
    let digest = app.workspace.save_draft_over(&source, based_on).await?;
    Ok(Versioned { document: source, digest })
}

async fn delete(
    app: App,
    IdAsRead { id, based_on }: IdAsRead,
    _: Nothing,
) -> Result<Json<Nothing>> {
    app.workspace.need_draft_as_read(&id, based_on).await?;
    app.workspace.delete_draft(&id).await.map(|()| Json::default())
}

#[derive(Deserialize, JsonSchema)]
struct Import {
    /// The file's name.
    name: String,
    text: String,
    /// The text of each `does_file` and nested flow file, by its path from the folder of this one.
    #[serde(default)]
    files: BTreeMap<String, String>,
}

async fn import(
    _: App,
    _: Nothing,
    Import { name, text, files }: Import,
) -> Result<Json<FlowSource>> {
    let file = FlowFile::read(&name, text.as_bytes(), &|path| {
        files.get(path).cloned().ok_or_else(|| "it was not uploaded with the flow".into())
    })?;
    file.check_form().map(|()| Json(file.source().clone()))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum FileFormat {
    #[default]
    Yaml,
    Json,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Export {
    flow_draft: FlowDraft,
    #[serde(default)]
    cf_drafts: Vec<CfDraft>,
    #[serde(default)]
    format: FileFormat,
}

#[derive(Serialize, JsonSchema)]
struct Exported {
    text: String,
}

async fn export(
    app: App,
    _: Nothing,
    Export { flow_draft, cf_drafts, format }: Export,
) -> Result<Json<Exported>> {
    let source = json!(app.workspace.self_contained(FlowSource::new(flow_draft, cf_drafts)).await?);
    let text = match format {
        FileFormat::Yaml => to_yaml(&source),
        FileFormat::Json => format!("{source:#}\n"),
    };
    Ok(Json(Exported { text }))
}
