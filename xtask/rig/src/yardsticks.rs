//! The least that durability and hashing cost, with the libraries that cflow itself uses.

use std::fs::File;
use std::io::Read;
use std::time::{Duration, Instant};

use anyhow::Result;
use sha2::{Digest, Sha256};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection};

/// Each commit is one insert of a short row, into a table with no index, on one connection.
pub(crate) async fn commits(file: &str, count: u32) -> Result<Duration> {
    let options = SqliteConnectOptions::new()
        .filename(file)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    let mut connection = options.connect().await?;
    sqlx::query("CREATE TABLE steps (output TEXT)").execute(&mut connection).await?;
    let start = Instant::now();
    for step in 0..count {
        let output = format!(r#"{{"i":{step},"ok":true}}"#);
        sqlx::query("INSERT INTO steps VALUES (?)").bind(output).execute(&mut connection).await?;
    }
    let time = start.elapsed();
    connection.close().await?;
    Ok(time)
}

pub(crate) fn hash(files: &[&str]) -> Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 128 << 10]);
    for name in files {
        let mut file = File::open(name)?;
        while let length @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..length]);
        }
    }
    Ok(hex::encode(hasher.finalize()))
}
