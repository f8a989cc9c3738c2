//! One flow over many inputs. Each is a run of its own, so one failure stops no other.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cflow_core::{Channel, Code, Error, Finding, Result};
use cflow_engine::{Decision, Run, RunStatus, Setting};
use cflow_store::{Page, RunFilter, format_time};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::start::{fresh_id, not_to_rejoin};
use super::workers::is_about_workers;
use super::{Flow, Listing, Paging, RunReport, RunValue, Start, Workspace, not_found};

/// How a batch stands.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BatchReport {
    /// Its id.
    pub batch_id: String,
    /// A row for each input, in their order.
    pub rows: Vec<BatchRow>,
}

/// A batch in a list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BatchSummary {
    /// Its id.
    pub batch_id: String,
    /// Its flow.
    pub flow_id: String,
    /// The flow's version; `0.0.0` for a file.
    pub flow_version: String,
    /// How many of its runs have each status.
    pub runs: BTreeMap<String, u32>,
    /// When it was made.
    pub created_at: String,
}

/// What became of one input.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BatchRow {
    /// Its run.
    pub run_id: String,
    /// The input, with secrets masked.
    pub input: Value,
    /// Where its run stands.
    pub status: RunStatus,
    /// Its run's result.
    pub value: Option<RunValue>,
    /// How strongly its gated steps were proved, if it completed.
    pub proof: Option<String>,
    /// The branch that holds its change.
    pub branch: Option<String>,
    /// Why it has no result.
    pub reason: Option<Finding>,
    /// Where work is saved that its branch could not take.
    pub not_delivered: Option<Finding>,
}

impl From<RunReport> for BatchRow {
    fn from(run: RunReport) -> Self {
        let proofs: std::collections::BTreeSet<_> =
            run.proofs.values().filter_map(|it| it["proof"].as_str()).collect();
        let proof = Some(Vec::from_iter(proofs).join(", "))
            .filter(|it| !it.is_empty() && run.status == RunStatus::Completed);
        let not_delivered = run.findings.iter().find(|it| it.code == Code::NotDelivered).cloned();
        let reason = run.findings.into_iter().find(Finding::blocks);
        let RunReport { summary, input, branch, .. } = run;
        Self {
            run_id: summary.run_id,
            input,
            status: summary.status,
            value: summary.value,
            proof,
            branch,
            reason,
            not_delivered,
        }
    }
}

impl Workspace {
    /// Records a run of `flow` for each of `inputs`, all or none, and returns the batch's id. Each
    /// input comes with a number by which its user knows it, such as its line in a file. For a key
    /// that was used before, the id is that of the earlier batch.
    pub async fn start_batch(
        &self,
        flow: &Flow,
        start: &Start,
        inputs: Vec<(u32, Value)>,
    ) -> Result<String> {
        let (prepared, id) = (self.prepare(flow, start).await?, fresh_id("batch")?);
        self.cast(&Run::new(Arc::clone(&prepared.graph)), start.workers.as_ref()).await?;
        let run = |(line, input)| {
            let setting =
                Setting { batch_id: Some(id.clone()), batch_line: Some(line), base_commit: None };
            Ok((fresh_id("run")?, setting, input))
        };
        let runs = inputs.into_iter().map(run).collect::<Result<_>>()?;
        match self.create(&prepared, runs, RunStatus::Queued).await {
            Err(error) if error.code() == Code::AlreadyStarted => {
                let earlier = error.worst().subject.clone();
                self.members(&earlier)
                    .await
                    .map(|_| earlier)
                    .map_err(|_| not_to_rejoin(error, "batch"))
            }
            created => created.map(|_| id),
        }
    }

    /// The batches of one flow, or of all.
    pub async fn batches(
        &self,
        flow_id: Option<&str>,
        paging: Paging,
    ) -> Result<Listing<BatchSummary>> {
        let mut counts = self.store().batches(flow_id, paging.page()).await?;
        let next_cursor = paging.cut(&mut counts, |count| count.key);
        let items = counts.into_iter().map(|count| BatchSummary {
            batch_id: count.id,
            flow_id: count.flow_id,
            flow_version: count.flow_version,
            runs: count.runs,
            created_at: format_time(count.created_at),
        });
        Ok(Listing { items: items.collect(), next_cursor })
    }

