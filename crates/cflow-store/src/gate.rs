//! Reading streams of records, and appending to the chain.

use std::path::{Path, PathBuf};

use cflow_audit::{Checkpoint, Key, Mode, Record, Redactor, seal};
use cflow_core::{Code, Digest, Error, Result, Timestamp};
use serde::Deserialize;
use serde_json::Value;
use sqlx::query::QueryAs;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Sqlite, SqlitePool};

use crate::database::{self, Layout, corrupt};
use crate::record::{Body, NewRecord, Provenance, Screen, Stored, format_time, parse_time};

pub(crate) const LAYOUT: Layout = Layout {
    application_id: i32::from_be_bytes(*b"cflg") as i64,
    formats: &[include_str!("gate-v1.sql"), include_str!("gate-v2.sql")],
    if_foreign: "Point `CFLOW_HOME` at another folder, or move the file.",
};
const MISPLACED: &str = "it is not where it was written";

/// The audit chain of one home.
#[derive(Debug)]
pub struct GateStore {
    pub(crate) path: PathBuf,
    pub(crate) pool: SqlitePool,
    pub(crate) key: Option<Key>,
    pub(crate) screen: Screen,
}

impl GateStore {
    /// Opens the store at `path`, making it if there is none. Paths under `user_home` are stored
    /// without it.
    pub async fn open(path: &Path, key: Option<Key>, user_home: &str) -> Result<Self> {
        let pool = database::open(path, &LAYOUT, ["user_home", user_home]).await?;
        let home = sqlx::query_scalar("SELECT value FROM settings WHERE name = 'user_home'");
        let user_home =
            home.fetch_one(&pool).await.map_err(|error| database::fault(path, &error))?;
        let screen = Screen { redactor: Redactor::new(key.as_ref()), user_home };
        Ok(Self { path: path.to_owned(), pool, key, screen })
    }

    /// Waits for the connections to end, which folds the write-ahead log into the file.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// Starts a consistent read.
    pub async fn read(&self) -> Result<Transaction<'_>> {
        Ok(Transaction { store: self, inner: self.pool.begin().await.map_err(self.fault())? })
    }

    /// Starts a write. Other writers, in any process, wait until it ends.
    pub async fn write(&self) -> Result<Transaction<'_>> {
        // A deferred transaction that reads first would fail at once after another's write.
        let inner = self.pool.begin_with("BEGIN IMMEDIATE").await.map_err(self.fault())?;
        Ok(Transaction { store: self, inner })
    }

    pub(crate) fn fault(&self) -> impl Fn(sqlx::Error) -> Error {
        |error| database::fault(&self.path, &error)
    }

    /// Takes `line` apart if it is intact.
    pub(crate) fn intact<'a>(&self, seq: i64, line: &'a str) -> Result<Record<'a>> {
        let record = Record::parse(line).ok_or_else(|| broken(seq, "it is not a record"))?;
        if !record.opens_with(self.key.as_ref()) {
            return Err(Error::new(
                Code::AuditKeyRequired,
                self.path.display(),
                format!(
                    "The chain is keyed with the key {}, which was not given.",
                    record.header.key_id.unwrap_or("?")
                ),
                "Set `CFLOW_AUDIT_KEY`, or put the key in `audit.key` in `CFLOW_HOME`.",
            ));
        }
        record.check(self.key.as_ref()).map_err(|reason| broken(seq, reason))?;
        if record.header.seq.cast_signed() == seq {
            Ok(record)
        } else {
            Err(broken(seq, MISPLACED))
        }
    }

    fn stored(&self, seq: i64, stream: &str, line: &str) -> Result<Stored> {
        let header = self.intact(seq, line)?.header;
        let read = || {
            let fields: Value = serde_json::from_str(line).ok()?;
            let Provenance { by, payload } = Provenance::deserialize(&fields).ok()?;
            let trusted = header.mode == Mode::of(self.key.as_ref());
            let (at, fields) = (parse_time(header.ts)?, self.screen.reveal(fields));
            Some(Stored { seq: header.seq, at, by, trusted, payload, fields })
        };
        read().filter(|_| header.stream == stream).ok_or_else(|| broken(seq, MISPLACED))
    }
}

pub(crate) fn broken(seq: impl std::fmt::Display, reason: &str) -> Error {
    Error::new(
        Code::ChainBroken,
        format!("audit record {seq}"),
        format!("The audit chain does not hold here: {reason}."),
        "Run `cflow-cli audit verify`. Keep the store as evidence, and move it aside to start anew.",
    )
}

/// A read or a write in progress. A write that is dropped leaves nothing behind.
pub struct Transaction<'a> {
    pub(crate) store: &'a GateStore,
    pub(crate) inner: sqlx::Transaction<'static, Sqlite>,
}

