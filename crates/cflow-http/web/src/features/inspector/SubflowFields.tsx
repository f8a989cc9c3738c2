import { RANGES } from "@/flow/ranges";
import type { FlowCall } from "@/flow/subflows";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { NumberField, SelectField, TextField } from "@/ui/fields";
import { JsonField } from "@/ui/parsedFields";
import { useLast } from "@/ui/useLast";
import { EachFields, NEW_EACH } from "./EachFields";
import { FlowPicker } from "./FlowPicker";
import { SourceFields } from "./SourceFields";
import { t } from "./text";
import { type NodeProps, useNodeEdit, useToolInput } from "./useNodeEdit";

const FIRST_MAX_ROUNDS = 3;

export function SubflowFields({ node }: NodeProps) {
  const [call, patch] = useToolInput<FlowCall>(node);
  return (
    <>
      <FlowPicker value={call.flow ?? ""} onChange={(flow) => patch({ flow })} />
      <InputFields node={node} />
      <MannerFields node={node} />
    </>
  );
}

/** With `each` the item is the input, so one list offers both. */
function InputFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  const [call, patch] = useToolInput<FlowCall>(node);
  const lastInput = useLast(call.input) ?? { kind: "flow-input", pointer: "" };
  const lastEach = useLast(node.each) ?? NEW_EACH;

  function choose(way: string) {
    const input = way === "chosen" ? lastInput : undefined;
    edit({ each: way === "each" ? lastEach : undefined, toolInput: { ...call, input } });
  }

  return (
    <>
      <SelectField
        label={t.subflowInput}
        value={call.input ? "chosen" : node.each ? "each" : ""}
        options={[
          ["", t.passedOn],
          ["chosen", t.chosenValue],
          ["each", t.eachItem],
        ]}
        onChange={choose}
      />
      {call.input && (
        <SourceFields node={node} value={call.input} onChange={(input) => patch({ input })} />
      )}
      <EachFields node={node} />
    </>
  );
}

/** Rounds cannot be isolated, so one list offers both. */
function MannerFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  const [call, patch] = useToolInput<FlowCall>(node);
  const { repeat } = call;
  const lastRepeat = useLast(repeat) ?? { max: FIRST_MAX_ROUNDS };
  // `is` cannot be saved without `until`, which is blank for a moment when it is typed anew.
  const lastIs = useLast(repeat?.until ? repeat : undefined)?.is;
  const patchRepeat = (fields: FlowCall["repeat"]) => patch({ repeat: { ...repeat, ...fields } });

  function choose(way: string) {
    const rounds = way === "rounds" ? lastRepeat : undefined;
    edit({ isolate: way === "isolated" || undefined, toolInput: { ...call, repeat: rounds } });
  }

  return (
    <>
      <SelectField
        label={t.manner}
        hint={repeat ? t.roundsHint : node.isolate ? t.branchLeftHint : undefined}
        value={repeat ? "rounds" : node.isolate ? "isolated" : ""}
        options={[
          ["", t.once],
          ["rounds", t.inRounds],
          ["isolated", t.onBranch],
        ]}
        onChange={choose}
      />
      {repeat && (
        <>
          <NumberField
            label={fieldLabels.max}
            required
            range={RANGES.rounds}
            value={repeat.max}
            onChange={(max) => patchRepeat({ max })}
          />
          <TextField
            label={fieldLabels.until}
            hint={t.untilHint}
            isCode
            value={repeat.until}
            onChange={(until) =>
              patchRepeat(until ? { until, is: lastIs } : { until: undefined, is: undefined })
            }
          />
        </>
      )}
      {repeat?.until && (
        <JsonField
          name="is"
          label={t.untilValue}
          hint={t.untilValueHint}
          rows={1}
          value={repeat.is}
          onChange={(is) => patchRepeat({ is })}
        />
      )}
    </>
  );
}
