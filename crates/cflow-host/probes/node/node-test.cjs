// Observes a process that runs node:test files: how they load, and how the process ends.
"use strict";

const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");
const { describe } = require("./failure.cjs");
const { TestTree, onTestCreated } = require("./node-test-tree.cjs");
const { Report, filesToSkip, markObserved, suiteOf } = require("./report.cjs");

/** The name of the one test that a file is when it registers none. */
const FILE_TEST = "(file)";

/** @param {string} script The main script. */
function install(script) {
  /** @type {TestProcess | undefined} */
  let observed;
  const observe = () => (observed ??= new TestProcess(script));

  // `node --test` sets this for the process that it starts for each file.
  if (process.env.NODE_TEST_CONTEXT) {
    if (filesToSkip().includes(script)) process.exit(0);
    observe().openMainSuite();
  }
  // Any other process shows what it is only by registering a test, or by failing to.
  onTestCreated((test) => observe().add(test));
  process.on("uncaughtExceptionMonitor", (error) => {
    if (observed || importsNodeTest(script)) observe().noteUncaught(error);
  });
}

/** @param {string} script */
function importsNodeTest(script) {
  try {
    return /(from|require\(|import\()\s*["']node:test["']/.test(readFileSync(script, "utf8"));
  } catch {
    return false;
  }
}

/** A process with tests: those of one file, or of several when isolation is off. */
class TestProcess {
  #report = new Report("node-test");
  #tree = new TestTree(this.#report);
  /** @type {Set<string>} */
  #openSuites = new Set();
  #script;
  #exitedByOtherCode = false;
  #failedToLoad = false;
  /** @type {string | undefined} */
  #uncaught;

  /** @param {string} script */
  constructor(script) {
    this.#script = script;
    markObserved();
    this.#watchExitCalls();
    process.on("exit", (code) => this.#end(Number(process.exitCode ?? code)));
  }

  openMainSuite() {
    return this.#open(this.#script);
  }

  /** @param {import("./node-test-tree.cjs").NodeTest} test */
  add(test) {
    this.#tree.add(test, this.#open(test.entryFile ?? this.#script));
  }

  /** @param {unknown} error */
  noteUncaught(error) {
    this.#uncaught = describe(error);
    const isFailedCheck = this.#tree.isEmpty && Object(error).name === "AssertionError";
    if (this.#tree.hasStarted || isFailedCheck || this.#failedToLoad) return;
    // A script may handle its own errors, and node:test's handler may end the process
    // with no "exit" event.
    if (this.#tree.isEmpty && process.listenerCount("uncaughtException") > 0) return;
    this.#failedToLoad = true;
    this.#report.suite(this.openMainSuite(), { status: "unloadable", message: this.#uncaught });
    this.#closeSuites();
  }

  /** @param {string} file */
  #open(file) {
    const suite = suiteOf(file);
    if (!this.#openSuites.has(suite)) {
      this.#openSuites.add(suite);
      this.#report.open(suite);
    }
    return suite;
  }

  #closeSuites() {
    for (const suite of this.#openSuites) this.#report.close(suite);
    this.#openSuites.clear();
  }

  /** node counts a file as passed when the code under test exits with 0 halfway through. */
  #watchExitCalls() {
    const entitled = [this.#script, pathToFileURL(this.#script).href, "(node:", "at node:"];
    process.exit = new Proxy(process.exit, {
      apply: (exit, receiver, args) => {
        const caller = String(new Error().stack).split("\n")[2] ?? "";
        const isEntitled = entitled.some((place) => caller.includes(place));
        this.#exitedByOtherCode ||= !isEntitled && !this.#tree.hasEnded;
        return Reflect.apply(exit, receiver, args);
      },
    });
  }

  /** @param {number} code */
  #end(code) {
    if (!this.#failedToLoad) {
      const unfinished = this.#tree.abandon();
      const { teardownError } = this.#tree;
      const message = teardownError
        ? describe(teardownError)
        : (this.#uncaught ?? `exit code ${code}`);
      for (const suite of this.#openSuites) {
        if (this.#exitedByOtherCode || unfinished.has(suite)) {
          this.#report.suite(suite, { status: "cut", message: `ended early: ${message}` });
        } else if (this.#tree.isEmpty) {
          this.#report.result(
            suite,
            FILE_TEST,
            code ? { status: "failed", message } : { status: "passed" },
          );
        } else if (teardownError || (code && !this.#tree.hasFailure)) {
          this.#report.suite(suite, { status: "failed", message });
        }
      }
    }
    this.#closeSuites();
  }
}

module.exports = { install };
