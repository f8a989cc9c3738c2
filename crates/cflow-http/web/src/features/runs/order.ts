import type { FlowPlan, StepState } from "@/api/types";

/** For each node, how many steps lie before it on its longest route. */
function depthsOf({ nodes, edges }: FlowPlan): number[] {
  const depths = nodes.map(() => 0);
  // A plan has no cycle, so this comes to rest.
  for (let hasMoved = true; hasMoved;) {
    hasMoved = false;
    for (const { from, to } of edges) {
      const depth = from === "$entry" ? 0 : (depths[from] ?? 0) + 1;
      if (depth <= (depths[to] ?? 0)) continue;
      depths[to] = depth;
      hasMoved = true;
    }
  }
  return depths;
}

/** Each step after those that lead to it. A plan has them in the order in which they were added. */
export function inFlowOrder(steps: StepState[], plan: FlowPlan): StepState[] {
  const depths = depthsOf(plan);
  return steps.toSorted((a, b) => (depths[a.node] ?? 0) - (depths[b.node] ?? 0));
}
