import { useReveal } from "@/features/canvas/useReveal";
import { useEditor } from "@/features/editor/context";
import { waysToAdd } from "@/flow/choices";
import { freeId } from "@/lib/ids";
import type { NewStep } from "./newStep";

/** Gives a function that adds a step after the selection, and selects and shows it. */
export function useAddStep() {
  const { draft, selection, select, reshape } = useEditor();
  const reveal = useReveal();
  return ({ node, capability }: NewStep) => {
    const id = freeId(
      "step",
      draft.source.flowDraft.nodes.map((other) => other.id),
    );
    reshape(waysToAdd(draft.source, { ...node, id }, capability, selection), () => {
      select({ kind: "node", id });
      reveal(id);
    });
  };
}
