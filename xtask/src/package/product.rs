//! Tries each part of an installed product.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::operations::CLI;
use crate::playground::{McpClient, Playground, Server};

/// The demo, a flow, an MCP handshake and the workbench, with the product in `programs`.
pub(super) fn try_product(programs: &Path) -> Result<()> {
    // Another on PATH would otherwise be tried in its place.
    ensure!(programs.join(CLI).exists(), "{CLI} was not installed");
    let playground = Playground::new(programs)?;
    playground.sh("cflow-cli demo").context("the demo failed")?;
    playground
        .sh("cflow-cli flow example > greet.yaml; cflow-cli flow run greet.yaml | grep -F 'Hi!'")
        .context("the example flow failed")?;
    let tools = McpClient::connect(&playground)?.tools()?;
    ensure!(tools.iter().any(|name| name == "flow_finish"), "the MCP server lists {tools:?}");

    let server = Server::start(&playground)?;
    let page = server.glance("GET /")?;
    let script = page.split('"').find(|it| it.ends_with(".js"));
    let script = script.with_context(|| format!("the workbench has no app: {page}"))?;
    for route in [format!("GET /{}", script.trim_start_matches(['.', '/'])), "GET /api/runs".into()]
    {
        let response = server.glance(&route)?;
        ensure!(response.starts_with("HTTP/1.0 200"), "{route}: {response:.500}");
    }
    eprintln!("{}: the demo, a flow, MCP and the workbench work", programs.display());
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_product_that_is_missing_or_broken_is_found() {
        let programs = tempfile::tempdir().unwrap();
        let problem = || try_product(programs.path()).unwrap_err().to_string();
        assert_eq!(problem(), "cflow-cli was not installed");
        std::os::unix::fs::symlink("/usr/bin/false", programs.path().join(CLI)).unwrap();
        assert_eq!(problem(), "the demo failed");
    }
}
