import type { FlowDraft, ResourceRequirement } from "@/api/types";
import { useEditor } from "@/features/editor/context";
import { patchFlow } from "@/flow/edits";
import { RANGES } from "@/flow/ranges";
import { common } from "@/i18n/common";
import { fieldLabels, fieldScales } from "@/i18n/messages/fieldLabels";
import { CheckField, NumberField, SelectField, TextField } from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { Rows } from "@/ui/Rows";
import { ContractEditor } from "./ContractEditor";
import { FlowId } from "./FlowId";
import { t } from "./text";

export function FlowFields() {
  const { draft, source } = useEditor();
  const { name, objective, inputContract, limits, resources = [] } = source.flowDraft;
  const edit = (patch: Partial<FlowDraft>) =>
    draft.edit(patchFlow(patch), `flow ${Object.keys(patch)}`);
  const limit = (key: keyof typeof limits) => ({
    value: limits[key],
    placeholder: t.noLimit,
    onChange: (value?: number) => edit({ limits: { ...limits, [key]: value } }),
  });
  return (
    <>
      <div>
        <h2>{t.flow}</h2>
        <small>{t.pickHint}</small>
      </div>
      <TextField label={common.name} value={name} onChange={(value) => edit({ name: value })} />
      <FlowId />
      <TextField
        label={t.objective}
        hint={t.objectiveHint}
        rows={4}
        value={objective}
        onChange={(value) => edit({ objective: value })}
      />
      <div>
        <Fold title={t.flowInput}>
          <ContractEditor
            name="inputContract"
            schema={inputContract}
            onChange={(value) => edit({ inputContract: value })}
          />
        </Fold>
        <Fold title={t.limits}>
          <NumberField
            label={fieldLabels.maxConcurrency}
            range={RANGES.concurrency}
            {...limit("maxConcurrency")}
            placeholder="2"
          />
          <NumberField
            label={fieldLabels.maxNodeDispatches}
            range={RANGES.dispatches}
            {...limit("maxNodeDispatches")}
            placeholder="32"
          />
          <NumberField
            label={fieldLabels.maxDurationMs}
            scale={fieldScales.maxDurationMs}
            {...limit("maxDurationMs")}
          />
          <NumberField label={fieldLabels.maxTokens} {...limit("maxTokens")} />
          <NumberField label={fieldLabels.maxCostUsd} isReal {...limit("maxCostUsd")} />
        </Fold>
        <Fold title={fieldLabels.resources}>
          <Rows<ResourceRequirement>
            items={resources}
            onChange={(value) => edit({ resources: value })}
            addLabel={t.addResource}
            create={() => ({ id: "", type: "", access: "read", required: true })}
          >
            {(resource, patch) => (
              <>
                <TextField label={common.id} value={resource.id} onChange={(id) => patch({ id })} />
                <TextField
                  label={common.type}
                  value={resource.type}
                  onChange={(type) => patch({ type })}
                />
                <SelectField
                  label={t.access}
                  value={resource.access}
                  onChange={(access) => patch({ access })}
                  options={[
                    ["read", t.read],
                    ["write", t.write],
                    ["admin", t.admin],
                  ]}
                />
                <CheckField
                  label={t.required}
                  value={resource.required}
                  onChange={(required) => patch({ required })}
                />
              </>
            )}
          </Rows>
        </Fold>
      </div>
    </>
  );
}
