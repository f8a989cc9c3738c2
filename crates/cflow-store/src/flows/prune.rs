//! Deleting old runs.

use cflow_core::{Result, Timestamp};

use super::FlowStore;

/// A batch goes as a whole, and a run with all the runs that were its steps.
const DELETE_RUNS: &str = "
    WITH RECURSIVE
        kept AS (
            SELECT id, batch_id FROM runs
            WHERE status NOT IN ('completed', 'failed', 'cancelled') OR updated_at > ?1
        ),
        old (id) AS (
            SELECT id FROM runs
            WHERE parent_id IS NULL AND id NOT IN (SELECT id FROM kept)
                AND coalesce(batch_id, '') NOT IN (SELECT batch_id FROM kept WHERE batch_id NOT NULL)
            UNION ALL
            SELECT runs.id FROM runs JOIN old ON runs.parent_id = old.id
            WHERE status IN ('completed', 'failed', 'cancelled')
        )
    DELETE FROM runs WHERE id IN old RETURNING key";

const DELETE_EVENTS: &str = "DELETE FROM events WHERE key >= ?1 << 32 AND key < (?1 + 1) << 32";

/// A ledger names every stored value that its run has used.
const DELETE_BLOBS: &str = r#"
    DELETE FROM blobs WHERE digest NOT IN (
        SELECT plan FROM runs UNION SELECT plan FROM flows UNION SELECT source FROM flows
        UNION SELECT part.value FROM events, json_tree(events.line) AS part
        WHERE instr(events.line, '"parts"') AND part.key = 'digest' AND part.type = 'text'
    )"#;

impl FlowStore {
    /// Deletes the runs that had ended by `cutoff`, with the values that only they used, and counts
    /// them. The file keeps its size, and later runs use the room.
    pub async fn prune_runs(&self, cutoff: Timestamp) -> Result<usize> {
        let mut transaction = self.write().await?;
        let prune = async {
            let delete = sqlx::query_scalar(DELETE_RUNS).bind(cutoff.0);
            let keys: Vec<i64> = delete.fetch_all(&mut *transaction).await?;
            for key in &keys {
                for delete in [DELETE_EVENTS, "DELETE FROM requests WHERE run = ?1"] {
                    sqlx::query(delete).bind(key).execute(&mut *transaction).await?;
                }
            }
            sqlx::query(DELETE_BLOBS).execute(&mut *transaction).await?;
            transaction.commit().await.map(|()| keys.len())
        };
        prune.await.map_err(self.fault())
    }
}
