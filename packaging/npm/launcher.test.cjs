// The launcher as npm lays it out, with a script in place of the binary.
"use strict";

const assert = require("node:assert/strict");
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, test } = require("node:test");

const PACKAGE = `cflow-cli-${process.platform}-${process.arch}`;
// The time limit only keeps a failure from hanging.
const WAIT = "console.log('ready'); setTimeout(() => {}, 60_000);";

const top = fs.mkdtempSync(path.join(os.tmpdir(), "launcher-"));
after(() => fs.rmSync(top, { recursive: true }));

/**
 * Returns the launcher's path. Without a `script`, the platform's package is left out.
 * @param {string} [script]
 */
function install(script, mode = 0o755) {
  const modules = path.join(fs.mkdtempSync(path.join(top, "project-")), "node_modules");
  for (const name of ["launcher.cjs", "package.json"]) {
    fs.cpSync(path.join(module.path, name), path.join(modules, "cflow-cli", name));
  }
  if (script !== undefined) {
    const folder = path.join(modules, PACKAGE, "bin");
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, "cflow-cli"), `#!/usr/bin/env node\n${script}`, { mode });
  }
  return path.join(modules, "cflow-cli", "launcher.cjs");
}

/** @param {string[]} words */
function node(words, input = "") {
  return spawnSync(process.execPath, words, { encoding: "utf8", input });
}

test("arguments and the three streams pass through unchanged", () => {
  const launcher = install(`
    console.log(JSON.stringify(process.argv.slice(2)));
    console.error(require("fs").readFileSync(0, "utf8"));
    process.exitCode = 1;`);
  const words = ["check", "--verify", "a 'b' $c", "", "--version"];
  const done = node([launcher, ...words], "typed");
  assert.deepEqual([JSON.parse(done.stdout), done.stderr], [words, "typed\n"]);
});

test("each exit code is passed on", () => {
  const launcher = install("process.exit(Number(process.argv[2]))");
  for (const code of [1, 2, 3, 4]) {
    assert.equal(node([launcher, String(code)]).status, code);
  }
});

test("the real binary's success and failure come through, also from inside itself", () => {
  const launcher = install("");
  const binary = path.join(launcher, "../..", PACKAGE, "bin/cflow-cli");
  fs.rmSync(binary);
  fs.symlinkSync(String(process.env.CFLOW_CLI), binary);
  assert.equal(node([launcher, "--version"]).status, 0);
  assert.equal(node([launcher, "explain", "NO_WITNESS"]).status, 0);
  assert.equal(node([launcher, "no-such-command"]).status, 2);
  const flow = path.join(top, "flow.json");
  fs.writeFileSync(flow, JSON.stringify({ steps: [{ id: "a", run: '"$CFLOW_CLI" --version' }] }));
  assert.equal(node([launcher, "flow", "run", flow, "-C", top]).status, 0);
});

test("a binary that a real-time signal kills is no pass", { skip: os.type() !== "Linux" }, () => {
  const done = node([install("process.kill(process.pid, 40)")]);
  assert.equal(done.status, 2);
  assert.match(done.stderr, /was killed/);
});

test("a binary that is killed gives 128 and the signal's number", () => {
  const launcher = install("process.kill(process.pid, process.argv[2])");
  assert.equal(node([launcher, "SIGKILL"]).status, 137);
  assert.equal(node([launcher, "SIGTERM"]).status, 143);
});

for (const signal of /** @type {const} */ (["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"])) {
  test(`${signal} reaches the binary, and the launcher waits for it`, async () => {
    const launcher = install(`process.on("${signal}", () => process.exit(42)); ${WAIT}`);
    const running = spawn(process.execPath, [launcher]);
    await once(running.stdout, "data");
    running.kill(signal);
    assert.deepEqual(await once(running, "exit"), [42, null]);
  });
}

test("Ctrl-C at a terminal reaches the binary once", async () => {
  // The SIGTERM comes back through the launcher, and so after any SIGINT that it passes on.
  const launcher = install(`
    let count = 0;
    process.on("SIGINT", () => ++count === 1 && process.kill(process.ppid, "SIGTERM"));
    process.on("SIGTERM", () => { console.log("count " + count); process.exit(); });
    ${WAIT}`);
  const inTerminal = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])"];
  const running = spawn("python3", [...inTerminal, process.execPath, launcher]);
  let printed = "";
  running.stdout.on("data", (text) => (printed += text));
  await once(running.stdout, "data");
  running.stdin.write("\x03");
  await once(running, "close");
  assert.match(printed, /count 1\b/);
});

test("a missing package is named, with the command that installs it", () => {
  const done = node([install()]);
  assert.deepEqual([done.status, done.stdout], [2, ""]);
  assert.match(done.stderr, new RegExp(`Next: .*npm install ${PACKAGE}@0.0.0`));
});

test("a platform without a package is told to build from source", () => {
  const pretend = "Object.defineProperty(process, 'arch', { value: 'riscv64' })";
  const done = node(["-e", `${pretend}; require(process.argv[1])`, install("")]);
  assert.equal(done.status, 2);
  assert.match(done.stderr, /no package for \w+-riscv64.\nNext: build/);
});

test("a binary that cannot start is no pass", () => {
  const done = node([install("", 0o644)]);
  assert.equal(done.status, 2);
  assert.match(done.stderr, /did not start.*EACCES[^]*Next: /);
});
