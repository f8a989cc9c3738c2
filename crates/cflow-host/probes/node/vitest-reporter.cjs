// The reporter that vitest.cjs adds beside the user's. It reads the tree of tasks, which
// has kept its shape while the hooks were renamed.
"use strict";

const { relative } = require("node:path");
const { describe, failureOf } = require("./failure.cjs");
const {
  WHOLE_RUN,
  filesToSkip,
  isNarrowed,
  loadSkipList,
  mayBeEmpty,
  nameOf,
  suiteOf,
} = require("./report.cjs");

/**
 * @typedef {object} Task A file, a `describe` or a test.
 * @property {string} id
 * @property {string} name
 * @property {string} mode
 * @property {Task[]} [tasks] Absent for a test.
 * @property {{ state: string, duration?: number, errors?: unknown[] }} [result]
 *
 * @typedef {Task & { filepath: string }} File
 *
 * @typedef {object} Config
 * @property {string} root
 * @property {string} [dir]
 * @property {string[]} exclude
 * @property {{ updateSnapshot: string }} [snapshotOptions]
 * @property {number} [bail]
 * @property {boolean} [passWithNoTests]
 *
 * @typedef {object} Vitest
 * @property {Config} config
 * @property {{ config: Config }[]} projects
 * @property {{ options?: { thresholds?: unknown } } | null} [coverageProvider]
 * @property {{ idMap: Map<string, Task>, getFiles: () => File[] }} state
 */

const UNEXPECTED_PASS = "Error: Expect test to fail";

class VitestReporter {
  /** @type {Vitest | undefined} */
  #vitest;
  /** @type {Map<string, { suite: string, name: string }>} Queued tests, by task id. */
  #waiting = new Map();
  /** @type {Set<string>} */
  #seen = new Set();
  #isSkipped = loadSkipList();
  #hasEnded = false;
  #report;

  /** @param {import("./report.cjs").Report} report */
  constructor(report) {
    this.#report = report;
  }

  /** @param {Vitest} vitest */
  onInit(vitest) {
    this.#vitest = vitest;
    const skipped = filesToSkip();
    for (const { config } of [vitest, ...vitest.projects]) {
      config.bail = 0;
      config.passWithNoTests ||= mayBeEmpty();
      const globs = skipped.map((file) => escapeGlob(relative(config.dir || config.root, file)));
      config.exclude = [...config.exclude, ...globs];
    }
    // Told to update snapshots, Vitest may delete those of a skipped test.
    if (isNarrowed() && vitest.config.snapshotOptions?.updateSnapshot !== "all") {
      process.env.CFLOW_VITEST_WORKER = "1";
    }
  }

  onTestRunStart() {
    this.#hasEnded = false;
    this.#report.beginRun();
  }

  /** @param {{ task: File }} testModule */
  onTestModuleCollected({ task }) {
    this.#queue(task, suiteOf(task.filepath), []);
  }

  /** @param {[string, ...unknown[]][]} updates */
  onTaskUpdate(updates) {
    for (const [id] of updates) {
      const task = this.#vitest?.state.idMap.get(id);
      // The state changes with each retry and hook; the duration is set once, at the end.
      if (task?.result?.duration !== undefined) this.#settle(task);
    }
  }

  /**
   * @param {unknown} _modules
   * @param {unknown[]} [unhandledErrors]
   */
  onTestRunEnd(_modules, unhandledErrors = []) {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    const files = this.#vitest?.state.getFiles() ?? [];
    this.onCollected(files);
    for (const file of files) this.#sweep(file, suiteOf(file.filepath));
    for (const error of unhandledErrors) {
      this.#report.suite(WHOLE_RUN, { status: "failed", message: describe(error) });
    }
    this.#report.endRun();
    // Coverage is judged next, and some of the tests cannot be held to the mark for all.
    const coverage = this.#vitest?.coverageProvider?.options;
    if (coverage && isNarrowed()) coverage.thresholds = undefined;
  }

  // The hooks of Vitest 2. Vitest 3 calls both kinds.

  onPathsCollected() {
    this.onTestRunStart();
  }

  /** @param {File[]} [files] */
  onCollected(files = []) {
    for (const task of files) this.onTestModuleCollected({ task });
  }

  /**
   * @param {unknown} files
   * @param {unknown[]} [unhandledErrors]
   */
  onFinished(files, unhandledErrors) {
    this.onTestRunEnd(files, unhandledErrors);
  }

  /**
   * @param {Task} group
   * @param {string} suite
   * @param {string[]} titles
   */
  #queue(group, suite, titles) {
    for (const task of group.tasks ?? []) {
      if (task.tasks) {
        this.#queue(task, suite, [...titles, task.name]);
      } else if (!this.#seen.has(task.id)) {
        const name = nameOf([...titles, task.name]);
        this.#seen.add(task.id);
        // A test that cflow left out is not one that the project skips.
        if (task.mode === "skip" && this.#isSkipped(suite, name)) continue;
        this.#waiting.set(task.id, { suite, name });
        this.#report.queue(suite, name);
      }
    }
  }

  /** @param {Task} task */
  #settle(task) {
    const test = this.#waiting.get(task.id);
    const outcome = outcomeOf(task);
    if (!test || !outcome) return;
    this.#waiting.delete(task.id);
    this.#report.result(test.suite, test.name, outcome);
  }

  /**
   * Reports the tests that were never updated, and the errors that belong to no test.
   * @param {Task} group
   * @param {string} suite
   */
  #sweep(group, suite) {
    const tasks = group.tasks ?? [];
    for (const task of tasks) {
      if (task.tasks) this.#sweep(task, suite);
      else this.#settle(task);
    }
    const [error] = group.result?.errors ?? [];
    if (error) {
      const status = "filepath" in group && tasks.length === 0 ? "unloadable" : "failed";
      this.#report.suite(suite, { status, message: describe(error) });
    }
  }
}

/**
 * @param {Task} test
 * @returns {import("./report.cjs").Outcome | undefined} Nothing if it has not ended.
 */
function outcomeOf({ mode, result }) {
  const state = result?.state ?? mode;
  if (state === "pass") return { status: "passed" };
  if (state === "skip" || state === "todo") return { status: "skipped" };
  if (state !== "fail") return undefined;
  const failure = failureOf(result?.errors?.[0]);
  return failure.message === UNEXPECTED_PASS ? { status: "xpassed" } : failure;
}

/** @param {string} path */
function escapeGlob(path) {
  return path.replace(/[\\*?[\]{}()!+@|]/g, "\\$&");
}

module.exports = { VitestReporter };
