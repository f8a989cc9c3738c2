import { api, basedOn } from "@/api/client";
import { useSurroundings } from "@/app/workspace";
import { conversationOf } from "@/features/assistant/conversation";
import { useEditor } from "@/features/editor/context";
import { forgetDraft } from "@/features/editor/openDrafts";
import { draftRoute, openUnderId } from "@/flow/drafts";
import { FlowIdDialog } from "@/flow/FlowIdDialog";
import { common } from "@/i18n/common";
import { DialogButton } from "@/ui/Dialog";
import { t } from "./text";

/** The flow's id, and a way to change it. */
export function FlowId() {
  const { draft, source } = useEditor();
  const { root } = useSurroundings().workspace;
  const { flowId } = source.flowDraft;

  // The old draft goes only once the new one is saved.
  async function moveTo(newId: string) {
    if (newId === flowId) return;
    const saved = await draft.save();
    await openUnderId(saved.document, newId);
    conversationOf(root, newId).set(conversationOf(root, flowId).get());
    forgetDraft(root, flowId);
    await api.delete(basedOn(draftRoute(flowId), saved.digest));
  }

  return (
    <div className="row">
      <small className="grow">
        {common.id} <code>{flowId}</code>
      </small>
      <DialogButton
        look="quiet"
        disabled={draft.invalid.length > 0}
        dialog={(close) => (
          <FlowIdDialog
            title={t.changeId}
            body={t.changeIdBody}
            suggestion={flowId}
            onChosen={moveTo}
            onClose={close}
          />
        )}
      >
        {t.changeId}
      </DialogButton>
    </div>
  );
}
