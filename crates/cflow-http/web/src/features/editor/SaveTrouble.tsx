import { goTo } from "@/app/routes";
import { useSurroundings } from "@/app/workspace";
import { freeFlowId, openAsNewDraft } from "@/flow/drafts";
import { patchFlow } from "@/flow/edits";
import { common } from "@/i18n/common";
import { useStore } from "@/lib/store";
import { Button } from "@/ui/Button";
import { Failure } from "@/ui/Findings";
import { useEditor } from "./context";
import { Conflict, isConflict } from "./OpenDraft";
import { forgetDraft } from "./openDrafts";
import { t } from "./text";

/** Says why a save failed, and offers the ways out that lose nothing. */
export function SaveTrouble() {
  const { draft, source } = useEditor();
  const { error } = useStore(draft.state);
  const { root } = useSurroundings().workspace;
  const { flowId, name } = source.flowDraft;
  const isDeleted = error instanceof Conflict && error.isDeleted;
  if (!error) return null;

  async function saveCopy() {
    const copy = patchFlow({ name: t.copyName({ name }) })(source);
    await openAsNewDraft(copy, await freeFlowId(`${flowId}-copy`));
    forgetDraft(root, flowId);
  }

  function discard() {
    forgetDraft(root, flowId);
    goTo("flows");
  }

  if (!isConflict(error)) {
    return (
      <div className="banner bad">
        <div className="grow">
          <Failure error={error} />
        </div>
        <Button onClick={draft.save}>{common.retry}</Button>
      </div>
    );
  }
  return (
    <div className="banner warn" role="alert">
      <span className="grow">{isDeleted ? t.deletedElsewhere : t.conflict}</span>
      {isDeleted ? (
        <Button onClick={discard}>{common.discard}</Button>
      ) : (
        <Button onClick={draft.reload}>{t.loadTheirs}</Button>
      )}
      <Button look="primary" onClick={saveCopy}>
        {t.saveCopy}
      </Button>
    </div>
  );
}
