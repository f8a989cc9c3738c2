//! `cflow-http`: the workbench of the current folder.

use std::process::ExitCode;

use cflow::{Config, Workspace};

const USAGE: &str = "\
Usage: cflow-http

Serves the cflow workbench for the current folder, and opens it in the browser.

PORT           The port (default: 3000; 0 for any free one)
HOST           The address to listen on (default: 127.0.0.1)
CFLOW_NO_OPEN  Do not open the browser";

fn main() -> ExitCode {
    cflow::extract::serve_if_worker();
    match std::env::args().nth(1).as_deref() {
        None => {
            if let Err(error) = serve() {
                eprintln!("cflow-http: {error}");
                return ExitCode::from(2);
            }
        }
        Some("--version" | "-V") => println!("cflow-http {}", env!("CARGO_PKG_VERSION")),
        Some("--help" | "-h") => println!("{USAGE}"),
        Some(_) => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn serve() -> Result<(), Box<dyn std::error::Error>> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let workspace = Workspace::open(
            Workspace::find(".").unwrap_or_else(|| ".".into()),
            Config::from_env()?,
        )
        .await?;
        Ok(cflow_http::serve(workspace, false).await?)
    })
}
