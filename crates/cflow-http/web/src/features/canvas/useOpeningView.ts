import { useReactFlow } from "@xyflow/react";
import { useEffect, useRef } from "react";
import { useEditor } from "@/features/editor/context";
import { ENTRY_SIZE, positionOf, STEP_SIZE } from "@/flow/layout";
import { ENTRY } from "@/flow/stepTypes";
import { useIsNarrow } from "@/ui/useIsNarrow";

const READABLE_ZOOM = 0.62;
const MARGIN = { top: 64, side: 24, bottom: 20 };

/**
 * Shows the whole flow if it stays readable, and otherwise its start. It does so again when the
 * drawer or the window changes the room that there is. The returned ref goes on the canvas's frame.
 */
export function useOpeningView(isDrawerOpen: boolean) {
  const frame = useRef<HTMLElement>(null);
  const isNarrow = useIsNarrow();
  const { draft } = useEditor();
  const { setViewport, viewportInitialized } = useReactFlow();

  useEffect(() => {
    if (!frame.current || !viewportInitialized) return;
    const { clientWidth, clientHeight } = frame.current;
    const [entryX, entryY] = positionOf(draft.source, ENTRY);
    const places = draft.source.flowDraft.nodes.map(({ id }) => positionOf(draft.source, id));
    const middle = entryX + ENTRY_SIZE.width / 2;
    const left = Math.min(entryX, ...places.map(([x]) => x));
    const right = Math.max(entryX + ENTRY_SIZE.width, ...places.map(([x]) => x + STEP_SIZE.width));
    const width = right - left;
    const height = Math.max(entryY, ...places.map(([, y]) => y)) + STEP_SIZE.height - entryY;
    const fitting = Math.min(
      1,
      (clientWidth - 2 * MARGIN.side) / width,
      (clientHeight - MARGIN.top - MARGIN.bottom) / height,
    );
    const zoom = Math.max(fitting, READABLE_ZOOM);
    const centre = width * zoom <= clientWidth ? left + width / 2 : middle;
    void setViewport({ zoom, x: clientWidth / 2 - centre * zoom, y: MARGIN.top - entryY * zoom });
  }, [draft, isDrawerOpen, isNarrow, setViewport, viewportInitialized]);

  return frame;
}
