/** Changes to a flow. Each returns a new source and leaves the old one for undo. */

import type { CfDraft, FlowDraft, FlowEdge, FlowNode, FlowSource } from "@/api/types";
import { freeId } from "@/lib/ids";
import { type Point, positionOf, ROW_HEIGHT, STEP_SIZE } from "./layout";
import { calls, ENTRY } from "./stepTypes";

export type Edit = (source: FlowSource) => FlowSource;
export type Selection = { kind: "node" | "edge"; id: string } | null;

const DEFAULT_DISPATCHES = 32;
/** How long a list is only shows at run time, so a step with `each` is given room for this many. */
const ITEMS_PER_LIST = 1000;

function patched<Item>(items: Item[], isTarget: (item: Item) => boolean, patch: Partial<Item>) {
  return items.map((item) => (isTarget(item) ? { ...item, ...patch } : item));
}

export const patchFlow =
  (patch: Partial<FlowDraft>): Edit =>
  (source) => ({ ...source, flowDraft: { ...source.flowDraft, ...patch } });

export const patchNode =
  (id: string, patch: Partial<FlowNode>): Edit =>
  (source) => {
    const changed = patchFlow({
      nodes: patched(source.flowDraft.nodes, (node) => node.id === id, patch),
    })(source);
    return patch.each ? withRoomToRun(changed) : changed;
  };

export const patchEdge =
  (id: string, patch: Partial<FlowEdge>): Edit =>
  (source) =>
    patchFlow({ edges: patched(source.flowDraft.edges, (edge) => edge.id === id, patch) })(source);

export const patchCapability =
  (cfId: string, patch: Partial<CfDraft>): Edit =>
  (source) => ({
    ...source,
    cfDrafts: patched(source.cfDrafts, (draft) => draft.cfId === cfId, patch),
  });

export const move =
  (places: Record<string, Point>): Edit =>
  (source) =>
    patchFlow({ layout: { ...source.flowDraft.layout, ...places } })(source);

function withRoomToRun(source: FlowSource): FlowSource {
  const { nodes, limits } = source.flowDraft;
  const needed = nodes.reduce((sum, node) => sum + (node.each ? ITEMS_PER_LIST : 1), 0);
  if (needed <= (limits.maxNodeDispatches ?? DEFAULT_DISPATCHES)) return source;
  return patchFlow({ limits: { ...limits, maxNodeDispatches: needed } })(source);
}

/** An edge from a branch takes the first case that has none yet. */
export const connect =
  (from: string, to: string): Edit =>
  (source) => {
    const { nodes, edges } = source.flowDraft;
    const leaving = edges.filter((edge) => edge.from === from);
    const cases = nodes.find((node) => node.id === from)?.cases ?? [];
    const caseId =
      cases.find((id) => !leaving.some((edge) => edge.when?.caseId === id)) ?? cases[0];
    if (from === to || leaving.some((edge) => edge.to === to && edge.when?.caseId === caseId))
      return source;
    const when = caseId === undefined ? undefined : { outcome: "branch-case" as const, caseId };
    return patchFlow({
      edges: [
        ...edges,
        {
          id: freeId(
            "edge",
            edges.map((edge) => edge.id),
          ),
          from,
          to,
          when,
        },
      ],
    })(source);
  };

/** The edge that a new step goes into: at the selection, or else just before the result. */
function edgeToSplit({ nodes, edges }: FlowDraft, at: Selection): FlowEdge | undefined {
  const output = nodes.find((node) => node.kind === "output");
  if (at && at.id !== output?.id)
    return edges.find((edge) => (at.kind === "edge" ? edge.id : edge.from) === at.id);
  return edges.find((edge) => edge.to === output?.id);
}

