//! A run's ledger: a hash chain that only the holder of the newest fence can extend.

use cflow_audit::{Checkpoint, Mode, Record, seal};
use cflow_core::{Code, Error, Result, Timestamp};
use futures_util::TryStreamExt;
use serde::Serialize;
use serde_json::{Value, json};
use sqlx::{Connection, Row, SqliteConnection};

use super::{Blob, FlowStore, RunRow};
use crate::record::format_time;

/// The code of the error that `append.sql` raises when the lease is lost.
const SQLITE_CONSTRAINT_TRIGGER: &str = "1811";

/// The right to append to one run, until someone else takes a lease on it.
#[derive(Debug)]
pub struct Lease {
    pub(super) id: String,
    pub(super) key: i64,
    pub(super) fence: i64,
    pub(super) head: Checkpoint,
}

impl Lease {
    /// The run's key.
    pub fn key(&self) -> i64 {
        self.key
    }

    /// How many events the run has.
    pub fn length(&self) -> u64 {
        self.head.length
    }
}

/// What one commit adds to a run.
#[derive(Debug)]
pub struct Append<E> {
    /// When it happened.
    pub at: Timestamp,
    /// The events, each of which must serialize as an object.
    pub events: Vec<E>,
    /// The values that they name.
    pub blobs: Vec<Blob>,
    /// The run's status after them.
    pub status: &'static str,
    /// The run's result, for the index.
    pub result: Option<String>,
    /// The requests that they answer.
    pub answered: Vec<i64>,
}

/// A ledger that has been read to its end and found whole.
#[derive(Debug)]
pub struct Ledger {
    /// The run, as of the same moment.
    pub row: RunRow,
    /// False if the store has a key and the ledger was written without it.
    pub is_trusted: bool,
    head: Checkpoint,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a, E> {
    run_id: &'a str,
    #[serde(flatten)]
    event: &'a E,
    at: &'a str,
}

/// The key of event `seq` of the run with `key`.
fn event_key(key: i64, seq: u64) -> i64 {
    (key << 32) + seq.min(u32::MAX.into()).cast_signed()
}

impl FlowStore {
    /// Reads a run's events in order. Each is checked before `visit` sees it, and `visit` may say
    /// why it cannot be right.
    pub async fn read_ledger(
        &self,
        key: i64,
        mut visit: impl FnMut(&str) -> Result<(), &'static str>,
    ) -> Result<Ledger> {
        let mut transaction = self.pool.begin().await.map_err(self.fault())?;
        let index = sqlx::query("SELECT * FROM runs WHERE key = ?").bind(key);
        let index =
            index.try_map(|row| Ok((RunRow::read(&row)?, row.try_get::<String, _>("head")?)));
        let (row, last_hash) = index.fetch_one(&mut *transaction).await.map_err(self.fault())?;
        let lines = sqlx::query_scalar(
            "SELECT CAST(line AS BLOB) FROM events WHERE key BETWEEN ? AND ? ORDER BY key",
        );
        let mut lines =
            lines.bind(event_key(key, 0)).bind(event_key(key, u64::MAX)).fetch(&mut *transaction);
        let (mut head, mut is_trusted) = (Checkpoint::empty(), true);
        while let Some::<Vec<u8>>(line) = lines.try_next().await.map_err(self.fault())? {
            let seq = head.length + 1;
            let line = str::from_utf8(&line).unwrap_or_default();
            let record = self.check(&row.run.id, seq, line)?;
            if record.before() != head {
                return Err(broken(&row.run.id, seq, "it does not follow the event before it"));
            }
            visit(line).map_err(|reason| broken(&row.run.id, seq, reason))?;
            is_trusted &= record.header.mode == Mode::of(self.key.as_ref());
            head = record.after();
        }
        if (head.length, &head.head) != (row.length.into(), &last_hash) {
            return Err(broken(
                &row.run.id,
                head.length + 1,
                "the ledger does not end where it was left",
            ));
        }
        Ok(Ledger { row, is_trusted, head })
    }

