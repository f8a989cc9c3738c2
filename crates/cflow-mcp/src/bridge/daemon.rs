//! The Bridge's own process.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use cflow::hosts::BridgeFiles;
use cflow::tools::{self, Answer};
use cflow::{Code, Error, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::{HEALTH, Line, METHOD_NOT_FOUND, REFUSED, TOO_LARGE, failure, parse, read_line};
use crate::jobs::Jobs;
use crate::server::{self, DEFAULT_WAIT};
use crate::{broken, is_token, setting};

const DEFAULT_PORT: u16 = 19099;
const PORTS_TRIED: u16 = 20;
const DEFAULT_IDLE_SECONDS: u64 = 300;
/// A client that connects and says nothing must not keep the Bridge alive.
const SILENCE_ALLOWED: Duration = Duration::from_secs(10);

struct Bridge {
    token: String,
    health: Value,
    jobs: Jobs,
}

/// Serves until no connection has been open, and no job has run, for the idle time.
pub(crate) async fn serve() -> Result<()> {
    let idle =
        Duration::from_secs(setting("CFLOW_BRIDGE_IDLE")?.unwrap_or(DEFAULT_IDLE_SECONDS).max(1));
    let wait = setting("CARLOS_BRIDGE_TIMEOUT_MS")?.map_or(DEFAULT_WAIT, Duration::from_millis);
    let files = BridgeFiles::from_env()?;
    let home = files.home().display().to_string();
    let lease = files.lease()?.ok_or_else(|| {
        Error::new(
            Code::CannotListen,
            &home,
            "This home has a Bridge already.",
            "Use that one; `bridge.json` there has its port.",
        )
    })?;
    let listener = listen().await?;
    let port = listener.local_addr().map_err(broken)?.port();
    let root = std::env::current_exe().ok().and_then(|it| Some(it.parent()?.display().to_string()));
    let health = json!({ "status": "ok", "root": root, "flow_home": home, "pid": std::process::id(), "port": port });
    let bridge = Arc::new(Bridge { token: lease.publish(port)?, health, jobs: Jobs::new(wait) });

    let mut connections = JoinSet::new();
    loop {
        // A job that has just ended gets a whole idle time in which to be collected.
        let was_busy = bridge.jobs.are_busy();
        tokio::select! {
            Ok((stream, _)) = listener.accept() => drop(connections.spawn(bridge.clone().attend(stream))),
            Some(_) = connections.join_next() => {}
            () = sleep(idle) => if connections.is_empty() && !was_busy {
                return Ok(());
            }
        }
    }
}

/// Another home's Bridge, or another program, may have the first port.
async fn listen() -> Result<TcpListener> {
    let first: u16 = setting("BRIDGE_PORT")?.unwrap_or(DEFAULT_PORT);
    for port in first..=first.saturating_add(PORTS_TRIED - 1) {
        if let Ok(listener) = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
            return Ok(listener);
        }
    }
    let message = format!("None of the {PORTS_TRIED} ports from there on is free.");
    Err(Error::new(
        Code::CannotListen,
        format!("127.0.0.1:{first}"),
        message,
        "Choose another with `BRIDGE_PORT`.",
    ))
}

impl Bridge {
    async fn attend(self: Arc<Self>, stream: TcpStream) {
        let mut stream = BufReader::new(stream);
        let answer = match timeout(SILENCE_ALLOWED, read_line(&mut stream)).await {
            Ok(Ok(Some(Line::TooLong))) => json!({ "error": TOO_LARGE }),
            Ok(Ok(Some(Line::Whole(line)))) if line.trim_ascii() == HEALTH.as_bytes() => {
                self.health.clone()
            }
            Ok(Ok(Some(Line::Whole(line)))) => match parse(&line) {
                Ok(request) => self.answer(&request).await,
                Err(refusal) => refusal,
            },
            _ => return,
        };
        // A client that has gone has no use for an error either.
        let _ = timeout(SILENCE_ALLOWED, stream.write_all(format!("{answer}\n").as_bytes())).await;
    }

    async fn answer(&self, request: &Value) -> Value {
        let (id, params) = (&request["id"], &request["params"]);
        if !is_token(params["_token"].as_str().or(request["_token"].as_str()), &self.token) {
            let mut refusal = failure(id, REFUSED, "Unauthorized");
            let next = "Send the text of `bridge-token` in the gate's home as `params._token`.";
            refusal["error"]["data"] = json!({ "code": Code::TokenRequired, "next": next });
            return refusal;
        }
        let result = match request["method"].as_str().unwrap_or_default() {
            "initialize" => json!(server::info()),
            "ping" => json!({}),
            "tools/list" => json!(server::listing()),
            "tools/call" => {
                json!(self.call(params).await.map_or_else(server::still_running, server::answered))
            }
            _ => {
                return failure(
                    id,
                    METHOD_NOT_FOUND,
                    "The methods are initialize, ping, tools/list and tools/call.",
                );
            }
        };
        json!({ "jsonrpc": "2.0", "id": id, "result": result })
    }

    async fn call(&self, params: &Value) -> Option<Answer> {
        let arguments =
            Some(params["arguments"].clone()).filter(|it| !it.is_null()).unwrap_or(json!({}));
        match tools::find(params["name"].as_str().unwrap_or_default()) {
            Ok(spec) => self.jobs.call(spec, &arguments, params["_cwd"].as_str(), None).await,
            Err(unknown) => Some(Answer::refusal(&unknown)),
        }
    }
}