impl Transaction<'_> {
    /// The records of `kind` in `stream`, in order.
    pub async fn all(&mut self, stream: &str, kind: &str) -> Result<Vec<Stored>> {
        let query = "SELECT seq, line FROM records WHERE stream = ? AND kind = ? ORDER BY seq";
        self.records(stream, sqlx::query_as(query).bind(stream).bind(kind)).await
    }

    /// The records of `stream` after the one numbered `seq`, in order.
    pub async fn after(&mut self, stream: &str, seq: u64) -> Result<Vec<Stored>> {
        let query = "SELECT seq, line FROM records WHERE stream = ? AND seq > ? ORDER BY seq";
        self.records(stream, sqlx::query_as(query).bind(stream).bind(seq.cast_signed())).await
    }

    /// How many records `stream` has after its last of `kind`, or in all if it has none.
    pub async fn count_since(&mut self, stream: &str, kind: &str) -> Result<u64> {
        let query = "SELECT count(*) FROM records WHERE stream = ?1 AND seq > \
            coalesce((SELECT max(seq) FROM records WHERE stream = ?1 AND kind = ?2), 0)";
        let count = sqlx::query_scalar(query).bind(stream).bind(kind).fetch_one(&mut *self.inner);
        count.await.map_err(self.store.fault())
    }

    /// The kinds of record in `stream`. It steps from one to the next in the index, so a long
    /// stream costs no more than a short one.
    pub async fn kinds(&mut self, stream: &str) -> Result<Vec<String>> {
        let query = "WITH RECURSIVE kinds(name) AS (
                SELECT min(kind) FROM records WHERE stream = ?1
                UNION ALL
                SELECT (SELECT min(kind) FROM records WHERE stream = ?1 AND kind > name)
                FROM kinds WHERE name IS NOT NULL
            ) SELECT name FROM kinds WHERE name IS NOT NULL";
        let kinds = sqlx::query_scalar(query).bind(stream).fetch_all(&mut *self.inner);
        kinds.await.map_err(self.store.fault())
    }

    async fn records(
        &mut self,
        stream: &str,
        query: QueryAs<'_, Sqlite, (i64, String), SqliteArguments>,
    ) -> Result<Vec<Stored>> {
        let rows = query.fetch_all(&mut *self.inner).await.map_err(self.store.fault())?;
        rows.iter().map(|(seq, line)| self.store.stored(*seq, stream, line)).collect()
    }

    /// The last record of `kind` in `stream`.
    pub async fn latest(&mut self, stream: &str, kind: &str) -> Result<Option<Stored>> {
        Ok(self.newest(stream, kind, 1).await?.pop())
    }

    /// Up to `limit` records of `kind` in `stream`, the newest first.
    pub async fn newest(&mut self, stream: &str, kind: &str, limit: u32) -> Result<Vec<Stored>> {
        let query =
            "SELECT seq, line FROM records WHERE stream = ? AND kind = ? ORDER BY seq DESC LIMIT ?";
        self.records(stream, sqlx::query_as(query).bind(stream).bind(kind).bind(limit)).await
    }

    /// The payload of `record`; `None` if it has none, or it was pruned.
    pub async fn payload(&mut self, record: &Stored) -> Result<Option<Value>> {
        let Some(digest) = record.payload else { return Ok(None) };
        let query = sqlx::query_scalar("SELECT body FROM payloads WHERE digest = ?")
            .bind(digest.to_string());
        let body: Option<String> =
            query.fetch_optional(&mut *self.inner).await.map_err(self.store.fault())?;
        let Some(body) = body else { return Ok(None) };
        let value =
            serde_json::from_str(&body).ok().filter(|_| Digest::of(body.as_bytes()) == digest);
        let value = value.ok_or_else(|| broken(record.seq, "its payload was changed"))?;
        Ok(Some(self.store.screen.reveal(value)))
    }

    /// Where the chain stands.
    pub async fn head(&mut self) -> Result<Checkpoint> {
        let last = sqlx::query_as("SELECT seq, line FROM records ORDER BY seq DESC LIMIT 1");
        let last: Option<(i64, String)> =
            last.fetch_optional(&mut *self.inner).await.map_err(self.store.fault())?;
        last.map_or(Ok(Checkpoint::empty()), |(seq, line)| {
            Ok(self.store.intact(seq, &line)?.after())
        })
    }

    /// Appends `record`, and returns it as it will be read back.
    pub async fn append(&mut self, at: Timestamp, record: NewRecord<'_>) -> Result<Stored> {
        let store = self.store;
        let head = self.head().await?;
        let payload = record.payload.map(|payload| store.screen.hide(payload).to_string());
        let payload = payload.map(|body| (Digest::of(body.as_bytes()), body));
        let kind = record.event["kind"].as_str().unwrap_or_default().to_owned();
        let body = Body {
            ts: format_time(at),
            r#type: record.r#type,
            session: store.screen.hide(record.session.into()),
            event: store.screen.hide(record.event),
            payload: payload.as_ref().map(|(digest, _)| *digest),
            by: record.by,
            stream: record.stream,
        };
        let line =
            seal(&head, store.key.as_ref(), &body).map_err(|error| corrupt(&store.path, error))?;
        let seq = (head.length + 1).cast_signed();
        if let Some((digest, body)) = payload {
            let insert = sqlx::query("INSERT OR REPLACE INTO payloads VALUES (?, ?, ?)");
            let insert = insert.bind(digest.to_string()).bind(at.0).bind(body);
            insert.execute(&mut *self.inner).await.map_err(store.fault())?;
        }
        let insert = sqlx::query("INSERT INTO records VALUES (?, ?, ?, ?, ?)");
        let insert = insert.bind(seq).bind(at.0).bind(record.stream).bind(kind).bind(&line);
        insert.execute(&mut *self.inner).await.map_err(store.fault())?;
        store.stored(seq, record.stream, &line)
    }

    /// Makes what was appended durable.
    pub async fn commit(self) -> Result<()> {
        self.inner.commit().await.map_err(self.store.fault())
    }
}
