//! The MCP server, over its standard input and output.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Playground, Talk};

pub(crate) struct McpClient {
    server: Talk,
    last_id: u64,
}

impl McpClient {
    /// Starts the server, and shakes hands.
    pub(crate) fn connect(playground: &Playground) -> Result<Self> {
        let mut server = playground.command("cflow-cli");
        server.arg("mcp");
        let mut client = Self { server: Talk::start(server)?, last_id: 0 };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "xtask", "version": "1" },
        });
        client.request("initialize", hello)?.get("result").context("the handshake failed")?;
        client.server.say(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(client)
    }

    /// The names of the tools, as the server lists them.
    pub(crate) fn tools(&mut self) -> Result<Vec<String>> {
        let response = self.request("tools/list", json!({}))?;
        let tools = response["result"]["tools"].as_array().context("the server lists no tools")?;
        Ok(tools.iter().filter_map(|tool| tool["name"].as_str()).map(str::to_owned).collect())
    }

    /// The whole response.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        let id = self.last_id;
        self.server
            .say(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))?;
        loop {
            let message: Value = serde_json::from_str(&self.server.hear()?).unwrap_or_default();
            if message["id"] == id {
                return Ok(message);
            }
        }
    }
}
