import { useEditor } from "@/features/editor/context";
import { capabilityOf, type StepType, stepTypeOf } from "@/flow/stepTypes";
import { RANGES } from "@/flow/ranges";
import { common } from "@/i18n/common";
import { fieldLabels, fieldScales } from "@/i18n/messages/fieldLabels";
import { CheckField, NumberField, TextField } from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { JsonField } from "@/ui/parsedFields";
import { ContractEditor } from "./ContractEditor";
import { EachFields, NEW_EACH } from "./EachFields";
import { GateFields } from "./GateFields";
import { SandboxFields } from "./SandboxFields";
import { t } from "./text";
import { type NodeProps, useNodeEdit } from "./useNodeEdit";

const WRITERS: StepType[] = ["agent", "command"];
const RETRIED: StepType[] = [...WRITERS, "extract", "value"];

/** What a step of its type can also have, folded away until it is wanted. */
export function StepOptions({ node }: NodeProps) {
  const isOneOf = (...types: StepType[]) => types.includes(stepTypeOf(node));
  return (
    <>
      {isOneOf(...WRITERS) && (
        <Fold title={common.gate} startsOpen={Boolean(node.gate)}>
          <GateFields node={node} />
        </Fold>
      )}
      {isOneOf(...WRITERS, "flow", "branch") && (
        <Fold title={fieldLabels.sandbox} startsOpen={Boolean(node.sandbox ?? node.wrap)}>
          <SandboxFields node={node} />
        </Fold>
      )}
      {isOneOf(...RETRIED) && (
        <Fold title={t.retries}>
          <RetryFields node={node} />
        </Fold>
      )}
      {isOneOf(...RETRIED, "approval", "flow") && (
        <Fold title={t.contracts}>
          <ContractFields node={node} />
        </Fold>
      )}
      {isOneOf(...RETRIED, "approval") && (
        <Fold title={t.repeat}>
          <RepeatFields node={node} />
        </Fold>
      )}
      {isOneOf(...WRITERS) && (
        <Fold title={t.workers} startsOpen={Boolean(node.queue)}>
          <QueueField node={node} />
        </Fold>
      )}
    </>
  );
}

function QueueField({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  return (
    <TextField
      label={fieldLabels.queue}
      hint={t.queueHint}
      isCode
      value={node.queue}
      onChange={(queue) => edit({ queue: queue || undefined })}
    />
  );
}

function RetryFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  const { onError } = node;
  return (
    <>
      <NumberField
        label={fieldLabels.maxAttempts}
        range={RANGES.tries}
        hint={t.retryHint}
        placeholder="1"
        value={onError?.maxAttempts}
        onChange={(maxAttempts) =>
          edit({ onError: maxAttempts ? { ...onError, action: "retry", maxAttempts } : undefined })
        }
      />
      {onError?.action === "retry" && (
        <NumberField
          label={fieldLabels.backoffMs}
          range={RANGES.backoffSeconds}
          scale={fieldScales.backoffMs}
          placeholder="1"
          value={onError.backoffMs}
          onChange={(backoffMs) => edit({ onError: { ...onError, backoffMs } })}
        />
      )}
      <NumberField
        label={fieldLabels.timeoutMs}
        range={RANGES.timeoutSeconds}
        scale={fieldScales.timeoutMs}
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

function RepeatFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  return (
    <>
      <CheckField
        label={t.each}
        value={Boolean(node.each)}
        onChange={(isOn) => edit({ each: isOn ? NEW_EACH : undefined })}
      />
      <EachFields node={node} />
      {WRITERS.includes(stepTypeOf(node)) && (
        <CheckField
          label={t.isolate}
          value={node.isolate}
          onChange={(isolate) => edit({ isolate: isolate || undefined })}
        />
      )}
    </>
  );
}
