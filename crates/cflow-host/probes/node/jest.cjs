// Adds our reporter to Jest's resolved configuration. `--reporters` would replace the user's.
"use strict";

const Module = require("node:module");
const JestReporter = require("./jest-reporter.cjs");
const { filesToSkip, isNarrowed, markObserved, mayBeEmpty } = require("./report.cjs");

/**
 * @typedef {object} Configs What is used here of the answer of jest-config's `readConfigs`.
 * @property {{ reporters?: [string, object][] }} globalConfig
 * @property {{ testPathIgnorePatterns: string[] }[]} configs One for each project.
 */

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
  const ignored = filesToSkip().map((file) => `^${file.replace(/[^\w/]/g, "\\$&")}$`);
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
      }),
    ),
  };
}

module.exports = { install };