/** Adds a step where it keeps the flow connected, and moves what follows out of its way. */
export const addStep =
  (node: FlowNode, capability: CfDraft | undefined, at: Selection): Edit =>
  (source) => {
    const { nodes } = source.flowDraft;
    const split = node.kind === "output" ? undefined : edgeToSplit(source.flowDraft, at);
    const cfDrafts = capability ? [...source.cfDrafts, capability] : source.cfDrafts;
    const edits = [patchFlow({ nodes: [...nodes, node] }), withRoomToRun];
    if (split) {
      const [x, y] = positionOf(source, split.to);
      const lower = nodes
        .map(({ id }) => [id, positionOf(source, id)] as const)
        .filter(([, place]) => place[1] >= y);
      const shifted = lower.map(([id, [left, top]]): [string, Point] => [
        id,
        [left, top + ROW_HEIGHT],
      ]);
      edits.push(
        move({ ...Object.fromEntries(shifted), [node.id]: [x, y] }),
        patchEdge(split.id, { to: node.id }),
      );
      edits.push(
        ...Array.from({ length: node.cases?.length ?? 1 }, () => connect(node.id, split.to)),
      );
    } else {
      const anchor = at?.kind === "node" ? at.id : (nodes.at(-1)?.id ?? ENTRY);
      const [x, y] = positionOf(source, anchor);
      edits.push(move({ [node.id]: [x + STEP_SIZE.width + 28, y + ROW_HEIGHT] }));
      if (at && nodes.find(({ id }) => id === anchor)?.kind !== "output")
        edits.push(connect(anchor, node.id));
    }
    return edits.reduce((changed, edit) => edit(changed), { ...source, cfDrafts });
  };

/** Removes an edge or a step. If all that followed the step is one other, the gap is closed. */
export const remove =
  ({ kind, id }: NonNullable<Selection>): Edit =>
  (source) => {
    const { flowDraft } = source;
    if (kind === "edge")
      return patchFlow({ edges: flowDraft.edges.filter((edge) => edge.id !== id) })(source);
    if (id === ENTRY) return source;
    const [heir, ...others] = new Set(
      flowDraft.edges.filter((edge) => edge.from === id).map((edge) => edge.to),
    );
    const rerouted =
      heir && others.length === 0
        ? patched(flowDraft.edges, (edge) => edge.to === id, { to: heir })
        : flowDraft.edges;
    const edges = rerouted.filter((edge) => edge.from !== id && edge.to !== id);
    const nodes = flowDraft.nodes
      .filter((node) => node.id !== id)
      .map((node) =>
        node.uses?.includes(id) ? { ...node, uses: node.uses.filter((used) => used !== id) } : node,
      );
    const layout = Object.fromEntries(
      Object.entries(flowDraft.layout ?? {}).filter(([key]) => key !== id),
    );
    return {
      flowDraft: { ...flowDraft, nodes, edges, layout },
      cfDrafts: source.cfDrafts.filter((draft) => nodes.some((node) => calls(node, draft))),
    };
  };

export interface Case {
  id: string;
  condition: string;
  /** The id that it had before this edit. */
  was?: string;
}

/** Sets a branch's cases. Its edges and its default follow a renamed case, and go with a removed one. */
export const setCases =
  (branch: FlowNode, cases: Case[]): Edit =>
  (source) => {
    const renamed = (old?: string | null) =>
      cases.find(({ was }) => was !== undefined && was === old)?.id;
    const edges = source.flowDraft.edges.flatMap((edge) => {
      if (edge.from !== branch.id || edge.when?.outcome !== "branch-case") return [edge];
      const caseId = renamed(edge.when.caseId);
      return caseId === undefined ? [] : [{ ...edge, when: { ...edge.when, caseId } }];
    });
    const hasProse = cases.some(({ condition }) => condition);
    return patchNode(branch.id, {
      cases: cases.map(({ id }) => id),
      caseConditions: hasProse
        ? Object.fromEntries(cases.map(({ id, condition }) => [id, condition]))
        : undefined,
      defaultCase: renamed(branch.defaultCase),
    })(patchFlow({ edges })(source));
  };
