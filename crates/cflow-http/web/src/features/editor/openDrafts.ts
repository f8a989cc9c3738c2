import type { Versioned } from "@/api/client";
import type { FlowSource } from "@/api/types";
import { keptName } from "@/app/workspace";
import { readKept, writeKept } from "@/lib/store";
import { OpenDraft, type Unsaved } from "./OpenDraft";

const drafts = new Map<string, { draft: OpenDraft; stopKeeping: () => void }>();

const nameOf = (root: string, flowId: string) => keptName(root, `draft.${flowId}`);

/**
 * The draft as this tab edits it, or else `saved` with what an earlier visit left unsaved. The
 * browser keeps that, so that it outlasts a reload and a restart of the server.
 */
export function openDraft(
  root: string,
  flowId: string,
  saved?: Versioned<FlowSource>,
): OpenDraft | undefined {
  const name = nameOf(root, flowId);
  const known = drafts.get(name);
  if (known) return known.draft;
  let kept = readKept<Unsaved>(name);
  const source = saved ?? (kept?.edits && { document: kept.edits.source, digest: kept.edits.base });
  if (!source) return undefined;
  const draft = new OpenDraft(source, kept);
  const stopKeeping = draft.state.subscribe(() => {
    // A tab with nothing unsaved leaves alone what another tab keeps.
    if (!kept && !draft.unsaved) return;
    kept = draft.unsaved;
    writeKept(name, kept);
  });
  drafts.set(name, { draft, stopKeeping });
  return draft;
}

export function forgetDraft(root: string, flowId: string) {
  const name = nameOf(root, flowId);
  drafts.get(name)?.stopKeeping();
  drafts.delete(name);
  writeKept(name, undefined);
}

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some(({ draft }) => draft.isDirty)) event.preventDefault();
});
