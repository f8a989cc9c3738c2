import type { FlowNode } from "@/api/types";
import { useEditor } from "@/features/editor/context";
import { patchNode } from "@/flow/edits";

export interface NodeProps {
  node: FlowNode;
}

/** Gives a function that changes fields of a step. A field set to `undefined` is not saved. */
export function useNodeEdit({ id }: FlowNode) {
  const { draft } = useEditor();
  return (patch: Partial<FlowNode>) =>
    draft.edit(patchNode(id, patch), `${id} ${Object.keys(patch)}`);
}
