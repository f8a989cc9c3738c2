//! Batches, as the index of runs has them.

use std::collections::BTreeMap;

use cflow_core::{Result, Timestamp};
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::{FlowStore, Page};

/// One batch, with its runs counted.
#[derive(Clone, Debug)]
pub struct BatchCount {
    /// Orders the batches.
    pub key: i64,
    /// Its id.
    pub id: String,
    /// Its flow.
    pub flow_id: String,
    /// The flow's version.
    pub flow_version: String,
    /// How many of its runs have each status.
    pub runs: BTreeMap<String, u32>,
    /// When it was made.
    pub created_at: Timestamp,
}

const LIST: &str = "
    SELECT batch_id, flow_id, flow_version, max(key) AS last, min(at) AS at,
        json_group_object(status, runs) AS runs
    FROM (
        SELECT batch_id, flow_id, flow_version, status, max(key) AS key, min(created_at) AS at,
            count(*) AS runs
        FROM runs WHERE batch_id IS NOT NULL AND (?1 IS NULL OR flow_id = ?1)
        GROUP BY batch_id, status
    )
    GROUP BY batch_id HAVING last < ?2 ORDER BY last DESC LIMIT ?3";

impl FlowStore {
    /// The batches of one flow or of all, the newest first.
    pub async fn batches(&self, flow_id: Option<&str>, page: Page) -> Result<Vec<BatchCount>> {
        let read = |row: SqliteRow| {
            Ok(BatchCount {
                key: row.try_get("last")?,
                id: row.try_get("batch_id")?,
                flow_id: row.try_get("flow_id")?,
                flow_version: row.try_get("flow_version")?,
                runs: serde_json::from_str(row.try_get("runs")?).unwrap_or_default(),
                created_at: Timestamp(row.try_get("at")?),
            })
        };
        let query = sqlx::query(LIST).bind(flow_id).bind(page.before).bind(page.limit);
        query.try_map(read).fetch_all(&self.pool).await.map_err(self.fault())
    }
}
