//! Published versions of flows.

use cflow_core::{Digest, Result, Timestamp};
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::{Blob, Document, FlowStore, Page, digest};

/// One published version.
#[derive(Clone, Debug)]
pub struct FlowRow {
    /// Orders the versions of all flows. It is given by the store.
    pub key: i64,
    /// The flow.
    pub flow_id: String,
    /// The version's number, from 1.
    pub number: u32,
    /// The flow's name for people.
    pub name: String,
    /// The plan's `planHash`.
    pub plan_hash: Digest,
    /// The plan's `contentHash`.
    pub content_hash: Digest,
    /// The blob that holds the plan.
    pub plan: Digest,
    /// The blob that holds what it was compiled from.
    pub source: Digest,
    /// The run that showed it to work.
    pub tested_by: Option<String>,
    /// When it was published.
    pub created_at: Timestamp,
}

impl FlowRow {
    fn read(row: SqliteRow) -> sqlx::Result<Self> {
        Ok(Self {
            key: row.try_get("key")?,
            flow_id: row.try_get("flow_id")?,
            number: row.try_get("number")?,
            name: row.try_get("name")?,
            plan_hash: digest(&row, "plan_hash")?,
            content_hash: digest(&row, "content_hash")?,
            plan: digest(&row, "plan")?,
            source: digest(&row, "source")?,
            tested_by: row.try_get("tested_by")?,
            created_at: Timestamp(row.try_get("created_at")?),
        })
    }
}

impl FlowStore {
    /// Publishes the next version of `flow_id` with its capabilities, all or nothing. `build` is
    /// given the version's number, and returns its row and the blobs that the row names.
    pub async fn publish(
        &self,
        flow_id: &str,
        capabilities: &[Document],
        build: impl FnOnce(u32) -> (FlowRow, [Blob; 2]),
    ) -> Result<FlowRow> {
        let mut transaction = self.write().await?;
        for capability in capabilities {
            self.add_capability(&mut transaction, capability).await?;
        }
        let publish = async {
            let next = sqlx::query_scalar(
                "SELECT coalesce(max(number), 0) + 1 FROM flows WHERE flow_id = ?",
            );
            let (row, blobs) = build(next.bind(flow_id).fetch_one(&mut *transaction).await?);
            for blob in &blobs {
                blob.put(&mut transaction).await?;
            }
            let insert = "INSERT INTO flows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)";
            let insert = sqlx::query(insert).bind(flow_id).bind(row.number).bind(&row.name);
            let digests = [row.plan_hash, row.content_hash, row.plan, row.source];
            let insert =
                digests.iter().fold(insert, |insert, digest| insert.bind(digest.to_string()));
            let done = insert
                .bind(&row.tested_by)
                .bind(row.created_at.0)
                .execute(&mut *transaction)
                .await?;
            transaction.commit().await.map(|()| FlowRow { key: done.last_insert_rowid(), ..row })
        };
        publish.await.map_err(self.fault())
    }

    /// The versions that are not deleted, the newest first: all, those of a flow, or just one.
    pub async fn flows(
        &self,
        flow_id: Option<&str>,
        number: Option<u32>,
        page: Page,
    ) -> Result<Vec<FlowRow>> {
        let query = match flow_id {
            Some(_) => {
                "SELECT * FROM flows WHERE flow_id = ?1 AND (?2 IS NULL OR number = ?2) \
                AND NOT is_deleted AND key < ?3 ORDER BY number DESC LIMIT ?4"
            }
            None => {
                "SELECT * FROM flows WHERE NOT is_deleted AND key < ?3 ORDER BY key DESC LIMIT ?4"
            }
        };
        let query =
            sqlx::query(query).bind(flow_id).bind(number).bind(page.before).bind(page.limit);
        query.try_map(FlowRow::read).fetch_all(&self.pool).await.map_err(self.fault())
    }

    /// Withdraws one version or all of them, and returns how many there were. Their runs stay.
    pub async fn delete_flow(&self, flow_id: &str, number: Option<u32>) -> Result<u64> {
        let query = "UPDATE flows SET is_deleted = 1 WHERE flow_id = ?1 AND (?2 IS NULL OR number = ?2) AND NOT is_deleted";
        let done = sqlx::query(query).bind(flow_id).bind(number).execute(&self.pool).await;
        Ok(done.map_err(self.fault())?.rows_affected())
    }
}
