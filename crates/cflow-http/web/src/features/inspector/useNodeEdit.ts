import type { FlowNode } from "@/api/types";
import { useEditor } from "@/features/editor/context";
import { patchNode } from "@/flow/edits";
import { asRecord } from "@/lib/json";

export interface NodeProps {
  node: FlowNode;
}

/** Gives a function that changes fields of a step. A field set to `undefined` is not saved. */
export function useNodeEdit({ id }: FlowNode) {
  const { draft } = useEditor();
  return (patch: Partial<FlowNode>) =>
    draft.edit(patchNode(id, patch), `${id} ${Object.keys(patch)}`);
}

/** A built-in step's settings, and a function that changes some of them. */
export function useToolInput<Input>(node: FlowNode) {
  const edit = useNodeEdit(node);
  const input = asRecord(node.toolInput) as Partial<Input>;
  return [input, (patch: Partial<Input>) => edit({ toolInput: { ...input, ...patch } })] as const;
}
