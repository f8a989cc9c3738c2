import { Graph, layout } from "@dagrejs/dagre";
import type { FlowSource } from "@/api/types";
import { routesOf } from "./routes";
import { ENTRY } from "./stepTypes";

export const STEP_SIZE = { width: 232, height: 56 };
export const ENTRY_SIZE = { width: 96, height: 32 };
export const LABEL_SIZE = { width: 96, height: 20 };

export const sizeOf = (id: string) => (id === ENTRY ? ENTRY_SIZE : STEP_SIZE);

export type Point = [x: number, y: number];

export function positionOf({ flowDraft }: FlowSource, id: string): Point {
  const [x = 0, y = 0] =
    flowDraft.layout && Object.hasOwn(flowDraft.layout, id) ? (flowDraft.layout[id] ?? []) : [];
  return [x, y];
}

/** Where the layout library puts a flow's steps, and the routes between them. */
interface Drawing {
  corners: Map<string, Point>;
  /** By the id of each route: the points between its ends, and the place of its label. */
  lines: Map<string, { via: Point[]; label?: Point }>;
}

/** Equal for two flows that are drawn alike. */
function shapeOf(source: FlowSource): string {
  return JSON.stringify([
    source.flowDraft.nodes.map(({ id }) => id),
    routesOf(source).map(({ id, from, to, way }) => [id, from, to, way === "completed"]),
  ]);
}

function draw(source: FlowSource): Drawing {
  const ids = [ENTRY, ...source.flowDraft.nodes.map((node) => node.id)];
  // Dagre keys plain objects by name, so it gets indices: a step may be called `constructor`.
  const keys = new Map(ids.map((id, index) => [id, `n${index}`]));
  const graph = new Graph({ multigraph: true }).setGraph({ ranksep: 44, nodesep: 28, edgesep: 24 });
  for (const [id, key] of keys) graph.setNode(key, { ...STEP_SIZE, width: sizeOf(id).width });
  const edges = routesOf(source).flatMap((route, index) => {
    const [v, w] = [keys.get(route.from), keys.get(route.to)];
    return v && w && v !== w ? [{ route, edge: { v, w, name: `e${index}` } }] : [];
  });
  for (const { route, edge } of edges)
    graph.setEdge(edge, route.way === "completed" ? {} : { ...LABEL_SIZE, labelpos: "c" });
  layout(graph);

  const drawing: Drawing = { corners: new Map(), lines: new Map() };
  const rows = new Set<number>();
  const half = STEP_SIZE.height / 2;
  for (const [id, key] of keys) {
    const { x, y } = graph.node(key);
    const { width, height } = sizeOf(id);
    rows.add(y);
    drawing.corners.set(id, [Math.round(x - width / 2), Math.round(y + half - height)]);
  }
  for (const { route, edge } of edges) {
    const { points = [], x, y } = graph.edge(edge);
    const via: Point[] = [];
    for (const point of points.slice(1, -1)) {
      // A route goes straight through a row of steps, and turns only between the rows.
      if (rows.has(point.y)) via.push([point.x, point.y - half], [point.x, point.y + half]);
      else via.push([point.x, point.y]);
    }
    drawing.lines.set(route.id, { via, label: x === undefined ? undefined : [x, y ?? 0] });
  }
  return drawing;
}

/** The canvas asks for it after every edit, and most edits leave the shape alone. */
let latest: { shape: string; drawing: Drawing } | undefined;

export function drawingOf(source: FlowSource): Drawing {
  const shape = shapeOf(source);
  if (latest?.shape !== shape) latest = { shape, drawing: draw(source) };
  return latest.drawing;
}

/** Lays the flow out from top to bottom. */
export function arranged(source: FlowSource): FlowSource {
  const places = Object.fromEntries(drawingOf(source).corners);
  return { ...source, flowDraft: { ...source.flowDraft, layout: places } };
}

/** `after`, arranged if its shape is no longer that of `before`. */
export function arrangedIfReshaped(before: FlowSource, after: FlowSource): FlowSource {
  return shapeOf(before) === shapeOf(after) ? after : arranged(after);
}

/** Arranges a flow unless everything in it has a place. */
export function placed(source: FlowSource): FlowSource {
  const { layout: places = {}, nodes } = source.flowDraft;
  return ENTRY in places && nodes.every((node) => Object.hasOwn(places, node.id))
    ? source
    : arranged(source);
}
