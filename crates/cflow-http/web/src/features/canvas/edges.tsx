import { BaseEdge, type Edge, type EdgeProps } from "@xyflow/react";
import { memo } from "react";
import type { Point } from "@/flow/layout";
import type { Line } from "@/flow/lines";

/** A connection point stands out of its step by less than this. */
const HANDLE_REACH = 8;

export type RouteData = Pick<Line, "points" | "label">;

/** Each stretch leaves and arrives upright, so that it stays in the rectangle that it spans. */
function pathThrough(points: Point[]): string {
  const stretches = points.slice(1).map(([x, y], index) => {
    const [lastX, lastY] = points[index] ?? [x, y];
    const middle = (lastY + y) / 2;
    return `C${lastX},${middle} ${x},${middle} ${x},${y}`;
  });
  return `M${points[0]} ${stretches.join(" ")}`;
}

function isNear([x, y]: Point, other?: Point): boolean {
  return other !== undefined && Math.hypot(x - other[0], y - other[1]) < HANDLE_REACH;
}

function RouteEdge({ data, label, markerEnd, ...ends }: EdgeProps<Edge<RouteData>>) {
  const start: Point = [ends.sourceX, ends.sourceY];
  const end: Point = [ends.targetX, ends.targetY];
  // While a step is dragged, its routes follow it directly.
  const isAtRest = data && isNear(start, data.points[0]) && isNear(end, data.points.at(-1));
  const via = isAtRest ? data.points.slice(1, -1) : [];
  const [labelX, labelY] = isAtRest
    ? data.label
    : [(start[0] + end[0]) / 2, (start[1] + end[1]) / 2];
  const path = pathThrough([start, ...via, end]);
  return <BaseEdge {...{ path, label, labelX, labelY, markerEnd }} />;
}

export const EDGE_TYPES = { route: memo(RouteEdge) };
