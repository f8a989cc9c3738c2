import type { CfDraft, FlowSource } from "@/api/types";
import { uniqueId } from "@/lib/ids";
import { canonical } from "@/lib/json";
import { calls, refTo } from "./stepTypes";

/** Replaces each capability, and keeps the steps that call it pointing at it. */
export function mapCapabilities(
  source: FlowSource,
  replace: (draft: CfDraft) => CfDraft,
): FlowSource {
  const pairs = source.cfDrafts.map((before) => ({ before, after: replace(before) }));
  const nodes = source.flowDraft.nodes.map((node) => {
    const pair = pairs.find(({ before }) => calls(node, before));
    return pair ? { ...node, cfRef: refTo(pair.after) } : node;
  });
  return { flowDraft: { ...source.flowDraft, nodes }, cfDrafts: pairs.map(({ after }) => after) };
}

/**
 * Gives a source the revision numbers that its save must carry. They are worked out only now, so
 * that editing and undoing need not know what has been saved.
 */
export function numbered(
  source: FlowSource,
  revision: number,
  saved: ReadonlyMap<string, CfDraft>,
): FlowSource {
  return mapCapabilities({ ...source, flowDraft: { ...source.flowDraft, revision } }, (draft) => {
    const last = saved.get(draft.cfId);
    if (!last) return draft;
    const isSame = canonical({ ...draft, revision: last.revision }) === canonical(last);
    return { ...draft, revision: isSame ? last.revision : last.revision + 1 };
  });
}

export const copyOfCapability = (draft: CfDraft): CfDraft => ({
  ...draft,
  cfId: uniqueId(draft.cfId.replace(/-[0-9a-f]{10}$/, "").slice(0, 100)),
  revision: 1,
});

/** A new draft that shares no id with `source`, so that editing one never touches the other. */
export function copyOf(source: FlowSource, flowId: string, name: string): FlowSource {
  return mapCapabilities(
    { ...source, flowDraft: { ...source.flowDraft, flowId, name, revision: 1 } },
    copyOfCapability,
  );
}

/** Equal for two sources that differ only in where their steps stand. */
export function contentKey({ flowDraft, cfDrafts }: FlowSource): string {
  return JSON.stringify([{ ...flowDraft, layout: undefined }, cfDrafts]);
}
