// Trusts every hook that Codex finds, through the calls that its `/hooks` screen makes.

import { spawn } from "node:child_process";
import readline from "node:readline";

const server = spawn("codex", ["app-server"], { stdio: ["pipe", "pipe", "inherit"] });
const lines = readline.createInterface(server.stdout)[Symbol.asyncIterator]();

async function ask(method, params) {
  server.stdin.write(JSON.stringify({ id: method, method, params }) + "\n");
  for (;;) {
    const { id, result, error } = JSON.parse((await lines.next()).value);
    if (error) throw new Error(error.message);
    if (id === method) return result;
  }
}

await ask("initialize", { clientInfo: { name: "test", version: "1" } });
const { hooks } = (await ask("hooks/list", { cwds: [process.cwd()] })).data[0];
const value = Object.fromEntries(hooks.map((it) => [it.key, { trusted_hash: it.currentHash }]));
const edits = [{ keyPath: "hooks.state", value, mergeStrategy: "upsert" }];
await ask("config/batchWrite", { edits });
server.stdin.end();
