//! Long lists, a page at a time.

use cflow_core::Result;
use cflow_engine::{Parent, Payload, RunMode, RunStatus};
use cflow_host::FileLock;
use cflow_store::{Page, RunFilter, RunRow, format_time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{RunValue, Workspace};

const DEFAULT_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 1000;
/// A larger value is left out of a list.
const MAX_LISTED_BYTES: u64 = 64 << 10;

/// Which stretch of a list is wanted. The newest come first.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Paging {
    /// How many at most, up to 1000. Default: 50.
    pub limit: Option<u32>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<i64>,
}

impl Paging {
    /// Up to `limit` items after `cursor`.
    pub fn new(limit: Option<u32>, cursor: Option<i64>) -> Self {
        Self { limit, cursor }
    }

    /// One row more than is wanted, which shows whether another page follows.
    pub(super) fn page(self) -> Page {
        Page {
            before: self.cursor.unwrap_or(i64::MAX),
            limit: self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT) + 1,
        }
    }

    /// Takes the extra row off `rows`, and returns the cursor of the next page.
    pub(super) fn cut<Row>(self, rows: &mut Vec<Row>, key: impl Fn(&Row) -> i64) -> Option<i64> {
        let has_more = rows.len() == self.page().limit as usize && rows.pop().is_some();
        rows.last().filter(|_| has_more).map(key)
    }
}

/// One page of a list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Listing<T> {
    /// The items, the newest first.
    pub items: Vec<T>,
    /// Gives the next page. Null on the last.
    pub next_cursor: Option<i64>,
}

impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self { items: Vec::new(), next_cursor: None }
    }
}

/// Which runs to list.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct RunQuery {
    /// Only those of this flow, tests included.
    pub flow_id: Option<String>,
    /// Only those with this status.
    pub status: Option<RunStatus>,
    /// Only those that are steps of this run. Without this or a flow, no such step is listed.
    pub parent_id: Option<String>,
}

/// A run in a list. It comes from an index; [`Workspace::show`] checks the ledger itself.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RunSummary {
    /// Its id.
    pub run_id: String,
    /// Where it stands.
    pub status: RunStatus,
    /// Its result. Null until it has completed, and in a list also if it is past 64 KiB.
    pub value: Option<RunValue>,
    /// Its flow.
    pub flow_id: String,
    /// The flow's version; `0.0.0` for a file or a draft.
    pub flow_version: String,
    /// Why it was started.
    pub mode: RunMode,
    /// The batch that it belongs to.
    pub batch_id: Option<String>,
    /// The step of another run that it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Parent>,
    /// Whether it is `running` and no process drives it.
    pub interrupted: bool,
    /// Whether a step needs a person. Other steps may be running beside it.
    pub waits_for_person: bool,
    /// How many events it has.
    pub event_count: u32,
    /// When it was made.
    pub created_at: String,
    /// When its last event was written.
    pub updated_at: String,
}

/// Tells when any process has written to a workspace.
pub struct Changes(cflow_store::Watcher);

impl Changes {
    /// Whether anything was written since the last call. It reads no table, so it can be called often.
    pub async fn happened(&mut self) -> Result<bool> {
        self.0.has_changed().await
    }
}

impl Workspace {
    /// Starts to watch for writes.
    pub async fn changes(&self) -> Result<Changes> {
        self.store().watch().await.map(Changes)
    }

    /// Where the run `id` stands by the index, without its value. It reads no event.
    pub async fn glance(&self, id: &str) -> Result<RunSummary> {
        let row = self.find_run(id).await?;
        self.summary(&row, indexed_status(&row)).await
    }

    /// The runs that match `query`.
    pub async fn runs(&self, query: &RunQuery, paging: Paging) -> Result<Listing<RunSummary>> {
        let parent_id = match &query.parent_id {
            Some(id) => Some(self.find_run(id).await?.run.id),
            None => None,
        };
        let has_any_depth = parent_id.is_none() && query.flow_id.is_some();
        let filter = RunFilter {
            parent_id: if has_any_depth { None } else { Some(parent_id.as_deref()) },
            flow_id: query.flow_id.as_deref(),
            status: query.status.map(RunStatus::as_str),
            ..RunFilter::default()
        };
        let mut rows = self.store().runs(filter, paging.page()).await?;
        let mut listing =
            Listing { next_cursor: paging.cut(&mut rows, |row| row.key), items: Vec::new() };
        for row in rows {
            let result = row
                .result
                .as_ref()
                .and_then(|it| serde_json::from_str::<(String, Payload)>(it).ok());
            let mut summary = self.summary(&row, indexed_status(&row)).await?;
            if summary.status == RunStatus::Running {
                // The index knows only the run's own status. One bad ledger must not spoil a list.
                let replayed = self.replay(&row).await;
                summary.waits_for_person =
                    replayed.is_ok_and(|it| it.run.paused().next().is_some());
            }
            if let Some((output_id, payload)) =
                result.filter(|(_, it)| it.bytes_elsewhere() <= MAX_LISTED_BYTES)
            {
                summary.value =
                    self.whole(payload).await.ok().map(|value| RunValue { output_id, value });
            }
            listing.items.push(summary);
        }
        Ok(listing)
    }

    pub(super) async fn summary(&self, row: &RunRow, status: RunStatus) -> Result<RunSummary> {
        let run = row.run.clone();
        Ok(RunSummary {
            status,
            value: None,
            waits_for_person: matches!(status, RunStatus::Waiting | RunStatus::NeedsReconciliation),
            interrupted: status == RunStatus::Running && self.was_left_at(row).await?,
            run_id: run.id,
            flow_id: run.flow_id,
            flow_version: run.flow_version,
            mode: serde_json::from_value(json!(run.mode)).unwrap_or_default(),
            batch_id: run.batch_id,
            parent: run.parent.map(|(run_id, step)| Parent::new(run_id, step)),
            event_count: row.length,
            created_at: format_time(row.created_at),
            updated_at: format_time(row.updated_at),
        })
    }

    /// Whether the run has no owner, and still stands at `row`. An owner may have ended it, and let
    /// go of its lock, since `row` was read.
    pub(super) async fn was_left_at(&self, row: &RunRow) -> Result<bool> {
        if FileLock::is_held(&self.lock_path(&row.run.id)) {
            return Ok(false);
        }
        let now = self.try_find_run(&row.run.id).await?;
        Ok(now.is_some_and(|now| now.length == row.length))
    }
}

pub(super) fn indexed_status(row: &RunRow) -> RunStatus {
    serde_json::from_value(json!(row.status)).unwrap_or(RunStatus::Failed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;
    use crate::flows::{Start, hello_world};

    #[tokio::test]
    async fn a_run_that_ends_while_it_is_looked_at_is_not_interrupted() {
        let folder = tempfile::tempdir().unwrap();
        let config = Config::at(folder.path().join("home"));
        let workspace = Workspace::open(folder.path(), config).await.unwrap();
        let handle = workspace.start(&hello_world().into(), Start::default()).await.unwrap();
        let row = workspace.find_run(handle.id()).await.unwrap();
        let is_interrupted =
            async || workspace.summary(&row, RunStatus::Running).await.unwrap().interrupted;

        assert!(!is_interrupted().await, "it has an owner");
        drop(handle);
        assert!(is_interrupted().await, "its owner has gone");
        workspace.resume(&row.run.id).await.unwrap().drive().await.unwrap();
        assert!(!is_interrupted().await, "its next owner has ended it");
    }
}
