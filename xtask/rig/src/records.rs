//! Makes a long audit chain out of a short one, in far less time than the gate would take.

use anyhow::{Context, Result};
use cflow_audit::{Record, seal};
use cflow_core::{Digest, Timestamp};
use cflow_store::format_time;
use serde_json::{Map, Value};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, QueryBuilder};

const ROWS_PER_INSERT: u64 = 1000;
/// The fields that `seal` adds.
const SEAL: [&str; 6] = ["v", "seq", "mode", "keyId", "prevHash", "hash"];

/// Appends the records of the plain chain in `file` again and again, each time as a new session in
/// the same work tree, until there are `count`.
pub(crate) async fn repeat(file: &str, count: u64) -> Result<()> {
    let options = SqliteConnectOptions::new().filename(file).pragma("cache_size", "-500000");
    let mut connection = options.connect().await?;
    let mut transaction = connection.begin().await?;
    let stored: Vec<(i64, String)> = sqlx::query_as("SELECT at, line FROM records ORDER BY seq")
        .fetch_all(&mut *transaction)
        .await?;
    let (mut at, last) = stored.last().cloned().context("the chain is empty")?;
    let mut head = Record::parse(&last).context("the chain is damaged")?.after();
    let mut bodies = stored.iter().map(|(_, line)| body_of(line)).collect::<Result<Vec<_>>>()?;

    while head.length < count {
        let mut rows = Vec::new();
        for index in head.length..count.min(head.length + ROWS_PER_INSERT) {
            let (session, place) = (index / stored.len() as u64, index as usize % stored.len());
            let body = &mut bodies[place];
            at += 1;
            body["ts"] = format_time(Timestamp(at)).into();
            if body["stream"].as_str().is_some_and(|it| it.starts_with("session:")) {
                body["stream"] = format!("session:{}", Digest::of_json(&session).name()).into();
            }
            let line = seal(&head, None, body)?;
            head = Record::parse(&line).context("a record cannot be written")?.after();
            let [stream, kind] = ["stream", "kind"].map(|it| body[it].as_str().map(str::to_owned));
            rows.push((head.length.cast_signed(), at, stream, kind, line));
        }
        let mut insert = QueryBuilder::new("INSERT INTO records ");
        insert.push_values(rows, |mut row, (seq, at, stream, kind, line)| {
            row.push_bind(seq).push_bind(at).push_bind(stream).push_bind(kind).push_bind(line);
        });
        insert.build().execute(&mut *transaction).await?;
    }
    transaction.commit().await?;
    Ok(connection.close().await?)
}

fn body_of(line: &str) -> Result<Value> {
    let mut fields: Map<String, Value> = serde_json::from_str(line)?;
    fields.retain(|name, _| !SEAL.contains(&name.as_str()));
    Ok(fields.into())
}
