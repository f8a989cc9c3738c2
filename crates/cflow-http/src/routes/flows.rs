//! Checking, testing and publishing.

use axum::Json;
use axum::http::Method;
use cflow::flows::{
    CfDraft, Checked, FlowDraft, FlowFile, FlowPlan, FlowSource, FlowVersion, Listing, Paging,
    RunMode, Snapshot, Start,
};
use cflow::{Digest, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Id;
use crate::api::{Api, Nothing};
use crate::app::App;

pub(super) fn add(api: &mut Api) {
    api.route(Method::GET, "/flow-compilations", "List the latest checks and tests", snapshots)
        .route(Method::POST, "/flow-compilations", "Compile a draft, or get every problem", check)
        .route(Method::POST, "/flow-tests", "Start a test run of a draft", test)
        .route(Method::GET, "/flows", "List the published versions", list)
        .route(Method::POST, "/flows", "Publish a draft that has passed a test", publish)
        .route(Method::DELETE, "/flows/{id}", "Withdraw every version of a flow", delete)
        .route(Method::GET, "/flows/{id}/{version}", "Read a published version", read)
        .route(Method::DELETE, "/flows/{id}/{version}", "Withdraw one version", delete_version);
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfFlow {
    flow_id: Option<String>,
    limit: Option<u32>,
    cursor: Option<i64>,
}

/// A draft to check, test or publish. Its parts are read by the compiler, which places each problem.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Submission {
    #[schemars(with = "Option<FlowDraft>")]
    flow_draft: Option<Value>,
    /// Capabilities that are left out are taken from the saved drafts, or else the published ones.
    #[serde(default)]
    #[schemars(with = "Vec<CfDraft>")]
    cf_drafts: Vec<Value>,
    /// The agent for steps that name none.
    runtime_id: Option<String>,
    /// The input of a test.
    input: Option<Value>,
    /// The resource profile of a test.
    resource_profile_id: Option<String>,
    /// Without `flowDraft`, the body itself is the draft.
    #[serde(flatten)]
    #[schemars(skip)]
    rest: Map<String, Value>,
}

impl Submission {
    async fn read(self, app: &App) -> Result<(FlowFile, Start)> {
        let draft = self.flow_draft.unwrap_or(self.rest.into());
        let mut file =
            FlowFile::from_json(json!({ "flowDraft": draft, "cfDrafts": self.cf_drafts }));
        file.add_capabilities(app.workspace.saved_capabilities(file.source()).await?);
        let mut start = Start::default();
        (start.input, start.mode) = (self.input, RunMode::Test);
        (start.agent, start.resources) = (self.runtime_id, self.resource_profile_id);
        Ok((file, start))
    }
}

async fn snapshots(
    app: App,
    OfFlow { flow_id, limit, cursor }: OfFlow,
    _: Nothing,
) -> Result<Listing<Snapshot>> {
    app.workspace.snapshots(flow_id.as_deref(), Paging::new(limit, cursor)).await
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Compilation {
    #[serde(flatten)]
    checked: Checked,
    /// A completed run of exactly this, which lets it be published.
    tested_by: Option<String>,
}

async fn check(app: App, _: Nothing, submitted: Submission) -> Result<Json<Compilation>> {
    let (file, start) = submitted.read(&app).await?;
    let checked = app.workspace.check(&file, start.agent.as_deref()).await?;
    Ok(Json(Compilation { tested_by: app.workspace.passing_test(&checked.plan).await?, checked }))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TestStarted {
    run_id: String,
    /// Always true.
    test: bool,
    #[serde(flatten)]
    checked: Checked,
}

async fn test(app: App, _: Nothing, submitted: Submission) -> Result<Json<TestStarted>> {
    let (file, start) = submitted.read(&app).await?;
    let checked = app.workspace.check(&file, start.agent.as_deref()).await?;
    let run_id = app.drive(app.workspace.start(&file.into(), start).await?);
    Ok(Json(TestStarted { run_id, test: true, checked }))
}

async fn list(
    app: App,
    OfFlow { flow_id, limit, cursor }: OfFlow,
    _: Nothing,
) -> Result<Listing<FlowVersion>> {
    app.workspace.flows(flow_id.as_deref(), Paging::new(limit, cursor)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DraftAsRead {
    /// The `x-digest` of the saved draft. If that has changed since, nothing is published.
    based_on: Option<Digest>,
}

async fn publish(
    app: App,
    DraftAsRead { based_on }: DraftAsRead,
    submitted: Submission,
) -> Result<Json<FlowPlan>> {
    let (file, start) = submitted.read(&app).await?;
    app.workspace.need_draft_as_read(&file.source().flow_draft.flow_id, based_on).await?;
    let FlowVersion { flow_id, flow_version, .. } =
        app.workspace.publish(&file, start.agent.as_deref()).await?;
    app.workspace.plan(&format!("{flow_id}@{flow_version}")).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
struct Version {
    id: String,
    version: String,
}

#[derive(Serialize, JsonSchema)]
struct Published {
    plan: FlowPlan,
    #[serde(flatten)]
    source: FlowSource,
}

async fn read(app: App, Version { id, version }: Version, _: Nothing) -> Result<Json<Published>> {
    let name = format!("{id}@{version}");
    Ok(Json(Published {
        plan: app.workspace.plan(&name).await?,
        source: app.workspace.export(&name).await?,
    }))
}

async fn delete(app: App, Id { id }: Id, _: Nothing) -> Result<Json<Nothing>> {
    app.workspace.delete_flow(&id).await.map(|_| Json::default())
}

async fn delete_version(
    app: App,
    Version { id, version }: Version,
    _: Nothing,
) -> Result<Json<Nothing>> {
    delete(app, Id { id: format!("{id}@{version}") }, Nothing {}).await
}
