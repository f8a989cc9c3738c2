import { expect, test } from "vitest";
import type { FlowSource } from "@/api/types";
import { type Choices, waysToAdd, waysToConnect, waysToRemove } from "@/flow/choices";
import { move, patchNode, type Selection, setCases } from "@/flow/edits";
import { arranged, arrangedIfReshaped } from "@/flow/layout";
import { boxOf, crosses, linesOf } from "@/flow/lines";
import { routesOf } from "@/flow/routes";
import { setStepLimit, stepLimitOf } from "@/flow/stepLimit";
import { ENTRY, nodeById } from "@/flow/stepTypes";
import { addStep } from "@/flow/wiring";
import {
  branch,
  flow,
  flowOf,
  type Pick,
  picker,
  plain,
  randomFlow,
  routeNames,
} from "./support/flows";

const SEEDS = Array.from({ length: 150 }, (_, seed) => seed);
const step = (id: string) => ({ kind: "node" as const, id });
const labels = ({ choices }: Choices) => choices.map(({ label }) => label);

/** Does what needs no question. */
function unasked({ choices }: Choices, source: FlowSource): FlowSource {
  expect(choices).toHaveLength(1);
  return choices[0]?.edit(source) ?? source;
}

/** The steps that a run comes to, if each ends as `endings` says and the others complete. */
function reached(source: FlowSource, endings: Map<string, string>): string[] {
  const { nodes, edges } = source.flowDraft;
  function isReached(id: string): boolean {
    const incoming = edges.filter(({ to }) => to === id);
    const guards = incoming.filter(({ when }) => when?.guard);
    const isTaken = ({ from, when }: (typeof edges)[number]) => {
      const ending = endings.get(from) ?? nodeById(source, from)?.cases?.[0] ?? "completed";
      return ending === (when?.caseId ?? when?.outcome ?? "completed") && isReached(from);
    };
    return id === ENTRY || (guards.length > 0 ? guards : incoming).some(isTaken);
  }
  return nodes.map(({ id }) => id).filter(isReached);
}

/** Fails unless, in a dozen runs, the two flows come to the same steps apart from `changed`. */
function expectSameRuns(before: FlowSource, after: FlowSource, changed: string, pick: Pick) {
  for (let run = 0; run < 12; run += 1) {
    const others = before.flowDraft.nodes.filter(({ id }) => id !== changed);
    const endings = new Map(
      others.map(({ id, cases }) => [id, pick(cases ?? ["completed", "completed", "failed"])]),
    );
    const stepsOf = (source: FlowSource) => reached(source, endings).filter((id) => id !== changed);
    expect(stepsOf(after)).toEqual(stepsOf(before));
  }
}

function expectReadable(source: FlowSource) {
  const lines = linesOf(source);
  expect(new Set(lines.map(({ points }) => `${points}`)).size).toBe(routesOf(source).length);
  for (const { id } of source.flowDraft.nodes) {
    const box = boxOf(source, id);
    expect(lines.filter(({ points }) => crosses(points, box))).toEqual([]);
  }
}

test("wherever a step is added, the others run when they did", () => {
  for (const pick of SEEDS.map(picker)) {
    const source = randomFlow(pick);
    const places: Selection[] = [
      null,
      step(pick(source.flowDraft.nodes).id),
      { kind: "edge", id: pick(routesOf(source)).id },
    ];
    for (const at of places) {
      for (const { edit } of waysToAdd(source, pick([plain, branch])("new"), undefined, at)
        .choices) {
        const added = edit(source);
        expectSameRuns(source, added, "new", pick);
        const ids = added.flowDraft.edges.map(({ id }) => id);
        expect(new Set(ids).size).toBe(ids.length);
      }
    }
  }
});

test("a gap that is closed without a question leaves the others running when they did", () => {
  let closed = 0;
  for (const pick of SEEDS.map(picker)) {
    const source = randomFlow(pick);
    for (const { id, kind } of source.flowDraft.nodes) {
      const ways = waysToRemove(source, step(id));
      // What only this step's choice or failure led to is left unconnected, for Check to mark.
      const decides = routesOf(source).some((it) => it.from === id && it.way === "failed");
      if (ways.choices.length > 1 || kind !== "cf-call" || decides) continue;
      expectSameRuns(source, unasked(ways, source), id, pick);
      closed += 1;
    }
  }
  expect(closed).toBeGreaterThan(100);
});

