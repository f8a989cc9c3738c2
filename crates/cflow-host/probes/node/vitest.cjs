// Adds our reporter to Vitest's resolved configuration. `--reporter` would replace the user's.
"use strict";

const { Report, markObserved } = require("./report.cjs");
const { VitestReporter } = require("./vitest-reporter.cjs");

function install() {
  markObserved();
  const report = new Report("vitest");
  report.watchStartUp();

  // Vitest is ES modules, with nothing to patch. But in resolving its configuration it adds
  // `snapshotOptions` to it, then settles the reporters, then replaces `typecheck`.
  onNextAssignment(Object.prototype, "snapshotOptions", (config) => {
    onNextAssignment(config, "typecheck", () => {
      Reflect.get(config, "reporters")?.push(new VitestReporter(report));
    });
  });
}

/**
 * Calls `listener` once, with the object that `key` is next assigned on: `owner` or an heir.
 * @param {object} owner
 * @param {string} key
 * @param {(target: object) => void} listener
 */
function onNextAssignment(owner, key, listener) {
  const current = Reflect.get(owner, key);
  Object.defineProperty(owner, key, {
    configurable: true,
    get: () => current,
    set(value) {
      Reflect.deleteProperty(owner, key);
      this[key] = value;
      listener(this);
    },
  });
}

module.exports = { install };
