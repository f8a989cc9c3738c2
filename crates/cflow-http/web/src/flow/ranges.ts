/**
 * What the server allows for the numbers of a flow, in the units that the forms show.
 * `tests/ranges.test.ts` tries each end on the compiler.
 */

const MAX_SECONDS = 30 * 24 * 3600;

export const RANGES = {
  rounds: [1, 10_000],
  tries: [1, 100],
  gateTries: [1, 10],
  timeoutSeconds: [0.001, MAX_SECONDS],
  backoffSeconds: [0, MAX_SECONDS],
  concurrency: [1, 1024],
  dispatches: [1, Infinity],
} as const;
