/** The forms allow exactly the numbers that the compiler does. */

import { expect } from "vitest";
import { RANGES } from "@/flow/ranges";
import { test } from "./support/fixtures";

const withStep = (step: object) => ({ steps: [{ id: "step", ...step }] });
const withCommand = (settings: object) => withStep({ run: "true", ...settings });
const inMillis = (seconds: number) => `${Math.round(seconds * 1000)}ms`;

type Name = keyof typeof RANGES;

/** For each range, a flow that has the number, and the least by which two such numbers differ. */
const CASES: Record<Name, [(value: number) => object, number]> = {
  rounds: [(max) => withStep({ flow: "./leaf.json", repeat: { max } }), 1],
  tries: [(retry) => withCommand({ retry }), 1],
  gateTries: [
    (attempts) =>
      withStep({ agent: "scripted", does: "Do it.", gate: { scope: ["src"], attempts } }),
    1,
  ],
  timeoutSeconds: [(seconds) => withCommand({ timeout: inMillis(seconds) }), 0.001],
  backoffSeconds: [(seconds) => withCommand({ retry: { backoff: inMillis(seconds) } }), 0.001],
  concurrency: [(maxConcurrency) => ({ ...withCommand({}), limits: { maxConcurrency } }), 1],
  dispatches: [(maxNodeDispatches) => ({ ...withCommand({}), limits: { maxNodeDispatches } }), 1],
};

/** Stands for "any number", in a range without an upper end. */
const LARGE = 1e9;

test.for(Object.keys(CASES) as Name[])("the range of %s is the compiler's", (name, { project }) => {
  project.scriptAgent([]);
  project.write("leaf.json", JSON.stringify({ name: "leaf", ...withCommand({}) }));
  const [flowWith, step] = CASES[name];
  const compiles = (value: number) => {
    const file = project.write("flow.json", JSON.stringify({ name: "flow", ...flowWith(value) }));
    return project.cli("flow", "check", file, "--json").ok;
  };
  const [min, max] = RANGES[name];
  expect([min - step, min].map(compiles)).toEqual([false, true]);
  if (max === Infinity) expect(compiles(LARGE)).toBe(true);
  else expect([max, max + step].map(compiles)).toEqual([true, false]);
});
