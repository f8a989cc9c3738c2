import { useEffect } from "react";
import { toastIfFails } from "@/ui/toast";
import type { OpenDraft } from "./OpenDraft";

export function useShortcuts(draft: OpenDraft) {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      if (!event.ctrlKey && !event.metaKey) return;
      // In a field or a dialog, undo belongs to the text.
      const isTyping =
        event.target instanceof Element && event.target.closest("input, textarea, dialog");
      const actions: Record<string, () => unknown> = {
        s: () => toastIfFails("save", draft.save()),
        ...(!isTyping && { z: event.shiftKey ? draft.redo : draft.undo, y: draft.redo }),
      };
      const action = actions[event.key.toLowerCase()];
      if (!action) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [draft]);
}
