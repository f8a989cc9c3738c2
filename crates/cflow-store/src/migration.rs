//! Brings a store of an older format up to date.

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, SqliteConnection};

/// Applies those of `formats` that the store lacks, in one transaction with its new version. So
/// whenever the process dies, the store is wholly in its old format or wholly in the new.
pub(crate) async fn upgrade(options: &SqliteConnectOptions, formats: &[&str]) -> sqlx::Result<()> {
    let mut connection = options.connect().await?;
    let upgraded = apply(&mut connection, formats).await;
    upgraded.and(connection.close().await)
}

pub(crate) async fn apply(connection: &mut SqliteConnection, formats: &[&str]) -> sqlx::Result<()> {
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
    // Another process may have been first.
    let version: u32 =
        sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *transaction).await?;
    for (number, script) in (1..).zip(formats).skip(version as usize) {
        let script = format!("{script}\nPRAGMA user_version = {number};");
        sqlx::query(AssertSqlSafe(script)).execute(&mut *transaction).await?;
    }
    transaction.commit().await
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::time::Duration;

    use super::*;
    use crate::database::{self, Layout};

    /// Names the store that the test of a kill, started again, is to upgrade for ever.
    const VICTIM: &str = "CFLOW_TEST_UPGRADE";
    const NEXT: &str =
        "ALTER TABLE settings ADD COLUMN note TEXT; UPDATE settings SET note = 'new';";
    /// It writes more than SQLite's cache holds, so its pages reach the log, and it never ends.
    const ENDLESS: &str = "DELETE FROM settings; CREATE TABLE filler AS
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
        SELECT zeroblob(4000) FROM n WHERE i < 2000;";

    /// Each store with its frozen fixture of format 1, and the table of its chain.
    const STORES: [(&Layout, &str, &str); 2] = [
        (&crate::gate::LAYOUT, "format-1/gate.sqlite", "records"),
        (&crate::flows::LAYOUT, "crashed-1/cflow.sqlite", "events"),
    ];

    fn thaw(fixture: &str) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.sqlite");
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures");
        std::fs::copy(fixtures.join(fixture), &path).unwrap();
        (folder, path)
    }

    /// Opens the store as a cflow with the formats `later` would.
    async fn open(path: &Path, layout: &Layout, later: &[&'static str]) -> cflow_core::Result<()> {
        let formats = [layout.formats, later].concat().leak();
        database::open(path, &Layout { formats, ..*layout }, ["", ""]).await?.close().await;
        Ok(())
    }

    /// The store's version, and then its schema, its settings and its chain.
    async fn content(path: &Path, chain: &str) -> (usize, [String; 3]) {
        let mut connection = SqliteConnectOptions::new().filename(path).connect().await.unwrap();
        let query = format!(
            "SELECT *, (SELECT group_concat(sql) FROM sqlite_schema), \
             (SELECT group_concat(value) FROM settings), (SELECT coalesce(group_concat(line), '') FROM {chain}) \
             FROM pragma_user_version"
        );
        let row = sqlx::query_as(AssertSqlSafe(query)).fetch_one(&mut connection).await;
        let (version, schema, settings, lines): (u32, _, _, _) = row.unwrap();
        (version as usize, [schema, settings, lines])
    }

    #[tokio::test]
    async fn a_frozen_store_is_upgraded_once_to_what_a_new_one_is_and_keeps_its_chain() {
        for (layout, fixture, chain) in STORES {
            let (folder, path) = thaw(fixture);
            let (_, [_, settings, lines]) = content(&path, chain).await;
            let (first, second) =
                tokio::join!(open(&path, layout, &[NEXT]), open(&path, layout, &[NEXT]));
            first.and(second).unwrap();

            let new = folder.path().join("new.sqlite");
            open(&new, layout, &[NEXT]).await.unwrap();
            let (version, [schema, ..]) = content(&new, chain).await;
            assert_eq!(version, layout.formats.len() + 1);
            assert_eq!(content(&path, chain).await, (version, [schema, settings, lines]));
            let refusal = open(&path, layout, &[]).await.unwrap_err();
            assert_eq!(refusal.code(), cflow_core::Code::StoreNewer);
        }
    }

    #[tokio::test]
    async fn an_upgrade_that_fails_changes_nothing() {
        for (layout, fixture, chain) in STORES {
            let (_folder, path) = thaw(fixture);
            let before = content(&path, chain).await;
            assert!(open(&path, layout, &[NEXT, "DROP TABLE missing;"]).await.is_err());
            assert_eq!(content(&path, chain).await, before);
        }
    }

    #[tokio::test]
    async fn an_upgrade_that_is_killed_changes_nothing_and_can_be_made_again() {
        if let Ok(victim) = std::env::var(VICTIM) {
            let (store, path) = victim.split_once(' ').unwrap();
            let (layout, ..) = STORES[store.parse::<usize>().unwrap()];
            return open(path.as_ref(), layout, &[NEXT, ENDLESS]).await.unwrap();
        }
        for (store, (layout, fixture, chain)) in STORES.into_iter().enumerate() {
            let (folder, path) = thaw(fixture);
            let before = content(&path, chain).await;
            let mut victim = Command::new(std::env::current_exe().unwrap());
            victim
                .arg("an_upgrade_that_is_killed")
                .env(VICTIM, format!("{store} {}", path.display()));
            let mut victim = victim.stdout(std::process::Stdio::null()).spawn().unwrap();
            let log = folder.path().join("store.sqlite-wal");
            while !log.metadata().is_ok_and(|log| log.len() > 1 << 20) {
                assert!(victim.try_wait().unwrap().is_none(), "the upgrade ended by itself");
                std::thread::sleep(Duration::from_millis(5));
            }
            victim.kill().unwrap();
            victim.wait().unwrap();

            assert_eq!(content(&path, chain).await, before);
            open(&path, layout, &[NEXT]).await.unwrap();
            let (version, [_, _, lines]) = content(&path, chain).await;
            assert_eq!((version, &lines), (layout.formats.len() + 1, &before.1[2]));
        }
    }
}
