//! The Bridge's client: it finds or starts its own home's Bridge for each line of standard input.

use std::io::Write;
use std::net::Ipv4Addr;
use std::process::{Child, Command};
use std::time::Duration;

use cflow::hosts::BridgeFiles;
use cflow::{Code, Error, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::{HEALTH, Line, REFUSED, TOO_LARGE, failure, parse, read_line};
use crate::{broken, setting};

const DEFAULT_PATIENCE: Duration = Duration::from_secs(180);
const START_ALLOWED: Duration = Duration::from_secs(20);
/// A start can lose the lock to a client that was only looking at it.
const STARTS_TRIED: usize = 5;

pub(crate) async fn relay(bridge_arguments: &[&str]) -> Result<()> {
    let patience =
        setting("CARLOS_MCP_TIMEOUT_MS")?.map_or(DEFAULT_PATIENCE, Duration::from_millis);
    let files = BridgeFiles::from_env()?;
    let (mut input, mut calls) = (BufReader::new(tokio::io::stdin()), JoinSet::new());
    while let Some(line) = read_line(&mut input).await.map_err(broken)? {
        while calls.try_join_next().is_some() {}
        let request = match line {
            Line::Whole(line) if line.trim_ascii().is_empty() => continue,
            Line::Whole(line) => parse(&line),
            Line::TooLong => Err(failure(&Value::Null, REFUSED, TOO_LARGE)),
        };
        match request {
            // A notification wants no answer, and the Bridge has no use for any.
            Ok(request) if request.get("id").is_none() => {}
            Ok(request) => match reach(&files, bridge_arguments).await {
                Ok((port, token)) => _ = calls.spawn(forward(request, port, token, patience)),
                Err(error) => print(&failure(&request["id"], REFUSED, &error.to_string())),
            },
            Err(refusal) => print(&refusal),
        }
    }
    calls.join_all().await;
    Ok(())
}

async fn forward(mut request: Value, port: u16, token: String, patience: Duration) {
    let mut params = request["params"].as_object().cloned().unwrap_or_default();
    params.insert("_token".into(), token.into());
    params
        .entry("_cwd")
        .or_insert(json!(std::env::current_dir().ok().as_ref().and_then(|it| it.to_str())));
    request["params"] = params.into();
    let refuse = |message: &str| failure(&request["id"], REFUSED, message);
    print(&match timeout(patience, exchange(port, &request.to_string())).await {
        Ok(Ok(answer)) => answer["error"].as_str().map(refuse).unwrap_or(answer),
        Ok(Err(error)) => refuse(&format!("The Bridge did not answer: {error}. Call again.")),
        Err(_) => refuse("Timeout"),
    });
}

/// The port and the token of this home's Bridge.
async fn reach(files: &BridgeFiles, bridge_arguments: &[&str]) -> Result<(u16, String)> {
    let unavailable = || {
        let next = "Run `cflow-cli mcp --bridge` to see why.";
        Error::new(
            Code::BridgeUnavailable,
            files.home().display(),
            "The Bridge did not start.",
            next,
        )
    };
    let reach = async {
        let mut started: Vec<Child> = Vec::new();
        loop {
            if let Some((address, token)) = files.find()?
                && let Ok(health) = exchange(address.port, HEALTH).await
                && health["pid"] == address.pid
                && health["flow_home"] == *files.home().to_string_lossy()
            {
                started
                    .into_iter()
                    .for_each(|mut child| _ = std::thread::spawn(move || child.wait()));
                return Ok((address.port, token));
            }
            if started.last_mut().is_none_or(|child| !matches!(child.try_wait(), Ok(None))) {
                if started.len() == STARTS_TRIED {
                    return Err(unavailable());
                }
                let mut bridge = Command::new(std::env::current_exe().map_err(broken)?);
                bridge.args(bridge_arguments);
                started.push(files.start(bridge)?);
            }
            sleep(Duration::from_millis(25 * started.len().pow(2) as u64)).await;
        }
    };
    timeout(START_ALLOWED, reach).await.map_err(|_| unavailable())?
}

async fn exchange(port: u16, line: &str) -> std::io::Result<Value> {
    let mut stream = BufReader::new(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?);
    stream.write_all(format!("{line}\n").as_bytes()).await?;
    let mut answer = String::new();
    stream.read_line(&mut answer).await?;
    Ok(serde_json::from_str(&answer)?)
}

fn print(answer: &Value) {
    // A host that no longer reads has closed standard input too.
    let _ = writeln!(std::io::stdout().lock(), "{answer}");
}
