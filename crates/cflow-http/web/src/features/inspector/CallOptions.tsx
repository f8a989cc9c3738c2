import { useEditor } from "@/features/editor/context";
import { roomNeeded, setStepLimit, stepLimitOf } from "@/flow/stepLimit";
import { capabilityOf, stepTypeOf } from "@/flow/stepTypes";
import { common } from "@/i18n/common";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { Button } from "@/ui/Button";
import { CheckField, NumberField } from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { JsonField } from "@/ui/parsedFields";
import { ContractEditor } from "./ContractEditor";
import { GateFields } from "./GateFields";
import { SourceFields } from "./SourceFields";
import { t } from "./text";
import { type NodeProps, useNodeEdit } from "./useNodeEdit";

/** What every call of a capability can have, folded away until it is wanted. */
export function CallOptions({ node }: NodeProps) {
  const canWrite = ["agent", "command"].includes(stepTypeOf(node));
  return (
    <>
      {canWrite && (
        <Fold title={common.gate} startsOpen={Boolean(node.gate)}>
          <GateFields node={node} />
        </Fold>
      )}
      <Fold title={t.retries}>
        <RetryFields node={node} />
      </Fold>
      <Fold title={t.contracts}>
        <ContractFields node={node} />
      </Fold>
      <Fold title={t.repeat}>
        <RepeatFields node={node} canWrite={canWrite} />
      </Fold>
    </>
  );
}

function RetryFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  const { onError } = node;
  return (
    <>
      <NumberField
        label={fieldLabels.maxAttempts}
        hint={t.retryHint}
        placeholder="1"
        value={onError?.maxAttempts}
        onChange={(maxAttempts) =>
          edit({ onError: maxAttempts ? { ...onError, action: "retry", maxAttempts } : undefined })
        }
      />
      {onError?.action === "retry" && (
        <NumberField
          label={t.backoff}
          scale={1000}
          placeholder="1"
          value={onError.backoffMs}
          onChange={(backoffMs) => edit({ onError: { ...onError, backoffMs } })}
        />
      )}
      <NumberField
        label={fieldLabels.timeoutMs}
        scale={1000}
        value={node.timeoutMs}
        onChange={(timeoutMs) => edit({ timeoutMs })}
      />
    </>
  );
}

function ContractFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  const capability = capabilityOf(useEditor().source, node);
  return (
    <>
      {(["inputContract", "outputContract"] as const).map((key) => (
        <fieldset key={key}>
          <legend>{fieldLabels[key]}</legend>
          <ContractEditor
            name={key}
            schema={node[key] ?? capability?.[key]}
            onChange={(schema) => edit({ [key]: schema })}
          />
        </fieldset>
      ))}
      <JsonField
        name="inputDefaults"
        label={fieldLabels.inputDefaults}
        rows={2}
        value={node.inputDefaults}
        onChange={(inputDefaults) => edit({ inputDefaults })}
      />
    </>
  );
}

function RepeatFields({ node, canWrite }: NodeProps & { canWrite: boolean }) {
  const edit = useNodeEdit(node);
  const { draft, source: flow } = useEditor();
  const { each } = node;
  const [limit, needed] = [stepLimitOf(flow), roomNeeded(flow)];
  return (
    <>
      <CheckField
        label={t.each}
        value={Boolean(each)}
        onChange={(isOn) =>
          edit({ each: isOn ? { source: { kind: "flow-input", pointer: "/items" } } : undefined })
        }
      />
      {each && (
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
      )}
      {canWrite && (
        <CheckField
          label={t.isolate}
          value={node.isolate}
          onChange={(isolate) => edit({ isolate: isolate || undefined })}
        />
      )}
    </>
  );
}
