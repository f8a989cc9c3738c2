import type { ReactFlowProps, XYPosition } from "@xyflow/react";
import { useMemo, useState } from "react";
import { useEditor } from "@/features/editor/context";
import { waysToConnect } from "@/flow/choices";
import { move } from "@/flow/edits";
import { routesOf } from "@/flow/routes";
import { openPanel, preferPanel } from "@/ui/SidePanel";

/** Below this zoom no text can be read, so steps are drawn as plain blocks. */
const FAR_ZOOM = 0.3;

/** Turns what is done on the canvas into edits. A new handler would render every edge again. */
export function useGestures() {
  const { draft, select, reshape } = useEditor();
  // A drag stays here until it ends, so that each frame renders one step and not the editor.
  const [dragged, setDragged] = useState<{ id: string; position: XYPosition }>();
  const [isFar, setFar] = useState(false);

  const handlers = useMemo((): ReactFlowProps => {
    function followSelection(kind: "node" | "edge", changes: { id: string; selected: boolean }[]) {
      const chosen = changes.find((change) => change.selected);
      if (chosen) select({ kind, id: chosen.id });
    }
    return {
      onNodesChange(changes) {
        followSelection("node", changes.getByType("select"));
        for (const { id, position, dragging } of changes.getByType("position")) {
          if (!position) continue;
          setDragged(dragging ? { id, position } : undefined);
          if (!dragging)
            draft.edit(
              move({ [id]: [Math.round(position.x), Math.round(position.y)] }),
              `move ${id}`,
            );
        }
      },
      onEdgesChange: (changes) => followSelection("edge", changes.getByType("select")),
      onNodeClick: () => preferPanel("left"),
      onEdgeClick: () => preferPanel("left"),
      onNodeDoubleClick: () => openPanel("left"),
      // The first half of a double click may have opened a panel, and moved the step away.
      onPaneClick: ({ detail }) => detail < 2 && select(null),
      onConnect: (link) => reshape(waysToConnect(draft.source, link.source, link.target)),
      onReconnect(edge, link) {
        const moved = routesOf(draft.source).find(({ id }) => id === edge.id);
        reshape(waysToConnect(draft.source, link.source, link.target, moved));
      },
      onMove: (_event, { zoom }) => setFar(zoom < FAR_ZOOM),
    };
  }, [draft, select, reshape]);

  return { handlers, dragged, isFar };
}
