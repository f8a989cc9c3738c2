import { BaseEdge, type Edge, type EdgeProps, getSmoothStepPath } from "@xyflow/react";
import { memo } from "react";

/** How far from a step an edge turns. It is half the gap between two rows. */
const TURN = 20;

/**
 * An edge that turns next to the step at which routes part, or else next to the one at which they
 * meet. Its long stretch then lies in the column that the layout left free for it.
 */
function RouteEdge(edge: EdgeProps<Edge<{ isFork: boolean }>>) {
  const { sourceY, targetX, targetY, label } = edge;
  const goesDown = targetY - sourceY >= TURN;
  const turnY = edge.data?.isFork || label ? sourceY + TURN / 1.5 : targetY - TURN;
  const [path, x, y] = getSmoothStepPath({
    ...edge,
    borderRadius: 10,
    offset: 4,
    centerY: goesDown ? turnY : undefined,
  });
  const labelPlace = goesDown
    ? { labelX: targetX, labelY: Math.min(turnY + TURN, targetY) }
    : { labelX: x, labelY: y };
  return <BaseEdge path={path} label={label} markerEnd={edge.markerEnd} {...labelPlace} />;
}

export const EDGE_TYPES = { route: memo(RouteEdge) };
