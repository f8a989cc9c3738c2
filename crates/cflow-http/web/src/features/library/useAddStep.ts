import { useReveal } from "@/features/canvas/useReveal";
import { useEditor } from "@/features/editor/context";
import { waysToAdd } from "@/flow/choices";
import { titlesOf } from "@/flow/stepTypes";
import { freeId, freeName } from "@/lib/ids";
import type { NewStep } from "./newStep";

/** Gives a function that adds a step after the selection, and selects and shows it. */
export function useAddStep() {
  const { draft, selection, reshape } = useEditor();
  const reveal = useReveal();
  return ({ node, capability }: NewStep) => {
    const id = freeId(
      "step",
      draft.source.flowDraft.nodes.map((other) => other.id),
    );
    const name = node.name && freeName(node.name, [...titlesOf(draft.source).values()]);
    reshape(waysToAdd(draft.source, { ...node, id, name }, capability, selection), () =>
      reveal(id),
    );
  };
}