test("after any change of shape, no route lies on another or goes through a step", () => {
  for (const pick of SEEDS.slice(0, 40).map(picker)) {
    let source = arranged(randomFlow(pick));
    for (let turn = 0; turn < 3; turn += 1) {
      const anyStep = () => pick(source.flowDraft.nodes).id;
      const { choices } = pick([
        waysToAdd(source, pick([plain, branch])(`new${turn}`), undefined, step(anyStep())),
        waysToConnect(source, anyStep(), anyStep()),
        waysToRemove(source, step(anyStep())),
      ]);
      if (choices.length > 0) source = arrangedIfReshaped(source, pick(choices).edit(source));
      expectReadable(source);
    }
  }
});

test("a route goes round the steps that were dragged into one column", () => {
  const forked = flowOf(
    [branch("b"), plain("ask")],
    "$entry b",
    "b ask case:yes",
    "ask output",
    "b output case:no",
  );
  expectReadable(move({ $entry: [68, 0], b: [0, 100], ask: [0, 200], output: [0, 300] })(forked));
});

test("a step after a branch, or before a result with two routes, asks which route", () => {
  const forked = flowOf(
    [branch("b"), plain("ask")],
    "$entry b",
    "b ask case:yes",
    "ask output",
    "b output case:no",
  );
  expect(labels(waysToAdd(forked, plain("deploy"), undefined, null))).toEqual([
    "ask → Result",
    "b (no) → Result",
    "Every route into Result",
  ]);
  expect(labels(waysToAdd(forked, plain("deploy"), undefined, step("b")))).toHaveLength(2);
  expect(labels(waysToConnect(forked, "b", "ask"))).toEqual(["b (yes) → ask", "b (no) → ask"]);
});

test("a failure's route takes no new step, and does not become a success unasked", () => {
  const handled = flowOf(
    [plain("test"), plain("report")],
    "$entry test",
    "test report failed",
    "report output",
    "test output",
  );
  const added = unasked(waysToAdd(handled, plain("ask"), undefined, step("test")), handled);
  expect(routeNames(added)).toEqual([
    "$entry test",
    "test report failed",
    "report output",
    "test ask",
    "ask output",
  ]);
  const outcomes = waysToRemove(handled, step("report")).choices.map(({ edit }) =>
    routeNames(edit(handled)),
  );
  expect(outcomes).toEqual([
    ["$entry test", "test output"],
    ["$entry test", "test output always"],
  ]);
});

test("removing a new branch gives the flow back, and a step takes its capability along", () => {
  const added = unasked(waysToAdd(flow, branch("b"), undefined, null), flow);
  expect(routeNames(added).slice(1)).toEqual(["write b", "b output case:yes", "b output case:no"]);
  expect(routeNames(unasked(waysToRemove(added, step("b")), added))).toEqual(routeNames(flow));
  expect(unasked(waysToRemove(flow, step("write")), flow).cfDrafts).toEqual([]);
});

test("routes follow a renamed case and go with a removed one", () => {
  const added = unasked(waysToAdd(flow, branch("b"), undefined, null), flow);
  const changed = setCases(branch("b"), [{ id: "sure", was: "yes", condition: "" }])(added);
  expect(routeNames(changed).slice(2)).toEqual(["b output case:sure"]);
});

test("a step limit grows only if it just fitted the flow", () => {
  const each = { source: { kind: "flow-input" as const, pointer: "" } };
  expect(stepLimitOf(addStep(plain("new"))(setStepLimit(2)(flow)))).toBe(3);
  expect(stepLimitOf(addStep(plain("new"))(setStepLimit(10)(flow)))).toBe(10);
  expect(stepLimitOf(patchNode("write", { each })(setStepLimit(10)(flow)))).toBe(10);
});
