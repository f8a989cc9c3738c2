import { useReactFlow } from "@xyflow/react";
import { useEditor } from "@/features/editor/context";
import { positionOf, STEP_SIZE } from "@/flow/layout";
import { openPanel } from "@/ui/SidePanel";

/** Gives a function that selects a step, opens its details and brings it to the canvas's middle. */
export function useReveal() {
  const { draft, select } = useEditor();
  const { setCenter, getZoom } = useReactFlow();
  return (id: string) => {
    select({ kind: "node", id });
    openPanel("left");
    const [x, y] = positionOf(draft.source, id);
    void setCenter(x + STEP_SIZE.width / 2, y + STEP_SIZE.height / 2, {
      zoom: Math.max(getZoom(), 0.8),
      duration: 200,
    });
  };
}
