//! The index of runs, and the decisions that wait for their owners.

use cflow_audit::Checkpoint;
use cflow_core::{Code, Digest, Error, Result, Timestamp};
use sqlx::sqlite::SqliteRow;
use sqlx::{Connection, QueryBuilder, Row, SqliteConnection};

use super::{Append, Blob, FlowStore, Lease, Page, digest};

/// What never changes about a run.
#[derive(Clone, Debug)]
pub struct NewRun {
    /// Its id.
    pub id: String,
    /// Its flow.
    pub flow_id: String,
    /// The flow's version.
    pub flow_version: String,
    /// `run` or `test`.
    pub mode: String,
    /// The batch that it belongs to.
    pub batch_id: Option<String>,
    /// The run that it is a step of, and that step.
    pub parent: Option<(String, String)>,
    /// Its plan's `planHash`.
    pub plan_hash: Digest,
    /// The blob that holds its plan.
    pub plan: Digest,
    /// The same for runs that do the same with the same agents.
    pub behaviour: Digest,
}

/// A run as the index has it. Only its ledger can vouch for this.
#[derive(Clone, Debug)]
pub struct RunRow {
    /// Orders the runs.
    pub key: i64,
    /// What never changes.
    pub run: NewRun,
    /// Its status.
    pub status: String,
    /// Its result, once it has one.
    pub result: Option<String>,
    /// How many events it has.
    pub length: u32,
    /// When it was made.
    pub created_at: Timestamp,
    /// When its last event was written.
    pub updated_at: Timestamp,
}

/// Which runs to list. Every field that is set must match.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunFilter<'a> {
    /// The start of the id.
    pub id_prefix: Option<&'a str>,
    /// The flow.
    pub flow_id: Option<&'a str>,
    /// The batch.
    pub batch_id: Option<&'a str>,
    /// The run that it is a step of. `Some(None)` for runs that are no step.
    pub parent_id: Option<Option<&'a str>>,
    /// The status.
    pub status: Option<&'a str>,
    /// What it does.
    pub behaviour: Option<Digest>,
}

impl RunRow {
    pub(super) fn read(row: &SqliteRow) -> sqlx::Result<Self> {
        Ok(Self {
            key: row.try_get("key")?,
            run: NewRun {
                id: row.try_get("id")?,
                flow_id: row.try_get("flow_id")?,
                flow_version: row.try_get("flow_version")?,
                mode: row.try_get("mode")?,
                batch_id: row.try_get("batch_id")?,
                parent: row.try_get::<Option<_>, _>("parent_id")?.zip(row.try_get("parent_step")?),
                plan_hash: digest(row, "plan_hash")?,
                plan: digest(row, "plan")?,
                behaviour: digest(row, "behaviour")?,
            },
            status: row.try_get("status")?,
            result: row.try_get("result")?,
            length: row.try_get("length")?,
            created_at: Timestamp(row.try_get("created_at")?),
            updated_at: Timestamp(row.try_get("updated_at")?),
        })
    }
}

