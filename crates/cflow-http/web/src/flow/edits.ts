/** Changes to a flow. Each returns a new source and leaves the old one for undo. */

import type { CfDraft, FlowDraft, FlowNode, FlowSource } from "@/api/types";
import type { Point } from "./layout";

export type Edit = (source: FlowSource) => FlowSource;
export type Selection = { kind: "node" | "edge"; id: string } | null;

function patched<Item>(items: Item[], isTarget: (item: Item) => boolean, patch: Partial<Item>) {
  return items.map((item) => (isTarget(item) ? { ...item, ...patch } : item));
}

export const patchFlow =
  (patch: Partial<FlowDraft>): Edit =>
  (source) => ({ ...source, flowDraft: { ...source.flowDraft, ...patch } });

export const patchNode =
  (id: string, patch: Partial<FlowNode>): Edit =>
  (source) =>
    patchFlow({ nodes: patched(source.flowDraft.nodes, (node) => node.id === id, patch) })(source);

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
