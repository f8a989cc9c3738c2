//! The gate: its tasks, its record and its settings. A yes or an undo names what was shown.

use axum::Json;
use axum::http::Method;
use cflow::tools::Audit;
use cflow::{
    ChainReport, Channel, Code, Digest, Error, Gate, Question, Result, SessionId, SettingsFile,
    SettingsText, TaskDetail, TaskOverview, Undo, UndoPlan, Undone,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::{Api, Nothing};
use crate::app::App;

const RECORDS_SHOWN: usize = 200;

pub(super) fn add(api: &mut Api) {
    use SettingsFile::{Policy, Trigger};
    api.route(Method::GET, "/gate/tasks", "List the work tree's latest tasks", tasks)
        .route(
            Method::GET,
            "/gate/task",
            "Read a task, with its diff, its tests and what it is held for",
            task,
        )
        .route(Method::POST, "/gate/approve", "Release what a task is held for", approve)
        .route(
            Method::POST,
            "/gate/rebase",
            "Move a task's baseline over a pull or a branch switch",
            rebase,
        )
        .route(Method::POST, "/gate/cancel", "Close a task without a pass", cancel)
        .route(Method::POST, "/gate/undo-preview", "See what an undo would do", preview_undo)
        .route(Method::POST, "/gate/undo", "Take a task's changes back, as previewed", undo)
        .route(
            Method::GET,
            "/gate/audit",
            "Read a day of the audit log, and check the whole chain",
            audit,
        )
        .route(Method::GET, "/gate/policy", "Read `cflow.toml`", |app, _: Nothing, _: Nothing| {
            read(app, Policy)
        })
        .route(Method::PUT, "/gate/policy", "Save `cflow.toml`", |app, _: Nothing, text| {
            save(app, Policy, text)
        })
        .route(
            Method::GET,
            "/gate/trigger",
            "Read `trigger-config.json`",
            |app, _: Nothing, _: Nothing| read(app, Trigger),
        )
        .route(
            Method::PUT,
            "/gate/trigger",
            "Save `trigger-config.json`",
            |app, _: Nothing, text| save(app, Trigger, text),
        );
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfTask {
    /// Default: the task that was dispatched last.
    session_id: Option<SessionId>,
}

impl OfTask {
    async fn gate(self, app: &App) -> Result<Gate> {
        let gate = app.workspace.gate().await?;
        Ok(self.session_id.map_or_else(|| gate.clone(), |session| gate.session(session)))
    }
}

/// What a person is asked to release.
#[derive(Serialize, JsonSchema)]
pub(super) struct ShownQuestion {
    /// A yes must name it.
    id: Digest,
    #[serde(flatten)]
    question: Question,
}

impl From<Question> for ShownQuestion {
    fn from(question: Question) -> Self {
        Self { id: question.id(), question }
    }
}

fn not_as_shown() -> Error {
    Error::new(
        Code::Superseded,
        "task",
        "The task is no longer as it was shown.",
        "Look at it again.",
    )
}

/// Releases the holds of `task`, if they are still those of the question `shown`.
pub(super) async fn release(task: &Gate, shown: Option<Digest>) -> Result<()> {
    let question = task.question().await?.filter(|question| Some(question.id()) == shown);
    task.approve(question.ok_or_else(not_as_shown)?, Channel::Workbench).await
}

#[derive(Deserialize, JsonSchema)]
struct Latest {
    /// Only the newest so many. Default: 20.
    limit: Option<usize>,
}

async fn tasks(app: App, Latest { limit }: Latest, _: Nothing) -> Result<Json<Vec<TaskOverview>>> {
    let gate = app.workspace.gate().await?;
    match limit {
        Some(limit) => gate.latest_tasks(limit).await.map(Json),
        None => gate.tasks().await.map(Json),
    }
}

#[derive(Serialize, JsonSchema)]
struct ShownTask {
    #[serde(flatten)]
    detail: TaskDetail,
    question: Option<ShownQuestion>,
}

async fn task(app: App, task: OfTask, _: Nothing) -> Result<Json<ShownTask>> {
    let gate = task.gate(&app).await?;
    Ok(Json(ShownTask {
        detail: gate.detail().await?,
        question: gate.question().await?.map(Into::into),
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Release {
    #[serde(flatten)]
    task: OfTask,
    question_id: Digest,
}

async fn approve(
    app: App,
    _: Nothing,
    Release { task, question_id }: Release,
) -> Result<Json<Nothing>> {
    release(&task.gate(&app).await?, Some(question_id)).await.map(|()| Json::default())
}

#[derive(Serialize, JsonSchema)]
struct Rebased {
    /// The paths that now belong to the baseline.
    paths: Vec<String>,
}

async fn rebase(app: App, _: Nothing, task: OfTask) -> Result<Json<Rebased>> {
    Ok(Json(Rebased { paths: task.gate(&app).await?.rebase(Channel::Workbench).await? }))
}

async fn cancel(app: App, _: Nothing, task: OfTask) -> Result<Json<Nothing>> {
    task.gate(&app).await?.cancel(Channel::Workbench).await.map(|()| Json::default())
}

#[derive(Serialize, JsonSchema)]
struct UndoPreview {
    /// The undo must name it.
    id: Digest,
    /// The root of the work tree in which it would act.
    root: String,
    /// What each of the first 500 steps would do to its file, as a unified diff.
    diffs: Vec<String>,
    #[serde(flatten)]
    plan: UndoPlan,
}

async fn preview_undo(app: App, _: Nothing, task: OfTask) -> Result<Json<UndoPreview>> {
    let gate = task.gate(&app).await?;
    let plan = gate.plan_undo(Undo::default()).await?;
    let diffs = gate.undo_diffs(&plan).await?;
    Ok(Json(UndoPreview { id: plan.id(), root: plan.root().into(), diffs, plan }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UndoOrder {
    #[serde(flatten)]
    task: OfTask,
    plan_id: Digest,
}

async fn undo(
    app: App,
    _: Nothing,
    UndoOrder { task, plan_id }: UndoOrder,
) -> Result<Json<Undone>> {
    let gate = task.gate(&app).await?;
    let plan = Some(gate.plan_undo(Undo::default()).await?).filter(|plan| plan.id() == plan_id);
    gate.undo(plan.ok_or_else(not_as_shown)?, Channel::Workbench).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
struct Day {
    /// The local day, as `2026-01-31`. Default: today.
    date: Option<String>,
    /// Only the newest so many. Default: 200.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct AuditDay {
    /// The newest first.
    records: Vec<Value>,
    chain: ChainReport,
}

async fn audit(app: App, Day { date, limit }: Day, _: Nothing) -> Result<Json<AuditDay>> {
    let gate = app.workspace.gate().await?;
    let mut day = Audit::default();
    (day.date, day.limit) = (date, limit.unwrap_or(RECORDS_SHOWN));
    let records = gate.call(day).await?.events;
    Ok(Json(AuditDay {
        records: records.into_iter().rev().collect(),
        chain: gate.verify_chain(None).await?,
    }))
}

async fn read(app: App, file: SettingsFile) -> Result<Json<SettingsText>> {
    app.workspace.gate().await?.read_settings(file).map(Json)
}

async fn save(app: App, file: SettingsFile, edited: SettingsText) -> Result<Json<SettingsText>> {
    app.workspace.gate().await?.save_settings(file, &edited).map(Json)
}