    /// Drives each run of the batch `id` that can go on, `jobs` at a time. Those that have not begun
    /// stay queued after a cancel or a pause, and while a step waits for the work tree or for its
    /// workers. An error that stops one run is the reason in its row.
    pub async fn drive_batch(&self, id: &str, jobs: usize) -> Result<BatchReport> {
        let is_held_up = &AtomicBool::new(false);
        let drive = |run: String| async move {
            if is_held_up.load(Ordering::Relaxed) {
                return None;
            }
            match async { self.resume(&run).await?.drive().await }.await {
                Ok(report) => {
                    let holds_up =
                        |it: &Finding| it.code == Code::TreeQueued || is_about_workers(it);
                    is_held_up.fetch_or(report.findings.iter().any(holds_up), Ordering::Relaxed);
                    None
                }
                Err(error) if error.code() == Code::RunBusy => None,
                Err(error) => Some((run, error)),
            }
        };
        let runs = stream::iter(self.members(id).await?).take_while(|_| {
            std::future::ready(!self.cancel.is_cancelled() && !self.pause.is_cancelled())
        });
        let errors: Vec<_> = runs.map(drive).buffer_unordered(jobs.max(1)).collect().await;
        self.batch_after(id, errors.into_iter().flatten().collect()).await
    }

    /// Records `decision`, a retry or a giving up, for every interrupted step of the batch `id`.
    /// [Drive](Self::drive_batch) the batch to carry it on.
    pub async fn resolve_batch(&self, id: &str, decision: Decision, by: Channel) -> Result<()> {
        if !matches!(decision, Decision::Retry | Decision::Abandon) {
            let message = "An answer or a value is for one step, and this is a batch.";
            return Err(Error::new(Code::StepAmbiguous, id, message, "Name one of its runs."));
        }
        for run in self.members(id).await? {
            if self.glance(&run).await?.status == RunStatus::NeedsReconciliation {
                drop(self.decide(&run, decision.clone(), None, by).await?);
            }
        }
        Ok(())
    }

    /// Cancels each run of the batch `id` that has not ended.
    pub async fn cancel_batch(&self, id: &str, by: Channel) -> Result<BatchReport> {
        let mut errors = BTreeMap::new();
        // From the end, so that whoever drives the batch finds nothing left to begin.
        for run in self.members(id).await?.into_iter().rev() {
            let cancelled =
                async { self.decide(&run, Decision::Cancel, None, by).await?.drive().await };
            match cancelled.await {
                Err(error) if error.code() != Code::RunNotRunning => {
                    drop(errors.insert(run, error))
                }
                _ => {}
            }
        }
        self.batch_after(id, errors).await
    }

    /// How the batch `id` stands.
    pub async fn batch(&self, id: &str) -> Result<BatchReport> {
        self.batch_after(id, BTreeMap::new()).await
    }

    /// The same, where `errors` have just kept some runs from going on.
    async fn batch_after(
        &self,
        id: &str,
        mut errors: BTreeMap<String, Error>,
    ) -> Result<BatchReport> {
        let mut rows = Vec::new();
        for run in self.members(id).await? {
            let mut row = BatchRow::from(self.show(&run).await?);
            if let Some(error) = errors.remove(&run) {
                row.reason = Some(error.worst().clone());
            }
            rows.push(row);
        }
        Ok(BatchReport { batch_id: id.into(), rows })
    }

    async fn members(&self, id: &str) -> Result<Vec<String>> {
        let rows = self
            .store()
            .runs(RunFilter { batch_id: Some(id), ..RunFilter::default() }, Page::ALL)
            .await?;
        if rows.is_empty() {
            return Err(not_found(
                "batch",
                id,
                "`cflow-cli runs list` shows the batch of each run.",
            ));
        }
        Ok(rows.into_iter().rev().map(|row| row.run.id).collect())
    }
}
