import { useReactFlow } from "@xyflow/react";
import { useEditor } from "@/features/editor/context";
import { positionOf, STEP_SIZE } from "@/flow/layout";

/** Gives a function that brings a step to the middle of the canvas. */
export function useReveal() {
  const { draft } = useEditor();
  const { setCenter, getZoom } = useReactFlow();
  return (id: string) => {
    const [x, y] = positionOf(draft.source, id);
    void setCenter(x + STEP_SIZE.width / 2, y + STEP_SIZE.height / 2, {
      zoom: Math.max(getZoom(), 0.8),
      duration: 200,
    });
  };
}
