//! The cflow gate as an MCP server, for hosts of both protocol eras.
//!
//! **Invariant:** over stdio, standard output carries only the protocol. Over a socket, only
//! loopback is listened on, and no tool answers without the token. This crate adds no rule of its
//! own: it lists the tools of [`cflow::tools`], and adds what a host needs around them.
//!
//! This library is internal to cflow's binaries, and its API may change in any release. The
//! crate to embed is `cflow`.

mod bridge;
mod elicit;
mod http;
mod jobs;
mod server;

use std::process::ExitCode;
use std::str::FromStr;

use cflow::{Code, Digest, Error, Result, Severity};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

/// How the tools are served. The default is standard input and output.
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Transport {
    /// Serve streamable HTTP on 127.0.0.1, to clients that have the token
    #[arg(long)]
    pub http: bool,
    /// With --http, the port; 0 for any free one [default: 19098]
    #[arg(long, value_name = "N", requires = "http")]
    pub port: Option<u16>,
    /// Run the Bridge, which Cindy uses, until it is idle
    #[arg(long, conflicts_with = "http")]
    pub bridge: bool,
}

/// Serves as `transport` says.
pub fn serve(transport: &Transport) -> ExitCode {
    run(async {
        match transport {
            Transport { http: true, port, .. } => http::serve(*port).await,
            Transport { bridge: true, .. } => bridge::serve().await,
            _ => stdio().await,
        }
    })
}

/// Passes JSON-RPC lines from standard input to this home's Bridge, and prints its answers. If
/// there is none, it starts this program with `bridge_arguments`, which must make it one.
pub fn relay(bridge_arguments: &[&str]) -> ExitCode {
    run(bridge::relay(bridge_arguments))
}

fn run(work: impl Future<Output = Result<()>>) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let served = runtime.map_err(broken).and_then(|runtime| {
        let served = runtime.block_on(work);
        // Nobody is left to collect a test run, and its processes end with this one.
        runtime.shutdown_background();
        served
    });
    let Err(error) = served else { return ExitCode::SUCCESS };
    eprintln!("cflow-mcp: {error}");
    let is_bad_input = error.worst().severity == Severity::BadInput && error.code() != Code::Io;
    ExitCode::from(if is_bad_input { 2 } else { 1 })
}

async fn stdio() -> Result<()> {
    match server::Server::new()?.serve(rmcp::transport::io::stdio_pipes()).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        running => running.map_err(broken)?.waiting().await.map(drop).map_err(broken),
    }
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Io, "server", format!("{cause}."), "Start it again.")
}

/// The number in the environment variable `name`, if it is set.
fn setting<T: FromStr>(name: &str) -> Result<Option<T>> {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    let refuse = |_| {
        Error::new(
            Code::BadUsage,
            name,
            "It is not a whole number in its range.",
            "Correct it, or unset it.",
        )
    };
    value.map(|value| value.parse().map_err(refuse)).transpose()
}

/// Digests are compared, so the time that it takes says nothing of the token.
fn is_token(given: Option<&str>, token: &str) -> bool {
    given.is_some_and(|given| Digest::of(given.as_bytes()) == Digest::of(token.as_bytes()))
}
