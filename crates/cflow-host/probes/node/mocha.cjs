// Observes Mocha through the events of its runner, as it takes only one reporter.
"use strict";

const { createRequire } = require("node:module");
const { describe, failureOf } = require("./failure.cjs");
const { WHOLE_RUN, Report, loadSkipList, markObserved, nameOf, suiteOf } = require("./report.cjs");

/**
 * @typedef {object} Runnable A test or a hook.
 * @property {string} type
 * @property {string} [file]
 * @property {() => string[]} titlePath
 */

/** @param {string} script */
function install(script) {
  const Mocha = loadMocha(script);
  if (!Mocha?.Runner) return;

  // Made on demand: the main script may do no more than start another process.
  /** @type {MochaRun | undefined} */
  let run;
  const observe = () => (run ??= new MochaRun());

  const { loadFilesAsync } = Mocha.prototype;
  Mocha.prototype.loadFilesAsync = async function (/** @type {unknown[]} */ ...args) {
    const observed = observe();
    try {
      return await loadFilesAsync.apply(this, args);
    } catch (error) {
      observed.failToLoad(error);
      throw error;
    }
  };

  const { emit } = Mocha.Runner.prototype;
  Mocha.Runner.prototype.emit = function (/** @type {Parameters<MochaRun["hear"]>} */ ...args) {
    observe().hear(...args);
    return emit.apply(this, args);
  };

  const { bail } = Mocha.Suite.prototype;
  Mocha.Suite.prototype.bail = function (/** @type {unknown[]} */ ...args) {
    return bail.apply(this, args.length > 0 ? [false] : []);
  };
}

/** @param {string} script */
function loadMocha(script) {
  try {
    const exports = createRequire(script)("mocha");
    return exports.default ?? exports;
  } catch {
    return undefined;
  }
}

class MochaRun {
  #report = new Report("mocha");
  #isSkipped = loadSkipList();

  constructor() {
    markObserved();
    this.#report.beginRun();
  }

  /** @param {unknown} error Mocha gives up at the first file that does not load. */
  failToLoad(error) {
    this.#report.suite(WHOLE_RUN, { status: "unloadable", message: describe(error) });
    this.#report.endRun();
  }

  /**
   * @param {string} event
   * @param {Runnable & { tests?: Runnable[] }} subject
   * @param {unknown} error
   */
  hear(event, subject, error) {
    switch (event) {
      case "suite":
        subject.tests &&= subject.tests.filter((test) => !this.#isSkipped(...idOf(test)));
        break;
      case "test":
        this.#report.queue(...idOf(subject));
        break;
      case "pass":
        this.#report.result(...idOf(subject), { status: "passed" });
        break;
      case "pending":
        this.#report.result(...idOf(subject), { status: "skipped" });
        break;
      case "fail":
        if (subject.type === "test") this.#report.result(...idOf(subject), failureOf(error));
        else
          this.#report.suite(suiteOfRunnable(subject), {
            status: "failed",
            message: describe(error),
          });
        break;
      case "end":
        this.#report.endRun();
        break;
    }
  }
}

/** @param {Runnable} runnable */
function suiteOfRunnable({ file }) {
  return file ? suiteOf(file) : WHOLE_RUN;
}

/**
 * @param {Runnable} test
 * @returns {[suite: string, name: string]}
 */
function idOf(test) {
  return [suiteOfRunnable(test), nameOf(test.titlePath())];
}

module.exports = { install };
