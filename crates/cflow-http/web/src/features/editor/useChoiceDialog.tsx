import { useCallback, useState } from "react";
import type { Choice, Choices } from "@/flow/choices";
import { Dialog } from "@/ui/Dialog";
import { toast } from "@/ui/toast";
import type { OpenDraft } from "./OpenDraft";

/** Changes the flow's shape, after asking if there is more than one way. `onDone` follows the change. */
export type Reshape = (ways: Choices, onDone?: () => void) => void;

/** Gives `reshape`, and the dialog in which it asks. */
export function useChoiceDialog(draft: OpenDraft) {
  const [asked, setAsked] = useState<Choices & { take: (choice: Choice) => void }>();

  const reshape = useCallback<Reshape>(
    (ways, onDone) => {
      const shown = draft.source;
      function take({ edit }: Choice) {
        setAsked(undefined);
        // Another tab's save may have come in while the question was open.
        if (draft.source !== shown) return;
        draft.edit(edit);
        onDone?.();
      }
      const [first, second] = ways.choices;
      if (second) setAsked({ ...ways, take });
      else if (first) take(first);
      else if (ways.refusal) toast(ways.refusal);
    },
    [draft],
  );

  const dialog = asked && (
    <Dialog title={asked.question} onClose={() => setAsked(undefined)}>
      <div className="stack tight">
        {asked.choices.map((choice, index) => (
          <button
            key={index}
            type="button"
            className="list-item record"
            onClick={() => asked.take(choice)}
          >
            {choice.label}
          </button>
        ))}
      </div>
    </Dialog>
  );
  return { reshape, dialog };
}
