// cindy.mjs PLUGIN_DIR TOOL ARGUMENTS: stands in for Cindy. It loads a plugin, gives it one tool
// call, and prints what the plugin sends back.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import vm from "node:vm";

const [folder, tool, args] = process.argv.slice(2);
const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");
const manifest = JSON.parse(read("ghost.json"));

async function request({ method, params }) {
  const stdio = ["pipe", "pipe", "inherit"];
  const worker = spawn(process.execPath, [manifest.node.entry], { cwd: folder, stdio });
  worker.stdin.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) + "\n");
  const [line] = await once(readline.createInterface(worker.stdout), "line");
  const { result, error } = JSON.parse(line);
  return { ok: !error, result, message: error?.message };
}

const cindy = {
  onHostMessage: (listener) =>
    listener({ type: "tool-call", tool, callId: "1", args: JSON.parse(args) }),
  send: async (message) => console.log(JSON.stringify(message)),
  node: { request },
};
vm.runInNewContext(read(manifest.entry), { cindy });
