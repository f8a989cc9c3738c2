//! `cflow-mcp`: the gate's tools over MCP, on standard input and output.

use std::process::ExitCode;

const HELP: &str = "\
Serves the cflow gate over MCP on standard input and output. An agent's host starts it.

Usage: cflow-mcp [--help | --version]

CFLOW_HOME       Where the gate keeps its data (default: ~/.cflow)
CFLOW_AUDIT_KEY  Keys the audit chain
CFLOW_MCP_WAIT   Seconds until a long call answers \"running\" (default: 50)";

fn main() -> ExitCode {
    cflow::extract::serve_if_worker();
    match std::env::args_os().nth(1) {
        None => return cflow_mcp::serve_stdio(),
        Some(flag) if flag == "--version" || flag == "-V" => {
            println!("cflow-mcp {}", env!("CARGO_PKG_VERSION"))
        }
        Some(flag) if flag == "--help" || flag == "-h" => println!("{HELP}"),
        Some(other) => {
            eprintln!("cflow-mcp: unknown argument {other:?}\n\n{HELP}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
