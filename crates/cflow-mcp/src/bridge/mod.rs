//! The Bridge: one daemon for each home, which serves the tools as lines of JSON-RPC over TCP.
//!
//! A connection carries one line and its answer. The line is `GET /health`, or a request whose
//! `params` hold `_token`, and may hold `_cwd`, since one Bridge serves every project.

mod daemon;
mod relay;

use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

pub(crate) use self::daemon::serve;
pub(crate) use self::relay::relay;

const HEALTH: &str = "GET /health";
const MAX_LINE_BYTES: u64 = 1 << 20;
const TOO_LARGE: &str = "413 Payload Too Large";
/// Carlos Flow's code for a failure of the Bridge itself.
const REFUSED: i32 = -1;
const PARSE_ERROR: i32 = -32700;
const METHOD_NOT_FOUND: i32 = -32601;

enum Line {
    Whole(Vec<u8>),
    /// Its rest has been read and dropped.
    TooLong,
}

/// `None` at the end of the input.
async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> std::io::Result<Option<Line>> {
    let (mut line, mut is_whole) = (Vec::new(), true);
    while (&mut *input).take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line).await? as u64
        > MAX_LINE_BYTES
        && !line.ends_with(b"\n")
    {
        is_whole = false;
        line.clear();
    }
    Ok(if is_whole { (!line.is_empty()).then_some(Line::Whole(line)) } else { Some(Line::TooLong) })
}

/// The request in `line`, or the answer that refuses it.
fn parse(line: &[u8]) -> Result<Value, Value> {
    let request = serde_json::from_slice(line).ok().filter(Value::is_object);
    request.ok_or_else(|| failure(&Value::Null, PARSE_ERROR, "The line is not one JSON object."))
}

fn failure(id: &Value, code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}
