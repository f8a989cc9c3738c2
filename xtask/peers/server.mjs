// The least that an MCP server on the Node SDK can be: one tool, with no arguments.

import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const server = new McpServer({ name: "minimal", version: "1.0.0" });
server.registerTool("ping", { description: "Answers." }, () => ({
  content: [{ type: "text", text: "pong" }],
}));
await server.connect(new StdioServerTransport());