impl FlowStore {
    /// Makes all of `runs` or none, each with its first events. `plan` is stored with them, unless
    /// it is a published one. Returns the first lease on each. If their flow was started with the key
    /// `once` before, they are refused, and the refusal's subject is that run or batch.
    pub async fn create_runs<E: serde::Serialize>(
        &self,
        plan: Option<&Blob>,
        runs: &[(NewRun, Append<E>)],
        once: Option<&str>,
    ) -> Result<Vec<Lease>> {
        let mut writer = self.writer.lock(&self.pool).await.map_err(self.fault())?;
        let mut transaction = writer.begin_with("BEGIN IMMEDIATE").await.map_err(self.fault())?;
        let mut leases = Vec::new();
        if let (Some(key), Some((first, _))) = (once, runs.first()) {
            self.take_key(&mut transaction, key, first).await?;
        }
        if let Some(plan) = plan {
            plan.put(&mut transaction).await.map_err(self.fault())?;
        }
        for (run, first) in runs {
            let insert = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, '', NULL, 1, 0, '', ?, 0, ?, ?)";
            let insert =
                sqlx::query(insert).bind(&run.id).bind(&run.flow_id).bind(&run.flow_version);
            let digests = [run.plan_hash, run.plan, run.behaviour];
            let insert =
                digests.iter().fold(insert.bind(&run.mode).bind(&run.batch_id), |it, digest| {
                    it.bind(digest.to_string())
                });
            let (parent_id, parent_step) = run.parent.clone().unzip();
            let insert = insert.bind(first.at.0).bind(parent_id).bind(parent_step);
            let done = insert.execute(&mut *transaction).await.map_err(self.fault())?;
            let (id, key, head) = (run.id.clone(), done.last_insert_rowid(), Checkpoint::empty());
            let mut lease = Lease { id, key, fence: 1, head };
            lease.head = self.append_in(&mut transaction, &lease, first).await?;
            leases.push(lease);
        }
        transaction.commit().await.map_err(self.fault()).map(|()| leases)
    }

    async fn take_key(
        &self,
        connection: &mut SqliteConnection,
        key: &str,
        run: &NewRun,
    ) -> Result<()> {
        let id = run.batch_id.as_ref().unwrap_or(&run.id);
        // The update changes nothing. It makes the statement return a row that was there already.
        let take = "INSERT INTO once_keys VALUES (?, ?, ?) \
            ON CONFLICT DO UPDATE SET started = started RETURNING started";
        let take = sqlx::query_scalar(take).bind(&run.flow_id).bind(key).bind(id);
        let started: Vec<String> = take.fetch_all(connection).await.map_err(self.fault())?;
        let Some(earlier) = started.into_iter().find(|started| started != id) else {
            return Ok(());
        };
        let message = format!("`{}` was started with the key `{key}` before.", run.flow_id);
        Err(Error::new(Code::AlreadyStarted, earlier, message, "To run it again, use another key."))
    }

    /// The runs that match, the newest first.
    pub async fn runs(&self, filter: RunFilter<'_>, page: Page) -> Result<Vec<RunRow>> {
        let mut query = QueryBuilder::new("SELECT * FROM runs WHERE ");
        // The plus keeps SQLite from walking the keys when an id is given.
        query
            .push(if filter.id_prefix.is_some() { "+key < " } else { "key < " })
            .push_bind(page.before);
        let conditions = [
            ("id >= ", filter.id_prefix.map(str::to_owned)),
            ("id < ", filter.id_prefix.map(|prefix| format!("{prefix}{}", char::MAX))),
            ("flow_id = ", filter.flow_id.map(str::to_owned)),
            ("batch_id = ", filter.batch_id.map(str::to_owned)),
            ("status = ", filter.status.map(str::to_owned)),
            ("behaviour = ", filter.behaviour.map(|it| it.to_string())),
        ];
        for (condition, value) in conditions {
            if let Some(value) = value {
                query.push(" AND ").push(condition).push_bind(value);
            }
        }
        if let Some(parent_id) = filter.parent_id {
            // Most runs have none, so for those the keys are the quicker way.
            query.push(if parent_id.is_some() {
                " AND parent_id = "
            } else {
                " AND +parent_id IS "
            });
            query.push_bind(parent_id.map(str::to_owned));
        }
        query.push(if filter.id_prefix.is_some() { " ORDER BY id" } else { " ORDER BY key DESC" });
        let query = query.push(" LIMIT ").push_bind(page.limit).build();
        query.try_map(|row| RunRow::read(&row)).fetch_all(&self.pool).await.map_err(self.fault())
    }

    /// Leaves a decision for the owner of the run with `key`, and returns the request's own key.
    pub async fn request(&self, key: i64, body: &str) -> Result<i64> {
        let insert =
            sqlx::query("INSERT INTO requests (run, body) VALUES (?, ?)").bind(key).bind(body);
        Ok(insert.execute(&self.pool).await.map_err(self.fault())?.last_insert_rowid())
    }

    /// The decisions that wait for the run with `key`, the oldest first, each with its own key.
    pub async fn requests(&self, key: i64) -> Result<Vec<(i64, String)>> {
        let query = sqlx::query_as("SELECT key, body FROM requests WHERE run = ? ORDER BY key");
        query.bind(key).fetch_all(&self.pool).await.map_err(self.fault())
    }

    /// Takes a request back, and returns whether it was still waiting.
    pub async fn withdraw(&self, request: i64) -> Result<bool> {
        let delete = sqlx::query("DELETE FROM requests WHERE key = ?").bind(request);
        Ok(delete.execute(&self.pool).await.map_err(self.fault())?.rows_affected() > 0)
    }
}
