/** The line that each route is drawn along, wherever the steps have been dragged. */

import type { FlowSource } from "@/api/types";
import { drawingOf, LABEL_SIZE, type Point, positionOf, sizeOf } from "./layout";
import { type Route, routesOf } from "./routes";
import { ENTRY } from "./stepTypes";

/** How far a detour keeps from the steps. */
const CLEARANCE = 12;

export interface Line {
  route: Route;
  /** From the foot of one step to the head of the other. */
  points: Point[];
  label: Point;
}

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export function boxOf(source: FlowSource, id: string): Box {
  const [left, top] = positionOf(source, id);
  const { width, height } = sizeOf(id);
  return { left, top, right: left + width, bottom: top + height };
}

/** Whether the rectangle that some stretch of a line spans reaches into `box`. */
export function crosses(points: Point[], box: Box): boolean {
  return points.some(([x, y], index) => {
    const [nextX, nextY] = points[index + 1] ?? [x, y];
    const isBeside = Math.max(x, nextX) <= box.left + 1 || Math.min(x, nextX) >= box.right - 1;
    return !isBeside && Math.max(y, nextY) > box.top + 1 && Math.min(y, nextY) < box.bottom - 1;
  });
}

/** Round the right of every step between the two ends. Each `lane` lies further out. */
function detour(start: Point, end: Point, boxes: Box[], lane: number): Omit<Line, "route"> {
  const gap = CLEARANCE + (lane % 3) * 4;
  const [below, above] = [start[1] + gap, end[1] - gap];
  const passed = boxes.filter(
    ({ top, bottom }) => bottom >= Math.min(start[1], above) && top <= Math.max(below, end[1]),
  );
  const x = Math.max(...passed.map(({ right }) => right)) + (LABEL_SIZE.width / 2) * (lane + 1);
  return {
    points: [start, [start[0], below], [x, below], [x, above], [end[0], above], end],
    label: [x, (below + above) / 2],
  };
}

/**
 * A route keeps to the lane that the layout gave it. If its steps were moved, it goes straight. If
 * that is upwards, through a step or along another route, it goes round.
 */
export function linesOf(source: FlowSource): Line[] {
  const drawing = drawingOf(source);
  const boxes = [ENTRY, ...source.flowDraft.nodes.map(({ id }) => id)].map((id) =>
    boxOf(source, id),
  );
  const isInPlace = (id: string) => `${drawing.corners.get(id)}` === `${positionOf(source, id)}`;
  const taken = new Set<string>();
  const lines: Line[] = [];
  let detours = 0;
  for (const route of routesOf(source)) {
    const [from, to] = [boxOf(source, route.from), boxOf(source, route.to)];
    const start: Point = [(from.left + from.right) / 2, from.bottom];
    const end: Point = [(to.left + to.right) / 2, to.top];
    const lane = [route.from, route.to].every(isInPlace) ? drawing.lines.get(route.id) : undefined;
    const points = [start, ...(lane?.via ?? []), end];
    if (end[1] > start[1] && !taken.has(`${points}`) && !boxes.some((it) => crosses(points, it))) {
      const label = lane?.label ?? [(start[0] + end[0]) / 2, (start[1] + end[1]) / 2];
      taken.add(`${points}`);
      lines.push({ route, points, label });
    } else {
      lines.push({ route, ...detour(start, end, boxes, detours) });
      detours += 1;
    }
  }
  return lines;
}
