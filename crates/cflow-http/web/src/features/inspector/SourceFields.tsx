import type { FlowNode, ValueSource } from "@/api/types";
import { useEditor } from "@/features/editor/context";
import { ENTRY, titleById } from "@/flow/stepTypes";
import { type Option, SelectField, TextField } from "@/ui/fields";
import { t } from "./text";

interface Props {
  node: FlowNode;
  value: ValueSource;
  onChange: (source: ValueSource) => void;
}

/** The steps whose output `node` gets. */
export function useSourceSteps(node: FlowNode): Option[] {
  const { source } = useEditor();
  const before = source.flowDraft.edges
    .filter((edge) => edge.to === node.id && edge.from !== ENTRY)
    .map((edge) => edge.from);
  return [...new Set([...before, ...(node.uses ?? [])])].map((id): Option => [
    id,
    titleById(source, id),
  ]);
}

/** Chooses a value from the flow's input, or from a step whose output `node` gets. */
export function SourceFields({ node, value, onChange }: Props) {
  const steps = useSourceSteps(node);
  const { pointer } = value;
  return (
    <>
      <SelectField
        label={t.source}
        value={value.kind === "upstream" ? value.nodeId : ""}
        options={[["", t.fromInput], ...steps]}
        onChange={(nodeId) =>
          onChange(nodeId ? { kind: "upstream", nodeId, pointer } : { kind: "flow-input", pointer })
        }
      />
      <TextField
        label={t.pointer}
        hint={t.pointerHint}
        isCode
        value={pointer}
        onChange={(text) => onChange({ ...value, pointer: text })}
      />
    </>
  );
}
