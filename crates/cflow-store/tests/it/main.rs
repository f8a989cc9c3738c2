//! Tests of what the stores promise to the processes that share them.

use std::time::Duration;

use cflow_store::GateStore;
use sqlx::ConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;

/// A decision is checked and recorded in one write, so the lock must come before the check.
#[tokio::test]
async fn a_write_shuts_out_other_writers_before_it_has_read_anything() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("gate.sqlite");
    let store = GateStore::open(&path, None, "").await.unwrap();
    let impatient = SqliteConnectOptions::new().filename(&path).busy_timeout(Duration::ZERO);
    let mut rival = impatient.connect().await.unwrap();

    let write = store.write().await.unwrap();
    let refusal = sqlx::query("BEGIN IMMEDIATE").execute(&mut rival).await.unwrap_err();
    assert!(refusal.to_string().contains("database is locked"), "{refusal}");
    write.commit().await.unwrap();
    sqlx::query("BEGIN IMMEDIATE").execute(&mut rival).await.unwrap();
}
