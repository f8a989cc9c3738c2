//! The cflow gate as an MCP server, for hosts of both protocol eras.
//!
//! **Invariant:** standard output carries only the protocol. This crate adds no rule of its own:
//! it lists the tools of [`cflow::tools`], and adds what a host needs around them.

mod elicit;
mod jobs;
mod server;

use std::process::ExitCode;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

/// Serves on standard input and output until the host closes them.
pub fn serve_stdio() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cflow-mcp: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        match server::Server::new()?.serve(rmcp::transport::io::stdio_pipes()).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            running => Ok(running?.waiting().await.map(drop)?),
        }
    });
    // Nobody is left to collect a test run, and its processes end with this one.
    runtime.shutdown_background();
    served
}
