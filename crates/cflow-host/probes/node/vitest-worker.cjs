// Has a Vitest worker skip the tests that cflow can spare. A setup file will not do: Vite may
// refuse one from outside the project, and every test file then fails to load.
"use strict";

const { onNextAssignment } = require("./assignment.cjs");
const { loadSkipList, nameOf, suiteOf } = require("./report.cjs");

/** @typedef {import("./vitest-reporter.cjs").Task} Task */

/** Reaches a worker's first file, which is its only one by default. Any others run whole. */
function install() {
  // What the tests start is not a worker of this run.
  delete process.env.CFLOW_VITEST_WORKER;
  const isSkipped = loadSkipList();

  /**
   * @param {Task} group
   * @param {string} suite
   * @param {string[]} titles
   */
  function skipListed(group, suite, titles) {
    for (const task of group.tasks ?? []) {
      const path = [...titles, task.name];
      if (task.tasks) skipListed(task, suite, path);
      // A `test.only` stays, or the tests that it shuts out would run.
      else if (task.mode === "run" && isSkipped(suite, nameOf(path))) task.mode = "skip";
    }
  }

  // Vitest gives a file `setupDuration` before loading it, and `collectDuration` once it has its
  // tests but has not read their modes. So ours are like any `test.skip`.
  onNextAssignment(Object.prototype, "setupDuration", (target) => {
    const file = /** @type {import("./vitest-reporter.cjs").File} */ (target);
    if (typeof file.filepath !== "string") return;
    onNextAssignment(file, "collectDuration", () => skipListed(file, suiteOf(file.filepath), []));
  });
}

module.exports = { install };
