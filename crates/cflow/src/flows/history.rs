//! Reading runs back from their ledgers.

use std::sync::Arc;
use std::time::Duration;

use cflow_compiler::FlowPlan;
use cflow_core::{Code, Error, Result, Timestamp};
use cflow_engine::{Event, Graph, Payload, Run, Unit};
use cflow_store::{Ledger, Page, RunFilter, RunRow, parse_time};
use serde::Deserialize;
use serde_json::Value;

use super::remarks::Remarks;
use super::{Workspace, not_found};

const MAX_EVENTS: u32 = 10_000;

/// A run, folded from a ledger that was found whole.
pub(super) struct Replayed {
    pub(super) run: Run,
    pub(super) remarks: Remarks,
    pub(super) ledger: Ledger,
    /// The values that its events keep outside the ledger.
    pub(super) stored_apart: Vec<Payload>,
}

#[derive(Deserialize)]
struct Line<'a> {
    at: &'a str,
    #[serde(flatten)]
    event: Event,
}

impl Workspace {
    /// The run whose id is `id` or starts with it. `run-` may be left out.
    pub(super) async fn find_run(&self, id: &str) -> Result<RunRow> {
        let prefix = format!("run-{}", id.trim_start_matches("run-"));
        let filter = RunFilter { id_prefix: Some(&prefix), ..RunFilter::default() };
        let mut rows = self.store().runs(filter, Page { limit: 2, ..Page::ALL }).await?;
        match rows.pop().filter(|_| prefix != "run-") {
            Some(row) if rows.is_empty() => Ok(row),
            Some(_) => Err(Error::new(
                Code::NotFound,
                id,
                "Several runs start so.",
                "Give more of the id.",
            )),
            None => Err(not_found("run", id, "`cflow-cli runs list` shows those that there are.")),
        }
    }

    pub(super) async fn try_find_run(&self, id: &str) -> Result<Option<RunRow>> {
        match self.find_run(id).await {
            Err(error) if error.code() == Code::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    pub(super) async fn replay(&self, row: &RunRow) -> Result<Replayed> {
        let plan = self.plan_in(row).await?;
        let (mut run, mut remarks, mut stored_apart) =
            (Run::new(Arc::new(Graph::new(plan)?)), Remarks::default(), Vec::new());
        let mut unknown_type = None;
        let ledger = self.store().read_ledger(row.key, |line| {
            let understood =
                serde_json::from_str::<Line>(line).ok().filter(|it| it.event.fact.is_understood());
            let Some(Line { at, mut event }) = understood else {
                unknown_type =
                    serde_json::from_str::<Value>(line).ok().map(|it| it["type"].to_string());
                return Err("this cflow cannot read it");
            };
            run.apply(&event, parse_time(at).ok_or("it has no time")?)?;
            remarks.hear(&event);
            stored_apart.extend(
                event.fact.payload_mut().filter(|it| !it.parts.is_empty()).map(std::mem::take),
            );
            Ok(())
        });
        let ledger = ledger.await.map_err(|error| match unknown_type {
            Some(name) => {
                let message = format!(
                    "Its ledger is intact, and this cflow does not understand its event {name}."
                );
                Error::new(Code::StoreNewer, &row.run.id, message, "Upgrade cflow.")
            }
            None => error,
        })?;
        Ok(Replayed { run, remarks, ledger, stored_apart })
    }

    /// Refuses unless every value in `payloads` is stored as its digest says.
    pub(super) async fn check_stored(&self, payloads: Vec<Payload>) -> Result<()> {
        // A value is only ever put together from parts that earlier events name, so these are all.
        let digests: std::collections::BTreeSet<_> =
            payloads.into_iter().flat_map(|it| it.parts).map(|it| it.digest).collect();
        for digest in digests {
            self.store().blob(digest).await?.ok_or_else(|| damaged(digest))?;
        }
        Ok(())
    }

    /// `payload` with all its parts in place.
    pub(super) async fn whole(&self, mut payload: Payload) -> Result<Value> {
        payload.check_size().map_err(|error| error.about("value"))?;
        while let Some(part) = payload.next_part() {
            let stored = self
                .store()
                .blob(part.digest)
                .await?
                .and_then(|bytes| serde_json::from_slice(&bytes).ok());
            payload
                .fill(&part, stored.ok_or_else(|| damaged(part.digest))?)
                .map_err(|error| error.about("value"))?;
        }
        Ok(payload.value)
    }

    /// Up to `limit` events of the run `id` after the one numbered `after`, each as it is stored.
    pub async fn events(&self, id: &str, after: u64, limit: u32) -> Result<Vec<Value>> {
        let lines =
            self.store().events(&self.find_run(id).await?, after, limit.min(MAX_EVENTS)).await?;
        Ok(lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }

    /// The plan of the run `id`, checked against its hash.
    pub async fn plan_of_run(&self, id: &str) -> Result<FlowPlan> {
        self.plan_in(&self.find_run(id).await?).await
    }

    pub(super) async fn plan_in(&self, RunRow { run, .. }: &RunRow) -> Result<FlowPlan> {
        self.load_plan(run.plan, run.plan_hash, (&run.flow_id, &run.flow_version)).await
    }

    /// Deletes the runs that ended more than `age` ago, with their ledgers and values, and counts
    /// them. A batch goes as a whole. Published flows, branches and the keys of `once` stay.
    pub async fn prune_runs(&self, age: Duration) -> Result<usize> {
        let millis = age.as_millis().try_into().unwrap_or(i64::MAX);
        self.store().prune_runs(Timestamp(cflow_host::now().0.saturating_sub(millis))).await
    }

    /// The whole output of the step `step` of the run `id`, with no secret masked.
    pub async fn output(&self, id: &str, step: &str) -> Result<Value> {
        let (row, step) = self.descend(id, step).await?;
        let run = self.replay(&row).await?.run;
        let unit =
            run.steps().find(|it| it.id == step).map(|it| Unit { node: it.node, item: it.item });
        let output = unit.and_then(|unit| run.output(unit)).cloned();
        self.whole(output.ok_or_else(|| {
            let next =
                "Only a completed step has an output. `cflow-cli runs show` lists the steps.";
            not_found("completed step", step, next)
        })?)
        .await
    }
}

fn damaged(digest: cflow_core::Digest) -> Error {
    let next = "Restore `.cflow` from a backup, or start another run.";
    Error::new(
        Code::LedgerBroken,
        digest,
        "A stored value is missing, or is not what its digest says.",
        next,
    )
}
