import { api, getPages, path, unlessMissing, versioned } from "@/api/client";
import type { CfDraft, FlowDraft, FlowSource } from "@/api/types";
import { goTo } from "@/app/routes";
import { dictionary } from "@/i18n/locale";
import { freeId } from "@/lib/ids";
import { canonical } from "@/lib/json";
import { copyOfCapability, mapCapabilities } from "./revisions";

const t = dictionary({
  taken: ["There is already a draft with the id {id}.", "已存在标识为 {id} 的草稿。"],
});

export const draftRoute = (flowId: string) => path`/flow-drafts/${flowId}`;

export const findDraft = (flowId: string) =>
  unlessMissing(versioned.get<FlowSource>(draftRoute(flowId)));

const allDrafts = async () => (await getPages<FlowDraft>("/flow-drafts", Infinity)).items;

/** `wanted` if no draft has that id, and else the first free one of `wanted-2` and so on. */
export async function freeFlowId(wanted: string): Promise<string> {
  const taken = (await allDrafts()).map(({ flowId }) => flowId);
  return taken.includes(wanted) ? freeId(wanted, [...taken, `${wanted}-1`]) : wanted;
}

/** Saves `source` under an id that no draft has yet, and opens it. */
export async function openUnderId({ flowDraft, cfDrafts }: FlowSource, flowId: string) {
  if (await findDraft(flowId)) throw new Error(t.taken({ id: flowId }));
  await api.put(draftRoute(flowId), { flowDraft: { ...flowDraft, flowId, revision: 1 }, cfDrafts });
  goTo("flows", flowId);
}

/**
 * Saves `source` as a new draft and opens it. A capability's id is part of the content hash, so it
 * is changed only if an edit here would otherwise reach another draft.
 */
export async function openAsNewDraft(source: FlowSource, flowId = source.flowDraft.flowId) {
  const nodes = (await allDrafts()).flatMap((draft) => draft.nodes);
  const { items: saved } = await getPages<CfDraft>("/cf-drafts", Infinity);
  const isTaken = (draft: CfDraft) =>
    nodes.some(({ cfRef }) => cfRef?.cfId === draft.cfId) ||
    saved.some((it) => it.cfId === draft.cfId && canonical(it) !== canonical(draft));
  const own = mapCapabilities(source, (draft) =>
    isTaken(draft) ? copyOfCapability(draft) : draft,
  );
  await openUnderId(own, flowId);
}
