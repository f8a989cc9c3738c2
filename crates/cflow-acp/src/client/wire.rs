//! An agent's pipes as a transport, with its noise left out and its size bounded while it is read.

use std::io;
use std::sync::Arc;

use agent_client_protocol::Lines;
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use tokio::process::{ChildStdin, ChildStdout};
use tokio_util::codec::{AnyDelimiterCodec, FramedRead, FramedWrite, LinesCodec};

use super::watch::Watch;

/// One message may hold a whole file that a tool has read.
const MIN_LINE_LIMIT: usize = 8 << 20;

pub(super) fn transport(
    stdin: ChildStdin,
    stdout: ChildStdout,
    watch: Arc<Watch>,
) -> Lines<
    impl Sink<String, Error = io::Error> + Send + 'static,
    impl Stream<Item = io::Result<String>> + Send + 'static,
> {
    let outgoing = SinkExt::<String>::sink_map_err(
        FramedWrite::new(stdin, LinesCodec::new()),
        io::Error::other,
    );
    let limit = watch.limit().saturating_add(watch.limit() / 4).max(MIN_LINE_LIMIT);
    let lines = FramedRead::new(
        stdout,
        AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), limit),
    );
    let incoming = lines.filter_map(move |line| {
        let watch = Arc::clone(&watch);
        async move {
            // The connection queues without bound, so it gets a turn to handle each message.
            tokio::task::yield_now().await;
            let Ok(line) = line else {
                watch.flood();
                return None;
            };
            let line = String::from_utf8_lossy(&line);
            let is_message = line.trim_start().starts_with('{') && line.contains("\"jsonrpc\"");
            watch.count(line.len() + 1, is_message);
            is_message.then(|| Ok(line.into_owned()))
        }
    });
    Lines::new(outgoing, incoming)
}
