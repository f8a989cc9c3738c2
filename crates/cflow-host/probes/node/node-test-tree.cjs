// Follows node:test's own test objects. Its reporters will not do: they belong to the user,
// hear of results late and asynchronously, and are not told a queued test's parent.
"use strict";

const { AsyncResource } = require("node:async_hooks");
const { failureOf } = require("./failure.cjs");
const { loadSkipList, nameOf } = require("./report.cjs");

/**
 * What is used here of node:test's internal `Test` class.
 * @typedef {object} NodeTest
 * @property {string} name
 * @property {NodeTest | null} parent
 * @property {string} [entryFile]
 * @property {() => unknown} fn
 * @property {boolean} passed
 * @property {boolean} skipped
 * @property {boolean} isTodo
 * @property {boolean} [filtered]
 * @property {unknown} [expectFailure]
 * @property {boolean} [reported]
 * @property {(Error & { failureType?: string }) | null} error
 * @property {{ after: NodeTest[] }} [hooks]
 * @property {() => unknown} run
 * @property {() => unknown} postRun
 *
 * @typedef {import("./report.cjs").Outcome} Outcome
 *
 * @typedef {object} Entry
 * @property {NodeTest} test
 * @property {string} suite
 * @property {string[]} titles
 * @property {boolean} isGroup A `describe`, which is not a test itself.
 * @property {Entry[]} children
 * @property {Outcome} [outcome]
 */

/** @type {Outcome} */
const SKIPPED = { status: "skipped" };
/** @type {Outcome} */
const CANCELLED = { status: "failed", message: "cancelled before it finished" };

/**
 * Calls `listener` with each test and `describe` as it is constructed. They extend
 * AsyncResource and assign `waitingOn` last, so an inherited setter sees them all and costs
 * other programs nothing.
 * @param {(test: NodeTest) => void} listener
 */
function onTestCreated(listener) {
  Object.defineProperty(AsyncResource.prototype, "waitingOn", {
    configurable: true,
    set(value) {
      const ownProperty = { value, writable: true, enumerable: true, configurable: true };
      Object.defineProperty(this, "waitingOn", ownProperty);
      // Leaves out the root and hooks, which have no parent, and whole-file stand-ins.
      if (this.parent && ["Test", "ItTest", "Suite"].includes(this.constructor.name)) {
        listener(this);
      }
    },
  });
}

/** The tests of this process, each reported as it is queued and as it ends. */
class TestTree {
  /** @type {Map<NodeTest | null, Entry>} */
  #entries = new Map();
  /** @type {Entry[]} Not queued until something runs: the file may yet fail to load. */
  #unannounced = [];
  /** @type {NodeTest | null} */
  #root = null;
  #isSkipped = loadSkipList();
  #report;
  hasStarted = false;
  hasFailure = false;

  /** @param {import("./report.cjs").Report} report */
  constructor(report) {
    this.#report = report;
  }

  get isEmpty() {
    return this.#root === null;
  }

  get hasEnded() {
    return Boolean(this.#root?.reported);
  }

  /** What a top-level `after` hook threw, which does not always reach the exit code. */
  get teardownError() {
    const error = this.#root?.hooks?.after.find((hook) => hook.error)?.error;
    return error?.cause ?? error;
  }

  /**
   * @param {NodeTest} test
   * @param {string} file The suite to report a top-level test under.
   */
  add(test, file) {
    this.#root ??= test.parent;
    const parent = this.#entries.get(test.parent);
    const suite = parent?.suite ?? file;
    const titles = [...(parent?.titles ?? []), test.name];
    const isGroup = test.constructor.name === "Suite";

    // The subtests of one test often build on each other, so they are never left out.
    if (!isGroup && (parent?.isGroup ?? true) && this.#isSkipped(suite, nameOf(titles))) {
      test.fn = () => {};
      test.skipped = true;
      return;
    }

    /** @type {Entry} */
    const entry = { test, suite, titles, isGroup, children: [] };
    this.#entries.set(test, entry);
    parent?.children.push(entry);
    if (!isGroup) this.#unannounced.push(entry);
    precede(test, "run", () => {
      this.hasStarted = true;
      this.#announce();
    });
    // Not afterwards: postRun goes on to start the next test, which may never return.
    precede(test, "postRun", () => this.#settle(entry));
  }

  /** @returns {Set<string>} The suites with tests that are now never going to end. */
  abandon() {
    this.#announce();
    const unfinished = [...this.#entries.values()].filter((entry) => !entry.outcome);
    return new Set(unfinished.map((entry) => entry.suite));
  }

  #announce() {
    for (const { suite, titles } of this.#unannounced.splice(0)) {
      this.#report.queue(suite, nameOf(titles));
    }
  }

  /**
   * @param {Entry} entry
   * @param {Outcome} [imposed] The fate of a test whose parent ended first.
   */
  #settle(entry, imposed) {
    if (entry.outcome) return;
    this.#announce();
    const { test, suite, children } = entry;
    const own = ownOutcome(test, imposed);
    for (const child of children) this.#settle(child, own.status === "passed" ? CANCELLED : own);

    const failures = children.flatMap(({ outcome }) => (isFailure(outcome) ? [outcome] : []));
    const worst = failures.find(({ status }) => status === "failed") ?? failures[0];
    entry.outcome = own.status === "passed" && worst ? worst : own;
    this.hasFailure ||= isFailure(entry.outcome);

    if (!entry.isGroup) {
      this.#report.result(suite, nameOf(entry.titles), entry.outcome);
    } else if (!imposed && isFailure(own)) {
      this.#report.suite(suite, own);
    }
  }
}

/**
 * @param {NodeTest} test
 * @param {Outcome} [imposed]
 * @returns {Outcome} How `test` ended, its subtests aside.
 */
function ownOutcome(test, imposed) {
  const { error, passed } = test;
  if (test.isTodo || test.filtered) return SKIPPED;
  if (test.expectFailure && error && passed) return SKIPPED;
  if (error?.failureType === "expectedFailure") return { status: "xpassed" };
  if (error) return failureOf(error.cause ?? error);
  if (test.skipped) return SKIPPED;
  return imposed ?? (passed ? { status: "passed" } : CANCELLED);
}

/**
 * @param {Outcome | undefined} outcome
 * @returns {outcome is Outcome}
 */
function isFailure(outcome) {
  return outcome !== undefined && outcome.status !== "passed" && outcome.status !== "skipped";
}

/**
 * @param {NodeTest} test
 * @param {"run" | "postRun"} method
 * @param {() => void} listener Called before each call of the method.
 */
function precede(test, method, listener) {
  const original = test[method];
  test[method] = (...args) => {
    listener();
    return Reflect.apply(original, test, args);
  };
}

module.exports = { TestTree, onTestCreated };
