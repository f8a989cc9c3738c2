// The reporter that jest.cjs adds beside the user's.
"use strict";

const { describe, failureOf } = require("./failure.cjs");
const { Report, loadSkipList, nameOf, suiteOf } = require("./report.cjs");

/**
 * @typedef {{ path: string }} TestFile
 * @typedef {{ ancestorTitles: string[], title: string }} TestCase
 * @typedef {TestCase & { status: string, failureMessages: string[] }} CaseResult
 * @typedef {{ testResults: CaseResult[], testExecError?: unknown }} FileResult
 */

const WORKER_DIED = /jest worker|child process exceptions/i;
const UNEXPECTED_PASS = "Failing test passed even though it was supposed to fail";

const report = new Report("jest");
const isSkipped = loadSkipList();

class JestReporter {
  static report = report;

  onRunStart() {
    report.beginRun();
  }

  /** @param {TestFile} file */
  onTestFileStart(file) {
    report.open(suiteOf(file.path));
  }

  /**
   * @param {TestFile} file
   * @param {TestCase} test
   */
  onTestCaseStart(file, test) {
    report.queue(suiteOf(file.path), nameOfCase(test));
  }

  /**
   * A pass is final, and worth having if the file never ends. A failure may yet be retried.
   * @param {TestFile} file
   * @param {CaseResult} test
   */
  onTestCaseResult(file, test) {
    if (test.status === "passed")
      report.result(suiteOf(file.path), nameOfCase(test), outcomeOf(test));
  }

  /**
   * @param {TestFile} file
   * @param {FileResult} result
   */
  onTestFileResult(file, { testResults, testExecError }) {
    const suite = suiteOf(file.path);
    for (const test of testResults) {
      const name = nameOfCase(test);
      const outcome = outcomeOf(test);
      // A test that cflow left out is not one that the project skips.
      if (outcome.status === "skipped" && isSkipped(suite, name)) continue;
      report.result(suite, name, outcome);
    }
    if (testExecError) {
      const message = describe(testExecError);
      const status = testResults.length > 0 ? "failed" : "unloadable";
      report.suite(suite, { status: WORKER_DIED.test(message) ? "cut" : status, message });
    }
    report.close(suite);
  }

  onRunComplete() {
    report.endRun();
  }
}

/** @param {TestCase} test */
function nameOfCase({ ancestorTitles, title }) {
  return nameOf([...ancestorTitles, title]);
}

/**
 * @param {CaseResult} test
 * @returns {import("./report.cjs").Outcome}
 */
function outcomeOf({ status, failureMessages }) {
  if (status !== "failed") return { status: status === "passed" ? "passed" : "skipped" };
  const [message] = (failureMessages[0] ?? "").split(/\n\s+at /);
  return message.includes(UNEXPECTED_PASS) ? { status: "xpassed" } : failureOf(message);
}

module.exports = JestReporter;
