//! Runs, and a person's decisions about them.

use axum::Json;
use axum::http::Method;
use cflow::flows::{
    Decision, Flow, FlowPlan, Listing, Paging, RunQuery, RunReport, RunStatus, RunSummary, Start,
};
use cflow::{Channel, Code, Digest, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Id;
use super::gate::{ShownQuestion, release};
use crate::api::{Api, Nothing};
use crate::app::App;

const EVENTS_SHOWN: u32 = 1000;

pub(super) fn add(api: &mut Api) {
    api.route(Method::GET, "/runs", "List the runs", list)
        .route(Method::POST, "/runs", "Start a run of a published flow", start)
        .route(Method::GET, "/runs/{id}", "Check a run's ledger, and read where it stands", read)
        .route(Method::GET, "/runs/{id}/output", "Read a step's whole output", output)
        .route(Method::GET, "/runs/{id}/printed", "Read what a command has printed so far", printed)
        .route(Method::GET, "/runs/{id}/question", "Read what the gate holds a step for", question)
        .route(Method::POST, "/runs/{id}/cancel", "Stop a run and its steps", cancel)
        .route(Method::POST, "/runs/{id}/resume", "Carry on a run whose process has gone", resume)
        .route(Method::POST, "/runs/{id}/approve", "Say yes to a step that waits", approve)
        .route(Method::POST, "/runs/{id}/reject", "Say no to a step that waits", reject)
        .route(
            Method::POST,
            "/runs/{id}/resolve",
            "Say what became of an interrupted step",
            resolve,
        );
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Filter {
    flow_id: Option<String>,
    status: Option<RunStatus>,
    /// Only the runs that are steps of this one.
    parent_id: Option<String>,
    limit: Option<u32>,
    cursor: Option<i64>,
}

async fn list(app: App, filter: Filter, _: Nothing) -> Result<Listing<RunSummary>> {
    let mut query = RunQuery::default();
    (query.flow_id, query.status) = (filter.flow_id, filter.status);
    query.parent_id = filter.parent_id;
    app.workspace.runs(&query, Paging::new(filter.limit, filter.cursor)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewRun {
    flow_id: String,
    /// Default: the latest.
    flow_version: Option<String>,
    input: Option<Value>,
    resource_profile_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RunId {
    run_id: String,
}

async fn start(app: App, _: Nothing, run: NewRun) -> Result<Json<RunId>> {
    let flow = Flow::Published(
        run.flow_version
            .map_or(run.flow_id.clone(), |version| format!("{}@{version}", run.flow_id)),
    );
    let mut start = Start::default();
    (start.input, start.resources) = (run.input, run.resource_profile_id);
    Ok(Json(RunId { run_id: app.drive(app.workspace.start(&flow, start).await?) }))
}

#[derive(Deserialize, JsonSchema)]
struct Stretch {
    id: String,
    /// How many events to give, up to 10000. Default: 1000.
    events: Option<u32>,
    /// The number of the event after which they start.
    #[serde(default)]
    after: u64,
}

#[derive(Serialize, JsonSchema)]
struct RunDetail {
    run: NamedRun,
    plan: FlowPlan,
    /// Events as the ledger has them.
    events: Vec<Value>,
    /// Those of them at which an agent was started.
    invocations: Vec<Value>,
}

#[derive(Serialize, JsonSchema)]
struct NamedRun {
    /// The same as `runId`.
    id: String,
    /// `FLOW@VERSION`.
    flow_version_id: String,
    #[serde(flatten)]
    report: RunReport,
}

async fn read(
    app: App,
    Stretch { id, events, after }: Stretch,
    _: Nothing,
) -> Result<Json<RunDetail>> {
    let report = app.workspace.show(&id).await?;
    let events = app.workspace.events(&id, after, events.unwrap_or(EVENTS_SHOWN)).await?;
    let invocations =
        events.iter().filter(|event| event["type"] == "agent.invocation").cloned().collect();
    let run = NamedRun {
        id: report.run_id.clone(),
        flow_version_id: format!("{}@{}", report.flow_id, report.flow_version),
        report,
    };
    Ok(Json(RunDetail { run, plan: app.workspace.plan_of_run(&id).await?, events, invocations }))
}

#[derive(Deserialize, JsonSchema)]
struct OfStep {
    id: String,
    step: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct StepOutput {
    value: Value,
}

async fn output(app: App, OfStep { id, step }: OfStep, _: Nothing) -> Result<Json<StepOutput>> {
    Ok(Json(StepOutput { value: app.workspace.output(&id, &step.unwrap_or_default()).await? }))
}

#[derive(Serialize, JsonSchema)]
struct Printed {
    /// The last lines, with secrets masked.
    text: String,
}

async fn printed(app: App, OfStep { id, step }: OfStep, _: Nothing) -> Result<Json<Printed>> {
    Ok(Json(Printed { text: app.workspace.printed(&id, &step.unwrap_or_default()).await? }))
}

#[derive(Serialize, JsonSchema)]
struct StepQuestion {
    question: Option<ShownQuestion>,
}

async fn question(app: App, OfStep { id, step }: OfStep, _: Nothing) -> Result<Json<StepQuestion>> {
    let question = match app.workspace.held_task(&id, step.as_deref()).await? {
        Some(task) => task.question().await?.map(Into::into),
        None => None,
    };
    Ok(Json(StepQuestion { question }))
}

async fn decide(
    app: App,
    id: &str,
    decision: Decision,
    step: Option<String>,
) -> Result<Json<RunId>> {
    Ok(Json(RunId {
        run_id: app
            .drive(app.workspace.decide(id, decision, step.as_deref(), Channel::Workbench).await?),
    }))
}

async fn cancel(app: App, Id { id }: Id, _: Nothing) -> Result<Json<RunId>> {
    decide(app, &id, Decision::Cancel, None).await
}

async fn resume(app: App, Id { id }: Id, _: Nothing) -> Result<Json<RunId>> {
    Ok(Json(RunId { run_id: app.drive(app.workspace.resume(&id).await?) }))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Approval {
    /// Needed if several steps wait.
    step: Option<String>,
    note: String,
    /// Needed if the gate holds the step: the id of the question that was shown.
    question_id: Option<Digest>,
}

async fn approve(
    app: App,
    Id { id }: Id,
    Approval { step, note, question_id }: Approval,
) -> Result<Json<RunId>> {
    if let Some(task) = app.workspace.held_task(&id, step.as_deref()).await?
        && task.question().await?.is_some()
    {
        release(&task, question_id).await?;
    }
    decide(app, &id, Decision::Approve(note), step).await
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Rejection {
    step: Option<String>,
    reason: String,
}

async fn reject(
    app: App,
    Id { id }: Id,
    Rejection { step, reason }: Rejection,
) -> Result<Json<RunId>> {
    decide(app, &id, Decision::Reject(reason), step).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Retry,
    Accept,
    Abandon,
}

#[derive(Deserialize, JsonSchema)]
struct Resolution {
    step: Option<String>,
    action: Action,
    /// With `accept`, the step's output.
    #[serde(default)]
    value: Value,
}

async fn resolve(
    app: App,
    Id { id }: Id,
    Resolution { step, action, value }: Resolution,
) -> Result<Json<RunId>> {
    let decision = match action {
        Action::Accept => Decision::Accept(value),
        _ if !value.is_null() => {
            return Err(Error::new(
                Code::BadArgument,
                "value",
                "It belongs to `accept`.",
                "Leave it out.",
            ));
        }
        Action::Retry => Decision::Retry,
        Action::Abandon => Decision::Abandon,
    };
    decide(app, &id, decision, step).await
}
