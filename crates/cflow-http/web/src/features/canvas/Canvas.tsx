import {
  Background,
  Controls,
  type Edge,
  MiniMap,
  type OnEdgesChange,
  type OnNodesChange,
  ReactFlow,
} from "@xyflow/react";
import "@xyflow/react/dist/style.css";
import { useMemo, useState } from "react";
import { useEditor } from "@/features/editor/context";
import { connect, move, patchEdge, remove } from "@/flow/edits";
import type { Point } from "@/flow/layout";
import { CanvasTools } from "./CanvasTools";
import { toEdges, toNodes } from "./elements";
import { NODE_TYPES } from "./nodes";
import { t } from "./text";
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
  const { draft, source, selection, select, release } = useEditor();
  const findings = release.lastCheck?.findings;
  const steps = release.drawer === "run" ? release.watched.data?.run.steps : undefined;
  const restingNodes = useMemo(
    () => toNodes(source, selection, { findings, steps }),
    [source, selection, findings, steps],
  );
  const edges = useMemo(() => toEdges(source, selection, { steps }), [source, selection, steps]);
  const [ariaLabelConfig] = useState(labels);
  const frame = useOpeningView(release.drawer !== null);

  // A drag stays here until it ends, so that each frame renders one step and not the editor.
  const [dragged, setDragged] = useState<{ id: string; position: { x: number; y: number } }>();
  const nodes = useMemo(
    () => restingNodes.map((node) => (node.id === dragged?.id ? { ...node, ...dragged } : node)),
    [restingNodes, dragged],
  );

  function followSelection(kind: "node" | "edge", changes: { id: string; selected: boolean }[]) {
    const chosen = changes.find((change) => change.selected);
    if (chosen) select({ kind, id: chosen.id });
  }

  const onNodesChange: OnNodesChange = (changes) => {
    followSelection("node", changes.getByType("select"));
    for (const { id, position, dragging } of changes.getByType("position")) {
      if (!position) continue;
      setDragged(dragging ? { id, position } : undefined);
      const place: Point = [Math.round(position.x), Math.round(position.y)];
      if (!dragging) draft.edit(move({ [id]: place }), `move ${id}`);
    }
  };
  const onEdgesChange: OnEdgesChange<Edge> = (changes) =>
    followSelection("edge", changes.getByType("select"));

  function onKeyDown({ key }: { key: string }) {
    if (!selection || !["Delete", "Backspace", "Escape"].includes(key)) return;
    if (key !== "Escape") draft.edit(remove(selection));
    select(null);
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
        ariaLabelConfig={ariaLabelConfig}
        onNodesChange={onNodesChange}
        onEdgesChange={onEdgesChange}
        onPaneClick={() => select(null)}
        onConnect={(link) => draft.edit(connect(link.source, link.target))}
        onReconnect={(edge, link) =>
          draft.edit(patchEdge(edge.id, { from: link.source, to: link.target }))
        }
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        minZoom={0.1}
        maxZoom={1.6}
        onlyRenderVisibleElements={nodes.length > LARGE_FLOW}
      >
        <Background gap={20} size={1.4} />
        <Controls showInteractive={false} />
        <MiniMap pannable zoomable style={MINIMAP_SIZE} />
      </ReactFlow>
    </section>
  );
}
