import { useEffect } from "react";
import { isConflict, type OpenDraft } from "./OpenDraft";

const IDLE_MS = 700;

/** Saves on opening, once editing pauses, and on leaving. A failure shows through the draft's state. */
export function useAutoSave(draft: OpenDraft, isOn: boolean) {
  useEffect(() => {
    if (!isOn) return;
    let timer: number | undefined;
    let seen = draft.source;
    const save = () => {
      if (draft.isDirty && !isConflict(draft.state.get().error))
        draft.save().catch(() => undefined);
    };
    const unsubscribe = draft.state.subscribe(() => {
      if (draft.source === seen) return;
      seen = draft.source;
      clearTimeout(timer);
      timer = window.setTimeout(save, IDLE_MS);
    });
    save();
    return () => {
      unsubscribe();
      clearTimeout(timer);
      save();
    };
  }, [draft, isOn]);
}
