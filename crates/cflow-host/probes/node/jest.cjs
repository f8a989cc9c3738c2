// Adds our reporter to Jest's resolved configuration. `--reporters` would replace the user's.
"use strict";

const Module = require("node:module");
const { dirname } = require("node:path");
const JestReporter = require("./jest-reporter.cjs");
const { filesToSkip, isNarrowed, markObserved, mayBeEmpty } = require("./report.cjs");

/**
 * @typedef {object} Configs What is used here of the answer of jest-config's `readConfigs`.
 * @property {{ reporters?: [string, object][], updateSnapshot: string }} globalConfig
 * @property {Project[]} configs
 *
 * @typedef {object} Project
 * @property {string[]} testPathIgnorePatterns
 * @property {string} testRunner
 * @property {string[]} transformIgnorePatterns
 */

const CIRCUS = /\/jest-circus\/(build\/)?runner\.js$/;

function install() {
  markObserved();
  JestReporter.report.watchStartUp();

  const loader = /** @type {{ _load: (request: string, ...rest: unknown[]) => object }} */ (
    /** @type {unknown} */ (Module)
  );
  const load = loader._load;
  loader._load = function (request, ...rest) {
    const exports = load.call(this, request, ...rest);
    return request === "jest-config" ? withAdjustedConfigs(exports) : exports;
  };
}

/**
 * @param {object} jestConfig The module, whose own exports are read-only.
 */
function withAdjustedConfigs(jestConfig) {
  /** @param {unknown[]} args */
  const readConfigs = async (...args) =>
    adjust(await Reflect.get(jestConfig, "readConfigs")(...args));
  return Object.defineProperties(
    {},
    {
      ...Object.getOwnPropertyDescriptors(jestConfig),
      readConfigs: { value: readConfigs, enumerable: true },
    },
  );
}

/**
 * @param {Configs} resolved
 * @returns {Configs}
 */
function adjust(resolved) {
  const { globalConfig, configs } = resolved;
  /** @type {[string, object]} */
  const reporter = [require.resolve("./jest-reporter.cjs"), {}];
  const ignored = filesToSkip().map((file) => `^${escapePattern(file)}$`);
  // Told to update snapshots, Jest may delete those of a skipped test.
  const skipsTests = isNarrowed() && globalConfig.updateSnapshot !== "all";
  return {
    ...resolved,
    globalConfig: Object.freeze({
      ...globalConfig,
      bail: 0,
      reporters: [...(globalConfig.reporters ?? [["default", {}]]), reporter],
      ...(mayBeEmpty() && { passWithNoTests: true }),
      ...(isNarrowed() && { coverageThreshold: undefined }),
    }),
    configs: configs.map((config) =>
      Object.freeze({
        ...config,
        testPathIgnorePatterns: [...config.testPathIgnorePatterns, ...ignored],
        ...(skipsTests && CIRCUS.test(config.testRunner) && skippingRunner(config)),
      }),
    ),
  };
}

/**
 * The settings that put jest-test-runner.cjs in front of a project's test runner.
 * @param {Project} project
 */
function skippingRunner({ testRunner, transformIgnorePatterns }) {
  const ours = require.resolve("./jest-test-runner.cjs");
  return {
    testRunner: ours,
    cflowTestRunner: testRunner,
    transformIgnorePatterns: [...transformIgnorePatterns, `^${escapePattern(dirname(ours))}/`],
  };
}

/** @param {string} path */
function escapePattern(path) {
  return path.replace(/[^\w/]/g, "\\$&");
}

module.exports = { install };
