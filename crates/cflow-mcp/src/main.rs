//! `cflow-mcp`: the gate's tools over MCP.

use std::process::ExitCode;

use clap::Parser;

const VARIABLES: &str = "\
CFLOW_HOME       Where the gate keeps its data (default: ~/.cflow)
CFLOW_AUDIT_KEY  Keys the audit chain
CFLOW_MCP_TOKEN  The token for --http (default: the file mcp-token in CFLOW_HOME)
CFLOW_MCP_WAIT   Seconds until a long call answers \"running\" (default: 50)";

/// Serves the cflow gate over MCP, by default on standard input and output. An agent's host starts it.
#[derive(Parser)]
#[command(name = "cflow-mcp", version, after_help = VARIABLES)]
struct Cli {
    #[command(flatten)]
    transport: cflow_mcp::Transport,
}

fn main() -> ExitCode {
    #[cfg(feature = "documents")]
    cflow::extract::serve_if_worker();
    cflow_mcp::serve(&Cli::parse().transport)
}
