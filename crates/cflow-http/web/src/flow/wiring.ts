/** Changes to a flow's shape. Each does just what it is told; `choices.ts` says what to offer. */

import type { CfDraft, FlowNode, FlowSource } from "@/api/types";
import { freeId } from "@/lib/ids";
import { canonical } from "@/lib/json";
import { type Edit, patchFlow } from "./edits";
import { conditionsOf, type Link, type Route } from "./routes";
import { roomNeeded, setStepLimit, stepLimitOf } from "./stepLimit";
import { calls, nodeById } from "./stepTypes";
import { dropUnusedCopy, flowCalledBy } from "./subflows";

/**
 * Puts the `added` links where the `removed` routes were. They take over their ids, and their place
 * among the edges, which decides the order of a step's input.
 */
export const rewire =
  (removed: Route[], added: Link[]): Edit =>
  (source) => {
    const old = source.flowDraft.edges;
    const spareIds = removed.flatMap((route) => route.edges.map(({ id }) => id));
    const edges = old.filter(({ id }) => !spareIds.includes(id));
    const firstRemoved = old.findIndex(({ id }) => spareIds.includes(id));
    let place = firstRemoved < 0 ? edges.length : firstRemoved;
    for (const link of added) {
      const { from, to } = link;
      for (const when of conditionsOf(link)) {
        const isThere = edges.some(
          (edge) =>
            edge.from === from && edge.to === to && canonical(edge.when) === canonical(when),
        );
        if (isThere || from === to) continue;
        const id =
          spareIds.shift() ??
          freeId(
            "edge",
            edges.map((edge) => edge.id),
          );
        edges.splice(place, 0, { id, from, to, when });
        place += 1;
      }
    }
    return patchFlow({ edges })(source);
  };

/** Adds a step, unconnected. A limit that just fitted the flow grows with it; any other stays. */
export const addStep =
  (node: FlowNode, capability?: CfDraft): Edit =>
  (source) => {
    const added: FlowSource = {
      flowDraft: { ...source.flowDraft, nodes: [...source.flowDraft.nodes, node] },
      cfDrafts: capability ? [...source.cfDrafts, capability] : source.cfDrafts,
    };
    const justFitted = stepLimitOf(source) === roomNeeded(source);
    return justFitted ? setStepLimit(roomNeeded(added))(added) : added;
  };

/** Removes a step, with its edges and whatever only it needed. */
export const removeStep =
  (id: string): Edit =>
  (source) => {
    const { flowDraft, cfDrafts } = source;
    const edges = flowDraft.edges.filter((edge) => edge.from !== id && edge.to !== id);
    const nodes = flowDraft.nodes
      .filter((node) => node.id !== id)
      .map((node) =>
        node.uses?.includes(id) ? { ...node, uses: node.uses.filter((used) => used !== id) } : node,
      );
    return dropUnusedCopy(flowCalledBy(nodeById(source, id)))({
      flowDraft: { ...flowDraft, nodes, edges },
      cfDrafts: cfDrafts.filter((draft) => nodes.some((node) => calls(node, draft))),
    });
  };