    /// Up to `limit` events of `row`'s run after the one numbered `after`, each checked by itself.
    pub async fn events(&self, row: &RunRow, after: u64, limit: u32) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT line FROM events WHERE key > ? AND key <= ? ORDER BY key LIMIT ?",
        );
        let query =
            query.bind(event_key(row.key, after)).bind(event_key(row.key, u64::MAX)).bind(limit);
        let lines: Vec<String> = query.fetch_all(&self.pool).await.map_err(self.fault())?;
        for (line, seq) in lines.iter().zip(after.saturating_add(1)..) {
            self.check(&row.run.id, seq, line)?;
        }
        Ok(lines)
    }

    fn check<'a>(&self, id: &str, seq: u64, line: &'a str) -> Result<Record<'a>> {
        let record = Record::parse(line).ok_or_else(|| broken(id, seq, "it is not an event"))?;
        if !record.opens_with(self.key.as_ref()) {
            let message = "The run's ledger is keyed, and its key was not given.";
            return Err(Error::new(
                Code::AuditKeyRequired,
                id,
                message,
                "Set `CFLOW_AUDIT_KEY` as it was.",
            ));
        }
        record.check(self.key.as_ref()).map_err(|reason| broken(id, seq, reason))?;
        let start = format!(r#"{{"v":{},"seq":{seq},"runId":"{id}","#, record.header.v);
        if line.starts_with(&start) {
            Ok(record)
        } else {
            Err(broken(id, seq, "it was written elsewhere"))
        }
    }

    /// Takes the lease on a run, which ends every earlier one. It is refused if the run has gone on
    /// since `ledger` was read.
    pub async fn lease(&self, ledger: &Ledger) -> Result<Lease> {
        let Ledger { row: RunRow { key, run, length, .. }, head, .. } = ledger;
        if !ledger.is_trusted {
            let message =
                "The run was recorded without the audit key, so anyone could have written it.";
            return Err(Error::new(
                Code::LedgerBroken,
                &run.id,
                message,
                "Carry it on without the key, or start another.",
            ));
        }
        let query = sqlx::query_scalar(
            "UPDATE runs SET fence = fence + 1 WHERE key = ? AND length = ? RETURNING fence",
        );
        let mut writer = self.writer.lock(&self.pool).await.map_err(self.fault())?;
        let fences =
            query.bind(key).bind(length).fetch_all(&mut *writer).await.map_err(self.fault())?;
        let fence = fences.first().copied().ok_or_else(|| lost(&run.id))?;
        Ok(Lease { id: run.id.clone(), key: *key, fence, head: head.clone() })
    }

    /// Makes `append` durable, unless the lease has been lost.
    pub async fn append<E: Serialize>(&self, lease: &mut Lease, append: &Append<E>) -> Result<()> {
        let mut writer = self.writer.lock(&self.pool).await.map_err(self.fault())?;
        lease.head = if append.blobs.is_empty() {
            // It is one statement, and so a transaction by itself.
            self.append_in(&mut writer, lease, append).await?
        } else {
            let mut transaction =
                writer.begin_with("BEGIN IMMEDIATE").await.map_err(self.fault())?;
            let head = self.append_in(&mut transaction, lease, append).await?;
            transaction.commit().await.map_err(self.fault())?;
            head
        };
        Ok(())
    }

    /// `connection` must be the writer's.
    pub(super) async fn append_in<E: Serialize>(
        &self,
        connection: &mut SqliteConnection,
        lease: &Lease,
        append: &Append<E>,
    ) -> Result<Checkpoint> {
        let (at, mut head, mut lines) = (format_time(append.at), lease.head.clone(), Vec::new());
        for event in &append.events {
            let line = seal(&head, self.key.as_ref(), &Line { run_id: &lease.id, event, at: &at })
                .unwrap_or_default();
            head = Record::parse(&line)
                .ok_or_else(|| broken(&lease.id, head.length + 1, "it cannot be written"))?
                .after();
            lines.push(line);
        }
        let insert = sqlx::query("INSERT INTO appends VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(lease.key)
            .bind(lease.fence)
            .bind(event_key(lease.key, lease.head.length + 1))
            .bind(Value::from(lines).to_string())
            .bind(head.length.cast_signed())
            .bind(&head.head)
            .bind(append.at.0)
            .bind(append.status)
            .bind(&append.result)
            .bind(json!(append.answered).to_string());
        insert.execute(&mut *connection).await.map_err(|error| {
            let code = error.as_database_error().and_then(|error| error.code());
            match code.as_deref() {
                Some(SQLITE_CONSTRAINT_TRIGGER) => lost(&lease.id),
                _ => self.fault()(error),
            }
        })?;
        for blob in &append.blobs {
            blob.put(connection).await.map_err(self.fault())?;
        }
        Ok(head)
    }
}

fn broken(id: &str, seq: u64, reason: &str) -> Error {
    Error::new(
        Code::LedgerBroken,
        id,
        format!("Event {seq} of the run cannot be trusted: {reason}."),
        "Restore `.cflow` from a backup, or start another run. Nothing was run.",
    )
}

fn lost(id: &str) -> Error {
    let message = "Another process has taken the run over.";
    Error::new(Code::LeaseLost, id, message, "`cflow-cli runs show` says where it stands.")
}
