//! Opens a database file, and refuses one that is foreign, newer or damaged without touching it.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use cflow_core::{Code, Error, Result};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqlitePool};

/// "cflg" in ASCII.
const APPLICATION_ID: i64 = 0x6366_6C67;
const FORMAT_VERSION: i64 = 1;
const SCHEMA: &str = include_str!("gate-v1.sql");
const LOCK_WAIT: Duration = Duration::from_secs(60);

const SQLITE_ERROR: i32 = 1;
const SQLITE_CORRUPT: i32 = 11;
const SQLITE_NOTADB: i32 = 26;

/// Opens the store at `path`. A new one remembers `user_home`.
pub(crate) async fn open(path: &Path, user_home: &str) -> Result<SqlitePool> {
    if !path.try_exists().map_err(|error| unavailable(path, &error))? {
        create(path, user_home).await?;
    }
    let options = SqliteConnectOptions::new().filename(path).busy_timeout(LOCK_WAIT);
    check_identity(path, options.clone().read_only(true)).await?;
    let options = options.synchronous(SqliteSynchronous::Full);
    let pool = SqlitePoolOptions::new().max_connections(4).test_before_acquire(false);
    Ok(pool.acquire_timeout(LOCK_WAIT * 2).connect_lazy_with(options))
}

/// Builds the file under another name and links it into place, so that no process ever sees half
/// a store, and an empty file can only be a damaged one.
async fn create(path: &Path, user_home: &str) -> Result<()> {
    static DRAFTS: AtomicU32 = AtomicU32::new(0);
    let name = format!("{}-{}.new", std::process::id(), DRAFTS.fetch_add(1, Ordering::Relaxed));
    let draft = path.with_extension(name);
    let _ = std::fs::remove_file(&draft);
    let build = async {
        let options = SqliteConnectOptions::new().filename(&draft).create_if_missing(true);
        let mut connection = options.journal_mode(SqliteJournalMode::Wal).connect().await?;
        let setup = format!(
            "BEGIN; {SCHEMA} PRAGMA application_id = {APPLICATION_ID}; \
             PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
        );
        sqlx::query(sqlx::AssertSqlSafe(setup)).execute(&mut connection).await?;
        let remember = sqlx::query("INSERT INTO settings VALUES ('user_home', ?)").bind(user_home);
        remember.execute(&mut connection).await?;
        connection.close().await
    };
    let linked = build.await.map(|()| std::fs::hard_link(&draft, path));
    let _ = std::fs::remove_file(&draft);
    match linked.map_err(|error| fault(path, &error))? {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
            Err(unavailable(path, &error))
        }
        _ => Ok(()),
    }
}

async fn check_identity(path: &Path, options: SqliteConnectOptions) -> Result<()> {
    let read = async {
        let mut connection = options.connect().await?;
        let query = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_count";
        let identity: Result<(i64, i64, i64), _> =
            sqlx::query_as(query).fetch_one(&mut connection).await;
        connection.close().await?;
        identity
    };
    let refuse = |code, message: String, next| Err(Error::new(code, path.display(), message, next));
    match read.await.map_err(|error| fault(path, &error))? {
        (APPLICATION_ID, FORMAT_VERSION, _) => Ok(()),
        (APPLICATION_ID, version, _) if version > FORMAT_VERSION => refuse(
            Code::StoreNewer,
            format!("The store has format {version}, and this cflow reads up to {FORMAT_VERSION}."),
            "Upgrade cflow.",
        ),
        (APPLICATION_ID, ..) | (.., 0) => {
            Err(corrupt(path, "it is empty or has no format version"))
        }
        _ => refuse(
            Code::StoreForeign,
            "The file is another program's database.".into(),
            "Point `CFLOW_HOME` at another folder, or move the file.",
        ),
    }
}

pub(crate) fn fault(path: &Path, error: &sqlx::Error) -> Error {
    let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
    // Every statement is fixed, so a plain error means that a table is not as it was made.
    let is_damage =
        matches!(code.map(|code| code & 0xFF), Some(SQLITE_ERROR | SQLITE_CORRUPT | SQLITE_NOTADB))
            || matches!(error, sqlx::Error::ColumnDecode { .. } | sqlx::Error::RowNotFound);
    if is_damage { corrupt(path, error) } else { unavailable(path, error) }
}

pub(crate) fn corrupt(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::StoreCorrupt,
        path.display(),
        format!("The store is damaged: {cause}."),
        "Restore it from a backup, or move it aside to start a new chain. cflow has not changed it.",
    )
}

fn unavailable(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::new(
        Code::StoreUnavailable,
        path.display(),
        format!("The store cannot be used: {cause}."),
        "Check that `CFLOW_HOME` is a folder that you can write to, on a disk with room.",
    )
}
