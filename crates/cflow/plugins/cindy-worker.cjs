// Written by `cflow-cli init`. Cindy starts only Node programs, so this one stands for `cflow-cli bridge`.
"use strict";

const { spawn } = require("node:child_process");

const PROGRAM = "cflow-cli";
const ENVIRONMENT = {};

const relay = spawn(PROGRAM, ["bridge"], {
  env: { ...process.env, ...ENVIRONMENT },
  windowsHide: true,
});
process.stdin.pipe(relay.stdin);
relay.stdout.pipe(process.stdout);
relay.stderr.pipe(process.stderr);
relay.on("error", (error) => process.stderr.write(`${PROGRAM} did not start: ${error.message}\n`));
relay.on("close", (status) => {
  process.exitCode = status ?? 1;
  process.stdin.destroy();
});
