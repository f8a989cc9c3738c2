// with_agent.mjs AGENT BIN_DIRS SCRIPT.json TOP -- COMMAND ARGS...
//
// Runs COMMAND where the real AGENT can reach a scripted model and nothing else: loopback is the
// only network, HOME is a fresh folder under TOP, and the key is a dummy. BIN_DIRS go before PATH.

import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { AGENTS, commonEnvironment } from "./agent_setups.mjs";
import { startModel } from "./scripted_model.mjs";

const OFFLINE_MARK = "WITH_AGENT_OFFLINE";
const PASSED_THROUGH = ["CFLOW_HOME", "GIT_CONFIG_GLOBAL"];

function fail(message) {
  console.error(`with_agent: ${message}`);
  process.exit(125);
}

function runAndExit([program, ...args], env) {
  const child = spawn(program, args, { env, stdio: "inherit" });
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) {
    process.on(signal, () => child.kill(signal));
  }
  child.on("error", (error) => fail(error.message));
  child.on("exit", (code, signal) => process.exit(code ?? 128 + os.constants.signals[signal]));
}

function restartOffline() {
  const offline = fileURLToPath(new URL("offline.py", import.meta.url));
  runAndExit(["python3", offline, ...process.argv], { ...process.env, [OFFLINE_MARK]: "1" });
}

function makeHome(top, files) {
  const home = fs.mkdtempSync(path.join(top, "home-"));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(home, name)), { recursive: true });
    fs.writeFileSync(path.join(home, name), content);
  }
  return home;
}

async function runWithModel(agent, binDirs, scriptFile, top, command) {
  if (Object.keys(os.networkInterfaces()).join() !== "lo") {
    fail("loopback is not the only network");
  }
  fs.mkdirSync(top, { recursive: true });
  const script = JSON.parse(fs.readFileSync(scriptFile, "utf8"));
  const url = await startModel(script, path.join(top, "model.jsonl"));
  const { files, environment } = AGENTS[agent](url);
  runAndExit(command, {
    ...Object.fromEntries(PASSED_THROUGH.map((name) => [name, process.env[name]])),
    ...commonEnvironment(url),
    ...environment,
    HOME: makeHome(top, files),
    PATH: binDirs + path.delimiter + process.env.PATH,
  });
}

const [agent, binDirs, scriptFile, top, separator, ...command] = process.argv.slice(2);
if (!Object.hasOwn(AGENTS, agent) || separator !== "--" || command.length === 0) {
  fail(`usage: ${Object.keys(AGENTS).join("|")} BIN_DIRS SCRIPT.json TOP -- COMMAND ARGS...`);
}
if (process.env[OFFLINE_MARK]) {
  await runWithModel(agent, binDirs, scriptFile, path.resolve(top), command);
} else {
  restartOffline();
}
