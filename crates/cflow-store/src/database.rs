//! Opens a database file. An older one is upgraded, and one that is foreign, newer or damaged is
//! refused without being touched.

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use cflow_core::{Code, Error, Result};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqlitePool};

use crate::migration;

const LOCK_WAIT: Duration = Duration::from_secs(60);
/// SQLite's default, which every store has.
const PAGE_BYTES: u64 = 4096;

const SQLITE_ERROR: i32 = 1;
const SQLITE_CORRUPT: i32 = 11;
const SQLITE_NOTADB: i32 = 26;
const SQLITE_IOERR_SHORT_READ: i32 = 522;

/// What a kind of store is made of.
pub(crate) struct Layout {
    pub(crate) application_id: i64,
    /// For each format from 1 on, the SQL that makes it out of the one before. A released script is
    /// never edited, and a new store is made by running them all.
    pub(crate) formats: &'static [&'static str],
    /// The next step when the file is another program's.
    pub(crate) if_foreign: &'static str,
}

/// Opens the store at `path`. A new one remembers `setting`, a name and a value.
pub(crate) async fn open(path: &Path, layout: &Layout, setting: [&str; 2]) -> Result<SqlitePool> {
    if !path.try_exists().map_err(|error| unavailable(path, &error))? {
        create(path, layout, setting).await?;
    }
    let options = SqliteConnectOptions::new().filename(path).busy_timeout(LOCK_WAIT);
    let version = check_identity(path, layout, options.clone().read_only(true)).await?;
    // On macOS, a plain sync leaves the data in the drive's cache.
    let options = options.synchronous(SqliteSynchronous::Full).pragma("fullfsync", "on");
    if version < layout.formats.len() {
        migration::upgrade(&options, layout.formats).await.map_err(|error| fault(path, &error))?;
    }
    let pool = SqlitePoolOptions::new().max_connections(4).test_before_acquire(false);
    Ok(pool.acquire_timeout(LOCK_WAIT * 2).connect_lazy_with(options))
}

/// Builds the file under another name and links it into place, so that no process ever sees half
/// a store, and an empty file can only be a damaged one.
async fn create(path: &Path, layout: &Layout, [name, value]: [&str; 2]) -> Result<()> {
    static DRAFTS: AtomicU32 = AtomicU32::new(0);
    let Layout { application_id, formats, .. } = layout;
    let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
    let draft = path.with_extension(format!("sqlite-{}-{number}.new", std::process::id()));
    let _ = std::fs::remove_file(&draft);
    let build = async {
        let options = SqliteConnectOptions::new().filename(&draft).create_if_missing(true);
        let mut connection = options.journal_mode(SqliteJournalMode::Memory).connect().await?;
        let identify = format!("PRAGMA application_id = {application_id}");
        sqlx::query(sqlx::AssertSqlSafe(identify)).execute(&mut connection).await?;
        migration::apply(&mut connection, formats).await?;
        let remember = sqlx::query("INSERT INTO settings (name, value) VALUES (?, ?)");
        let remember = remember.bind(name).bind(value);
        remember.execute(&mut connection).await?;
        // This comes last: closing folds a log into the file, and says nothing if the disk is full.
        sqlx::query("PRAGMA journal_mode = WAL").execute(&mut connection).await?;
        connection.close().await
    };
    let built = build.await.map_err(|error| fault(path, &error));
    let linked = built.map(|()| std::fs::hard_link(&draft, path));
    let _ = std::fs::remove_file(&draft);
    match linked? {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(unavailable(path, &error)),
        _ => Ok(()),
    }
}

/// The version of the store, if it is one that this cflow can use.
async fn check_identity(
    path: &Path,
    layout: &Layout,
    options: SqliteConnectOptions,
) -> Result<usize> {
    let read = async {
        let mut connection = options.connect().await?;
        let query = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_count";
        let identity: Result<(i64, i64, i64), _> =
            sqlx::query_as(query).fetch_one(&mut connection).await;
        connection.close().await?;
        identity
    };
    let refuse = |code, message: String, next| Err(Error::new(code, path.display(), message, next));
    let (id, version, pages) = read.await.map_err(|error| fault(path, &error))?;
    let (version, newest) = (usize::try_from(version).unwrap_or(0), layout.formats.len());
    if id != layout.application_id && pages > 0 {
        refuse(
            Code::StoreForeign,
            "The file is another program's database.".into(),
            layout.if_foreign,
        )
    } else if version > newest {
        let message =
            format!("The store has format {version}, and this cflow reads up to {newest}.");
        refuse(Code::StoreNewer, message, "Upgrade cflow.")
    } else if version < 1 {
        Err(corrupt(path, "it is empty or has no format version"))
    } else if ends_inside_a_page(path) {
        Err(corrupt(path, "its end is cut off"))
    } else {
        Ok(version)
    }
}

/// SQLite notices missing pages, but may read the missing part of one as zeros. A write-ahead log
/// can hold the whole page, after a checkpoint that failed.
fn ends_inside_a_page(path: &Path) -> bool {
    let size = |path: &Path| path.metadata().map_or(0, |it| it.len());
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    !size(path).is_multiple_of(PAGE_BYTES) && size(log.as_ref()) == 0
}

pub(crate) fn fault(path: &Path, error: &sqlx::Error) -> Error {
    let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
    // Every statement is fixed, so a plain error means that a table is not as it was made.
    let is_damage =
        matches!(code.map(|code| code & 0xFF), Some(SQLITE_ERROR | SQLITE_CORRUPT | SQLITE_NOTADB))
            || code == Some(SQLITE_IOERR_SHORT_READ)
            || matches!(error, sqlx::Error::ColumnDecode { .. } | sqlx::Error::RowNotFound);
    if is_damage { corrupt(path, error) } else { unavailable(path, error) }
}

pub(crate) fn corrupt(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::StoreCorrupt,
        path.display(),
        format!("The store is damaged: {cause}."),
        "Restore it from a backup, or move it aside to start afresh. cflow has not changed it.",
    )
}

fn unavailable(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    let obstacle = try_writing_beside(path).err();
    let next = match obstacle.as_ref().map(io::Error::kind) {
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            "Free some disk space, then try again."
        }
        Some(ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied) => {
            "Make its folder writable; even reading a store needs that. `CFLOW_HOME` moves the gate's."
        }
        _ => {
            "Check that you can write to its folder, and that the disk has room. `CFLOW_HOME` moves the gate's."
        }
    };
    let cause = obstacle.map_or_else(|| cause.to_string(), |obstacle| obstacle.to_string());
    let message = format!("The store cannot be used: {cause}.");
    Error::new(Code::StoreUnavailable, path.display(), message, next)
}

/// SQLite says only "unable to open" or "disk I/O error", so the system is asked for the reason.
/// The store's own files are left alone, since closing one would drop this process's locks on it.
fn try_writing_beside(path: &Path) -> io::Result<()> {
    /// As much as opening a store and a small commit take.
    const ROOM: u64 = 64 << 10;
    let mut probe = tempfile::tempfile_in(path.parent().unwrap_or(path))?;
    io::copy(&mut io::repeat(0).take(ROOM), &mut probe).map(drop)
}
