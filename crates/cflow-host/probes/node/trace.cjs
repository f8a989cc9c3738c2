// Takes the reports of the markers that cflow puts into changed code, in a traced run.
"use strict";

// Taken now, before a test can mock the file system or clear the environment.
const { openSync, writeSync } = require("node:fs");
const file = openSync(process.env.CFLOW_TRACE ?? "", "a");
const ownTestFile = process.env.NODE_TEST_CONTEXT ? process.argv[1] : "";

/** @type {Set<string>} */
const seen = new Set();

/**
 * The global object of the code that was reached, as Vitest and Jest equip it.
 * @typedef {object} Realm
 * @property {{ filepath?: string }} [__vitest_worker__]
 * @property {{ getState?: () => { testPath?: string } }} [expect]
 */

/**
 * @param {number} marker
 * @param {Realm} realm
 */
function cflowReport(marker, realm) {
  const testFile = realm.__vitest_worker__?.filepath ?? realm.expect?.getState?.().testPath;
  const line = `${marker}\t${testFile ?? ownTestFile}\t\n`;
  if (seen.has(line)) return;
  seen.add(line);
  writeSync(file, line);
}

// Of all globals, `process` alone reaches into every runner's sandbox.
Object.assign(process, { cflowReport });
