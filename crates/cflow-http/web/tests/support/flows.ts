/** Flows for the tests that need no browser. */

import type { CfDraft, FlowNode, FlowSource } from "@/api/types";
import { type Link, routesOf, type Way, waysOut } from "@/flow/routes";
import { ENTRY, refTo } from "@/flow/stepTypes";
import { rewire } from "@/flow/wiring";

export const task: CfDraft = {
  cfId: "task",
  revision: 1,
  name: "Write",
  does: "Write it.",
  effects: [],
};

export const plain = (id: string): FlowNode => ({ id, kind: "cf-call" });
export const branch = (id: string): FlowNode => ({ id, kind: "branch", cases: ["yes", "no"] });
const result: FlowNode = { id: "output", kind: "output" };

function wired(nodes: FlowNode[], links: Link[]): FlowSource {
  const flowDraft = { flowId: "flow", revision: 1, name: "Flow", objective: "", limits: {} };
  return rewire(
    [],
    links,
  )({ flowDraft: { ...flowDraft, nodes: [...nodes, result], edges: [] }, cfDrafts: [] });
}

/** A flow of `nodes` and a result, with routes written as `from to` or `from to way`. */
export function flowOf(nodes: FlowNode[], ...routes: string[]): FlowSource {
  const links = routes.map((route) => {
    const [from = "", to = "", way = "completed"] = route.split(" ");
    return { from, to, way: way as Way, isGuard: false };
  });
  return wired(nodes, links);
}

/** The routes of a flow, as `flowOf` takes them. */
export const routeNames = (source: FlowSource) =>
  routesOf(source).map(({ from, to, way }) => `${from} ${to} ${way}`.replace(" completed", ""));

export const flow: FlowSource = {
  ...flowOf([{ ...plain("write"), cfRef: refTo(task) }], "$entry write", "write output"),
  cfDrafts: [task],
};

export type Pick = <Item>(items: readonly Item[]) => Item;

/** Picks items at random, and the same ones for the same seed. */
export function picker(seed: number): Pick {
  let state = seed;
  return <Item>(items: readonly Item[]) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[(state >>> 12) % items.length] as Item;
  };
}

/** A flow without cycles, with branches, parallel routes, failure routes and guards. */
export function randomFlow(pick: Pick): FlowSource {
  const nodes = Array.from({ length: pick([2, 4, 6, 8]) }, (_, index) =>
    pick([plain, plain, branch])(`s${index}`),
  );
  const links: Link[] = [{ from: ENTRY, to: "s0", way: "completed", isGuard: false }];
  for (const [index, node] of nodes.entries()) {
    const later = [...nodes.slice(index + 1, index + 4), result];
    const extras: Way[] =
      node.kind === "branch" ? [] : pick([[], [], ["failed"], ["always"], ["completed"]]);
    for (const way of [...waysOut(node), ...extras])
      links.push({
        from: node.id,
        to: pick(later).id,
        way,
        isGuard: pick([0, 1, 2, 3, 4, 5]) === 0,
      });
    if (!links.some(({ to }) => to === node.id))
      links.push({ from: ENTRY, to: node.id, way: "completed", isGuard: false });
  }
  return wired(nodes, links);
}
