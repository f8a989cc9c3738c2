// Loaded into every Node process through NODE_OPTIONS. Picks the probe that fits it, if any.
"use strict";

const { realpathSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");

/** The scripts that start a runner, each with the module that observes it. */
const PROBES = [
  { script: /\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/, probe: "./jest.cjs" },
  { script: /\/(vitest\.mjs|vitest\/dist\/cli\.js)$/, probe: "./vitest.cjs" },
  { script: /\/mocha\/(bin\/(_?mocha|mocha\.js)|lib\/cli\/cli\.js)$/, probe: "./mocha.cjs" },
  { script: /\/turbo\/bin\/turbo$/, probe: "./turbo.cjs" },
];

/** @returns {string} The real path of the main script, which is often a link in `.bin`. */
function mainScript() {
  const script = process.argv[1] ?? "";
  try {
    return script && realpathSync(script);
  } catch {
    return script;
  }
}

function install() {
  if (process.env.CFLOW_TRACE) require("./trace.cjs");
  if (isMainThread && process.env.CFLOW_RUN && !process.env.CFLOW_OBSERVED) {
    const script = mainScript();
    const match = PROBES.find((candidate) => candidate.script.test(script.replaceAll("\\", "/")));
    require(match?.probe ?? "./node-test.cjs").install(script);
  } else if (process.env.CFLOW_VITEST_WORKER) {
    require("./vitest-worker.cjs").install();
  }
}

// Deno loads this file too, and would fail a test that has no leave to read the environment.
if (!("Deno" in globalThis)) install();
