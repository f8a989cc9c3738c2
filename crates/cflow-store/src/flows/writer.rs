//! The one connection that writes ledgers.
//!
//! Each message to SQLite's thread and back costs a fair part of a commit. A pool adds one to every
//! use, and connections that take turns empty each other's page caches. Runs of one process also
//! queue here, where they would sleep and try again at SQLite's own lock.

use sqlx::{Connection, SqliteConnection, SqlitePool};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

/// It connects at its first use, since many processes only read.
#[derive(Debug, Default)]
pub(super) struct Writer(Mutex<Option<SqliteConnection>>);

impl Writer {
    /// Waits for its turn at the connection.
    pub(super) async fn lock(
        &self,
        pool: &SqlitePool,
    ) -> sqlx::Result<MappedMutexGuard<'_, SqliteConnection>> {
        let mut slot = self.0.lock().await;
        if slot.is_none() {
            let mut connection = pool.acquire().await?.detach();
            sqlx::raw_sql(include_str!("append.sql")).execute(&mut connection).await?;
            *slot = Some(connection);
        }
        MutexGuard::try_map(slot, Option::as_mut).map_err(|_| sqlx::Error::PoolClosed)
    }

    /// Ends the connection. The pool must be closed first, or the next use would make another.
    pub(super) async fn close(&self) {
        if let Some(connection) = self.0.lock().await.take() {
            // Every append is durable already.
            let _ = connection.close().await;
        }
    }
}
