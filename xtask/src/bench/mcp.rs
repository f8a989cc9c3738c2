//! The MCP server's start and its memory.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::figures::Target::{AtLeast, AtMost};
use super::figures::{Figure, Sample, in_turns, mebibytes};
use super::{Project, peers};
use crate::shell::built;

pub(super) fn start(project: &Project) -> Result<()> {
    let script = peers::node_server()?;
    let node = peers::node()?;
    let measure = |command: &mut Command| {
        let start = Instant::now();
        let server = Server::with_tools_listed(command)?;
        Ok(Sample { time: start.elapsed(), mebibytes: server.mebibytes("VmHWM:")? })
    };
    let [ours, theirs] =
        in_turns([&|| measure(&mut project.command(built("release", "cflow-mcp")?)), &|| {
            measure(project.command(&node).arg(&script))
        }])?;
    let (figure, peer) = (Figure("cflow-mcp, start to tools/list", ours), "a minimal Node server");
    figure.speed_against(peer, theirs, AtLeast(20.0));
    figure.memory_against(peer, theirs, AtMost(0.25));
    Ok(())
}

pub(super) fn memory(project: &Project) -> Result<()> {
    project.write("src/flood.sh", "yes | head -c 1000000000")?;
    project.start("sh src/flood.sh")?;
    let mut server =
        Server::with_tools_listed(&mut project.command(built("release", "cflow-mcp")?))?;
    println!("cflow-mcp, idle after tools/list: {:.1} MiB", server.mebibytes("VmRSS:")?);
    let reply = server.ask("tools/call", json!({ "name": "flow_run_verify" }))?;
    ensure!(reply.contains("bytes left out"), "the flood did not run: {reply}");
    println!("cflow-mcp, peak while a command prints 1 GB: {:.1} MiB", server.mebibytes("VmHWM:")?);
    println!("cflow-mcp, idle after that: {:.1} MiB", server.mebibytes("VmRSS:")?);
    Ok(())
}

/// An MCP server on standard input and output, which ends when this is dropped.
struct Server(Child);

impl Server {
    fn with_tools_listed(command: &mut Command) -> Result<Self> {
        let mut server = Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let client = json!({ "name": "bench", "version": "1" });
        server.ask(
            "initialize",
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
        )?;
        server.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        let tools = server.ask("tools/list", json!({}))?;
        ensure!(tools.contains("inputSchema"), "no tool is listed: {tools}");
        Ok(server)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let input = self.0.stdin.as_mut().context("the server has no input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    /// The next line that the server writes, which is its reply.
    fn ask(&mut self, method: &str, params: Value) -> Result<String> {
        self.send(&json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params }))?;
        let output = self.0.stdout.as_mut().context("the server has no output")?;
        Ok(BufReader::new(output).lines().next().context("the server ended")??)
    }

    fn mebibytes(&self, field: &str) -> Result<f64> {
        mebibytes(self.0.id(), field)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}
