// Adds our reporter to Vitest's resolved configuration. `--reporter` would replace the user's.
"use strict";

const { onNextAssignment } = require("./assignment.cjs");
const { Report, markObserved } = require("./report.cjs");
const { VitestReporter } = require("./vitest-reporter.cjs");

function install() {
  markObserved();
  const report = new Report("vitest");
  report.watchStartUp();

  // In resolving its configuration, Vitest adds `snapshotOptions` to it, then settles the
  // reporters, then replaces `typecheck`.
  onNextAssignment(Object.prototype, "snapshotOptions", (config) => {
    onNextAssignment(config, "typecheck", () => {
      Reflect.get(config, "reporters")?.push(new VitestReporter(report));
    });
  });
}

module.exports = { install };
