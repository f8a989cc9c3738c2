import { Background, Controls, type Edge, MiniMap, type Node, ReactFlow } from "@xyflow/react";
import "@xyflow/react/dist/style.css";
import { useMemo, useState } from "react";
import { useEditor } from "@/features/editor/context";
import { stepStatuses } from "@/features/runs/standing";
import { waysToRemove } from "@/flow/choices";
import { CanvasTools, WHOLE_VIEW } from "./CanvasTools";
import { EDGE_TYPES } from "./edges";
import { toEdges, toNodes } from "./elements";
import { keepUnchanged } from "./keepUnchanged";
import { NODE_TYPES } from "./nodes";
import { t } from "./text";
import { useGestures } from "./useGestures";
import { useOpeningView } from "./useOpeningView";
import "./canvas.css";

const labels = () => ({
  "node.a11yDescription.default": t.keys,
  "node.a11yDescription.keyboardDisabled": t.keys,
  "node.a11yDescription.ariaLiveMessage": t.moved,
  "edge.a11yDescription.default": t.keys,
  "controls.ariaLabel": t.view,
  "controls.zoomIn.ariaLabel": t.zoomIn,
  "controls.zoomOut.ariaLabel": t.zoomOut,
  "controls.fitView.ariaLabel": t.fit,
  "minimap.ariaLabel": t.minimap,
  "handle.ariaLabel": t.handle,
});

/** From this size on, only what is in view is rendered. Below it, Tab reaches every step. */
const LARGE_FLOW = 60;
const MINIMAP_SIZE = { width: 120, height: 84 };

export function Canvas() {
  const { source, selection, select, reshape, release } = useEditor();
  const findings = release.lastCheck?.findings;
  const run = release.drawer === "run" ? release.watched.data?.run : undefined;
  const statuses = useMemo(() => run && stepStatuses(run), [run]);
  const [keepNodes] = useState(keepUnchanged<Node>);
  const [keepEdges] = useState(keepUnchanged<Edge>);
  const [ariaLabelConfig] = useState(labels);
  const frame = useOpeningView(release.drawer !== null);
  const { handlers, dragged, isFar } = useGestures();

  const restingNodes = useMemo(
    () => keepNodes(toNodes(source, selection, { findings, statuses })),
    [keepNodes, source, selection, findings, statuses],
  );
  const edges = useMemo(
    () => keepEdges(toEdges(source, selection, { statuses })),
    [keepEdges, source, selection, statuses],
  );
  const nodes = useMemo(
    () => restingNodes.map((node) => (node.id === dragged?.id ? { ...node, ...dragged } : node)),
    [restingNodes, dragged],
  );

  function onKeyDown({ key }: { key: string }) {
    if (!selection || !["Delete", "Backspace", "Escape"].includes(key)) return;
    if (key === "Escape") select(null);
    else reshape(waysToRemove(source, selection), afterRemoval);
  }

  function afterRemoval() {
    select(null);
    // The focus would otherwise go with what was removed.
    frame.current?.focus();
  }

  return (
    <section
      ref={frame}
      className="canvas"
      aria-label={t.canvas}
      tabIndex={-1}
      onKeyDown={onKeyDown}
    >
      <CanvasTools />
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        ariaLabelConfig={ariaLabelConfig}
        {...handlers}
        className={isFar ? "far" : undefined}
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        minZoom={0.1}
        maxZoom={1.6}
        onlyRenderVisibleElements={nodes.length > LARGE_FLOW}
      >
        <Background gap={20} size={1.4} />
        <Controls showInteractive={false} fitViewOptions={WHOLE_VIEW} />
        <MiniMap pannable zoomable style={MINIMAP_SIZE} />
      </ReactFlow>
    </section>
  );
}
