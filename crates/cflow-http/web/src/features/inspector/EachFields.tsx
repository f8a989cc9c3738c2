import type { FlowNode } from "@/api/types";
import { useEditor } from "@/features/editor/context";
import { roomNeeded, setStepLimit, stepLimitOf } from "@/flow/stepLimit";
import { Button } from "@/ui/Button";
import { CheckField } from "@/ui/fields";
import { SourceFields } from "./SourceFields";
import { t } from "./text";
import { type NodeProps, useNodeEdit } from "./useNodeEdit";

export const NEW_EACH: FlowNode["each"] = { source: { kind: "flow-input", pointer: "/items" } };

/** The list of a step that runs once for each item. */
export function EachFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  const { draft, source: flow } = useEditor();
  const { each } = node;
  if (!each) return null;
  const [limit, needed] = [stepLimitOf(flow), roomNeeded(flow)];
  return (
    <>
      {limit < needed && (
        <div className="record">
          <small>{t.fewItems({ limit })}</small>
          <Button onClick={() => draft.edit(setStepLimit(needed))}>
            {t.raiseLimit({ limit: needed })}
          </Button>
        </div>
      )}
      <SourceFields
        node={node}
        value={each.source}
        onChange={(source) => edit({ each: { ...each, source } })}
      />
      <CheckField
        label={t.keepGoing}
        value={each.keepGoing}
        onChange={(keepGoing) => edit({ each: { ...each, keepGoing } })}
      />
    </>
  );
}
