// Writes the events that cflow reads, and reads what it asks to leave out.
"use strict";

// Taken now, before a test can mock the file system or clear the environment.
const { existsSync, openSync, readFileSync, writeSync } = require("node:fs");
const { join, relative, sep } = require("node:path");
const { CFLOW_RUN: RUN = "", CFLOW_ROOT: ROOT = "", CFLOW_LIVE_ROOT: LIVE_ROOT } = process.env;

const WHOLE_RUN = "*";
const MESSAGE_LIMIT = 300;
// eslint-disable-next-line no-control-regex
const COLOURS = /\x1b\[[0-9;]*m/g;

/**
 * How a test or a suite ended.
 * @typedef {object} Outcome
 * @property {"passed" | "failed" | "skipped" | "xpassed" | "unloadable" | "cut"} status
 * @property {string} [message]
 */

/** One file of events. Each is written at once, as the process may die at any time. */
class Report {
  #isRunOpen = false;
  #hasRunBegun = false;
  /** @type {number | undefined} */
  #descriptor;

  /** @param {string} runner */
  constructor(runner) {
    const name = `${runner}-${process.pid}-${process.hrtime.bigint()}.tsv`;
    try {
      this.#descriptor = openSync(join(RUN, "reports", name), "a");
    } catch {
      // cflow sees that the report is missing; the run must go on.
    }
    this.#write(["runner", runner]);
  }

  /** Opens the whole run, unless it is open. */
  beginRun() {
    if (!this.#isRunOpen) this.open(WHOLE_RUN);
    this.#isRunOpen = this.#hasRunBegun = true;
  }

  /** Closes the whole run, if it is open. */
  endRun() {
    if (this.#isRunOpen) this.close(WHOLE_RUN);
    this.#isRunOpen = false;
  }

  /** Accounts for a runner that fails before its run begins, as with a broken configuration. */
  watchStartUp() {
    process.on("exit", (code) => {
      if (!code || this.#hasRunBegun) return;
      const message = `exit code ${code} before any test was loaded`;
      this.suite(WHOLE_RUN, { status: "unloadable", message });
    });
  }

  /** @param {string} suite */
  open(suite) {
    this.#write(["open", suite]);
  }

  /** @param {string} suite */
  close(suite) {
    this.#write(["close", suite]);
  }

  /**
   * @param {string} suite
   * @param {string} name
   */
  queue(suite, name) {
    this.#write(["queue", suite, name]);
  }

  /**
   * @param {string} suite
   * @param {string} name
   * @param {Outcome} outcome
   */
  result(suite, name, { status, message }) {
    this.#write(["result", suite, name, status], message);
  }

  /**
   * @param {string} suite
   * @param {Outcome} outcome
   */
  suite(suite, { status, message }) {
    this.#write(["suite", suite, status], message);
  }

  /**
   * @param {string[]} fields
   * @param {string} [message]
   */
  #write(fields, message) {
    if (this.#descriptor === undefined) return;
    const line = message ? [...fields, summarize(message)] : fields;
    try {
      writeSync(this.#descriptor, `${line.map(toField).join("\t")}\n`);
    } catch {
      // cflow sees that the report is incomplete; the run must go on.
    }
  }
}

/** @param {string} text */
function toField(text) {
  return text.replace(/[\t\r\n]/g, " ");
}

/** @param {string} message */
function summarize(message) {
  return message.replace(COLOURS, "").replace(/\s+/g, " ").trim().slice(0, MESSAGE_LIMIT);
}

/** @param {string} file An absolute path. */
function suiteOf(file) {
  return toField(relative(ROOT, file).split(sep).join("/"));
}

/** @param {string[]} titles Those of the enclosing groups, then the test's own. */
function nameOf(titles) {
  return toField(titles.join("::").replaceAll(ROOT, "<root>"));
}

/** @param {string} name */
function readLines(name) {
  const file = join(RUN, name);
  return existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
}

/** @returns {string[]} The absolute paths of the files that need not be loaded. */
function filesToSkip() {
  return readLines("skip-suites").map((suite) => join(ROOT, suite));
}

/** @returns {(suite: string, name: string) => boolean} Whether a test need not run. */
function loadSkipList() {
  const lines = new Set(readLines("skip"));
  return (suite, name) => lines.has(`${suite}\t${name}`);
}

/** Whether cflow asked for only some of the tests. */
function isNarrowed() {
  return existsSync(join(RUN, "skip"));
}

/** Whether finding no test is to be expected, rather than the user's mistake. */
function mayBeEmpty() {
  return Boolean(LIVE_ROOT) || isNarrowed();
}

/** Keeps the probes passive in every process that is started from now on. */
function markObserved() {
  process.env.CFLOW_OBSERVED = "1";
}

module.exports = {
  WHOLE_RUN,
  Report,
  filesToSkip,
  isNarrowed,
  loadSkipList,
  markObserved,
  mayBeEmpty,
  nameOf,
  suiteOf,
};
