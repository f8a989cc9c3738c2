import type { FlowSource } from "@/api/types";
import { OpenDraft } from "./OpenDraft";

const drafts = new Map<string, OpenDraft>();

export function openDraft(saved: FlowSource): OpenDraft {
  const draft = drafts.get(saved.flowDraft.flowId) ?? new OpenDraft(saved);
  drafts.set(saved.flowDraft.flowId, draft);
  return draft;
}

export const forgetDraft = (flowId: string) => drafts.delete(flowId);

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.isDirty)) event.preventDefault();
});
