// Stands in for jest-circus in a narrowed run, and has it skip the tests that cflow can spare.
// Unlike a setup file, this runs outside the sandbox, where nothing is mocked.
"use strict";

const { loadSkipList, nameOf, suiteOf } = require("./report.cjs");

/**
 * @typedef {object} Block A `describe` or a test.
 * @property {string} name
 * @property {string} [mode]
 * @property {Block[]} [children] Absent for a test.
 *
 * @typedef {(event: { name: string }, state: { rootDescribeBlock: Block }) => unknown} Handler
 */

const isSkipped = loadSkipList();

/**
 * @param {unknown} globalConfig
 * @param {{ cflowTestRunner: string }} config
 * @param {{ handleTestEvent?: Handler }} environment
 * @param {unknown} runtime
 * @param {string} file
 * @param {unknown[]} rest
 */
async function runFile(globalConfig, config, environment, runtime, file, ...rest) {
  const { handleTestEvent } = environment;
  /** @type {Handler} */
  const handler = (event, state) => {
    if (event.name === "run_start") skipListed(state.rootDescribeBlock, suiteOf(file), []);
    return handleTestEvent?.call(environment, event, state);
  };
  Reflect.set(environment, "handleTestEvent", handler);

  const circus = require(config.cflowTestRunner);
  const run = circus.default ?? circus;
  const result = await run(globalConfig, config, environment, runtime, file, ...rest);
  // Older Jests take a skipped test's named snapshots for obsolete, and fail the run.
  return { ...result, snapshot: { ...result.snapshot, unchecked: 0, uncheckedKeys: [] } };
}

/**
 * @param {Block} group
 * @param {string} suite
 * @param {string[]} titles
 */
function skipListed(group, suite, titles) {
  for (const block of group.children ?? []) {
    const path = [...titles, block.name];
    if (block.children) skipListed(block, suite, path);
    else if (isSkipped(suite, nameOf(path))) block.mode = "skip";
  }
}

module.exports = runFile;
