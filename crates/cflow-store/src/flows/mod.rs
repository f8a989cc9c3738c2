//! One workspace's flows and runs.

mod batches;
mod documents;
mod ledger;
mod prune;
mod runs;
mod versions;
mod writer;

use std::path::{Path, PathBuf};

use cflow_audit::Key;
use cflow_core::{Digest, Error, Result};
use sqlx::{Sqlite, SqliteConnection, SqlitePool, Transaction};

pub use self::batches::BatchCount;
pub use self::documents::{Document, Shelf, changed_since_read};
pub use self::ledger::{Append, Lease, Ledger};
pub use self::runs::{NewRun, RunFilter, RunRow};
pub use self::versions::FlowRow;
use self::writer::Writer;
use crate::database::{self, Layout};

pub(crate) const LAYOUT: Layout = Layout {
    application_id: i32::from_be_bytes(*b"cflf") as i64,
    formats: &[include_str!("flows-v1.sql"), include_str!("flows-v2.sql")],
    if_foreign: "Node CFlow uses the same path. Move its file, or work in another folder.",
};

/// The store of one workspace.
#[derive(Debug)]
pub struct FlowStore {
    path: PathBuf,
    pool: SqlitePool,
    writer: Writer,
    key: Option<Key>,
    id: String,
}

/// A text that is stored once, under its digest.
#[derive(Clone, Debug)]
pub struct Blob {
    digest: Digest,
    text: String,
}

impl Blob {
    /// `text`, to be stored.
    pub fn new(text: String) -> Self {
        Self { digest: Digest::of(text.as_bytes()), text }
    }

    /// Its name in the store.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Storing it again also mends a stored copy that was damaged.
    async fn put(&self, connection: &mut SqliteConnection) -> sqlx::Result<()> {
        let put = "INSERT INTO blobs VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2 WHERE body != ?2";
        sqlx::query(put)
            .bind(self.digest.to_string())
            .bind(&self.text)
            .execute(connection)
            .await
            .map(drop)
    }
}

/// A stretch of a list that has the newest first.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// Only rows whose key is less than this.
    pub before: i64,
    /// At most so many.
    pub limit: u32,
}

impl Page {
    /// Every row.
    pub const ALL: Self = Self { before: i64::MAX, limit: u32::MAX };
}

/// Tells when any other connection has committed.
#[derive(Debug)]
pub struct Watcher {
    path: PathBuf,
    connection: SqliteConnection,
    version: i64,
}

impl Watcher {
    /// Whether there has been a commit since the last call.
    pub async fn has_changed(&mut self) -> Result<bool> {
        let version =
            sqlx::query_scalar("PRAGMA data_version").fetch_one(&mut self.connection).await;
        let version = version.map_err(|error| database::fault(&self.path, &error))?;
        Ok(std::mem::replace(&mut self.version, version) != version)
    }
}

impl FlowStore {
    /// Starts to watch for commits.
    pub async fn watch(&self) -> Result<Watcher> {
        let connection = self.pool.acquire().await.map_err(self.fault())?.detach();
        let mut watcher = Watcher { path: self.path.clone(), connection, version: 0 };
        watcher.has_changed().await.map(|_| watcher)
    }

    /// Opens the store at `path`. A new one takes `fresh_id` as its workspace's id. With a `key`,
    /// ledgers are chained by HMAC.
    pub async fn open(path: &Path, key: Option<Key>, fresh_id: &str) -> Result<Self> {
        let pool = database::open(path, &LAYOUT, ["workspace_id", fresh_id]).await?;
        let id = sqlx::query_scalar("SELECT value FROM settings WHERE name = 'workspace_id'");
        let id = id.fetch_one(&pool).await.map_err(|error| database::fault(path, &error))?;
        Ok(Self { path: path.to_owned(), pool, writer: Writer::default(), key, id })
    }

    /// The workspace's id. It stays the same when the folder moves.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Waits for the connections to end, which folds the write-ahead log into the file.
    pub async fn close(&self) {
        self.pool.close().await;
        self.writer.close().await;
    }

    /// The bytes stored under `digest`. `None` if they are missing, or are not what it says.
    pub async fn blob(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let read = sqlx::query_scalar("SELECT CAST(body AS BLOB) FROM blobs WHERE digest = ?");
        let bytes: Option<Vec<u8>> =
            read.bind(digest.to_string()).fetch_optional(&self.pool).await.map_err(self.fault())?;
        Ok(bytes.filter(|bytes| Digest::of(bytes) == digest))
    }

    async fn write(&self) -> Result<Transaction<'static, Sqlite>> {
        self.pool.begin_with("BEGIN IMMEDIATE").await.map_err(self.fault())
    }

    fn fault(&self) -> impl Fn(sqlx::Error) -> Error {
        |error| database::fault(&self.path, &error)
    }
}

/// Reads a column that holds a digest.
fn digest(row: &sqlx::sqlite::SqliteRow, column: &str) -> sqlx::Result<Digest> {
    let text: &str = sqlx::Row::try_get(row, column)?;
    text.parse().map_err(|reason: String| sqlx::Error::ColumnDecode {
        index: column.into(),
        source: reason.into(),
    })
}
