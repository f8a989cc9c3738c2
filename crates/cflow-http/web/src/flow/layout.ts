import { Graph, layout } from "@dagrejs/dagre";
import type { FlowSource } from "@/api/types";
import { ENTRY } from "./stepTypes";

export const STEP_SIZE = { width: 232, height: 56 };
export const ENTRY_SIZE = { width: 96, height: 32 };
const GAP = 40;
export const ROW_HEIGHT = STEP_SIZE.height + GAP;

export type Point = [x: number, y: number];

export function positionOf({ flowDraft }: FlowSource, id: string): Point {
  const [x = 0, y = 0] =
    flowDraft.layout && Object.hasOwn(flowDraft.layout, id) ? (flowDraft.layout[id] ?? []) : [];
  return [x, y];
}

/** Lays the flow out from top to bottom. */
export function arranged(source: FlowSource): FlowSource {
  const { nodes, edges } = source.flowDraft;
  const ids = [ENTRY, ...nodes.map((node) => node.id)];
  // Dagre keys plain objects by name, so it gets indices: a step may be called `constructor`.
  const keys = new Map(ids.map((id, index) => [id, `n${index}`]));
  const graph = new Graph().setGraph({ ranksep: GAP, nodesep: 28 });
  for (const [id, key] of keys) graph.setNode(key, { ...(id === ENTRY ? ENTRY_SIZE : STEP_SIZE) });
  for (const edge of edges) {
    const [from, to] = [keys.get(edge.from), keys.get(edge.to)];
    // A labelled edge needs room for its label.
    if (from && to)
      graph.setEdge(from, to, edge.when ? { width: 60, height: 24, labelpos: "c" } : {});
  }
  layout(graph);
  const corners = [...keys].map(([id, key]): [string, Point] => {
    const { x, y, width, height } = graph.node(key);
    return [id, [x - width / 2, y - height / 2]];
  });
  return { ...source, flowDraft: { ...source.flowDraft, layout: Object.fromEntries(corners) } };
}

/** Arranges a flow unless everything in it has a place. */
export function placed(source: FlowSource): FlowSource {
  const { layout: places = {}, nodes } = source.flowDraft;
  return ENTRY in places && nodes.every((node) => Object.hasOwn(places, node.id))
    ? source
    : arranged(source);
}
