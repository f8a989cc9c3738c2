#!/usr/bin/env node
// Starts the binary of the package for this platform, and ends as that does.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { isatty } = require("node:tty");

/** @type {{ version: string, optionalDependencies: Record<string, string> }} */
const { version, optionalDependencies } = require("./package.json");

// Not 1, which would say that a change was refused.
const NO_VERDICT = 2;
// Node reports death by one of Linux's real-time signals as the code 0. So there the binary is
// asked to give another code for a success, and 0 is never believed.
const SUCCESS = process.platform === "linux" ? 100 : 0;
const IS_WINDOWS = process.platform === "win32";
const PLATFORM = `${process.platform}-${process.arch}`;
const BUILD_IT = "build cflow-cli from its source with Cargo";
const NEEDS =
  process.platform === "linux"
    ? `\nIt needs glibc 2.28 or newer. With musl, as on Alpine, ${BUILD_IT}.`
    : "";

/**
 * @param {string} message
 * @returns {never}
 */
function refuse(message) {
  process.stderr.write(`cflow-cli: ${message}\n`);
  process.exit(NO_VERDICT);
}

function findBinary() {
  const name = `cflow-cli-${PLATFORM}`;
  if (!(name in optionalDependencies)) {
    refuse(`There is no package for ${PLATFORM}.\nNext: ${BUILD_IT}.`);
  }
  try {
    return require.resolve(`${name}/bin/cflow-cli${IS_WINDOWS ? ".exe" : ""}`);
  } catch {
    return refuse(
      `The package ${name}, which holds the binary, is not installed.${NEEDS}\n` +
        `Next: install again without \`--omit=optional\`, or run \`npm install ${name}@${version}\`.`,
    );
  }
}

/**
 * A terminal sends Ctrl-C to the binary too, and a second one tells that to stop at once. On
 * Windows every signal comes from the console, and passing one on would kill without warning.
 * @param {NodeJS.Signals} signal
 */
function reachesBinaryAnyway(signal) {
  return IS_WINDOWS || (signal === "SIGINT" && [0, 1, 2].some(isatty));
}

/** @type {NodeJS.Signals[]} */
const signals = ["SIGHUP", "SIGINT", "SIGTERM", IS_WINDOWS ? "SIGBREAK" : "SIGQUIT"];
// Before the start, so that no signal can end the launcher and leave the binary running.
for (const signal of signals) {
  process.on(signal, () => reachesBinaryAnyway(signal) || child.kill(signal));
}

const binary = findBinary();
const env = SUCCESS === 0 ? process.env : { ...process.env, CFLOW_LAUNCHER: String(process.pid) };
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit", env });
child.on("error", (error) => {
  refuse(`The binary did not start (${error.message}).${NEEDS}\nNext: install cflow-cli again.`);
});
child.on("exit", (code, signal) => {
  if (signal) process.exit(128 + constants.signals[signal]);
  if (code === SUCCESS) process.exit(0);
  if (!code) refuse("The binary was killed before it had an answer.\nNext: run it again.");
  process.exit(code);
});
