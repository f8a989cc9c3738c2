import { openAsNewDraft } from "@/flow/drafts";
import { common } from "@/i18n/common";
import { useStore } from "@/lib/store";
import { Button } from "@/ui/Button";
import { Failure } from "@/ui/Findings";
import { useEditor } from "./context";
import { isConflict } from "./OpenDraft";
import { forgetDraft } from "./openDrafts";
import { t } from "./text";

/** Says why a save failed, and offers the ways out that lose nothing. */
export function SaveTrouble() {
  const { draft, source } = useEditor();
  const { error } = useStore(draft.state);
  if (!error) return null;

  async function saveCopy() {
    await openAsNewDraft(source, t.copyName({ name: source.flowDraft.name }));
    forgetDraft(source.flowDraft.flowId);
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
      <span className="grow">{t.conflict}</span>
      <Button onClick={draft.reload}>{t.loadTheirs}</Button>
      <Button look="primary" onClick={saveCopy}>
        {t.saveCopy}
      </Button>
    </div>
  );
}
