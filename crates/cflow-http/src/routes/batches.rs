//! Batches: the runs of one flow over many inputs, as one thing.

use axum::Json;
use axum::http::Method;
use cflow::flows::BatchReport;
use cflow::{Channel, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Id;
use crate::api::{Api, Nothing};
use crate::app::App;

pub(super) fn add(api: &mut Api) {
    api.route(Method::GET, "/batches/{id}", "Read where each run of a batch stands", read)
        .route(Method::POST, "/batches/{id}/cancel", "Stop the runs that have not ended", cancel)
        .route(Method::POST, "/batches/{id}/resume", "Carry a batch on", resume);
}

async fn read(app: App, Id { id }: Id, _: Nothing) -> Result<Json<BatchReport>> {
    app.workspace.batch(&id).await.map(Json)
}

async fn cancel(app: App, Id { id }: Id, _: Nothing) -> Result<Json<BatchReport>> {
    app.workspace.cancel_batch(&id, Channel::Workbench).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
struct Resumption {
    /// How many runs go on at a time. Default: 1.
    jobs: Option<usize>,
}

async fn resume(
    app: App,
    Id { id }: Id,
    Resumption { jobs }: Resumption,
) -> Result<Json<BatchReport>> {
    let report = app.workspace.batch(&id).await?;
    app.drive_batch(id, jobs.unwrap_or(1));
    Ok(Json(report))
}
