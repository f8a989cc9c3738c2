import { useEditor } from "@/features/editor/context";
import { type Case, setCases } from "@/flow/edits";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { freeId } from "@/lib/ids";
import { asRecord, asString } from "@/lib/json";
import { type Option, SelectField, TextField } from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { JsonField } from "@/ui/parsedFields";
import { Rows } from "@/ui/Rows";
import { ExecutorFields } from "./AgentTaskFields";
import { t } from "./text";
import { UniqueNameField } from "./UniqueNameField";
import { type NodeProps, useNodeEdit } from "./useNodeEdit";

export function BranchFields({ node }: NodeProps) {
  const { draft } = useEditor();
  const edit = useNodeEdit(node);
  const ids = node.cases ?? [];
  const cases = ids.map((id): Case => ({
    id,
    was: id,
    condition: asString(node.caseConditions?.[id]),
  }));
  const field = asString(asRecord(node.cond).$get);
  const isPlain = node.cond == null || field !== "";
  const expression = (
    <JsonField
      name="cond"
      label={fieldLabels.cond}
      value={node.cond}
      onChange={(cond) => edit({ cond })}
    />
  );
  return (
    <>
      {isPlain && (
        <TextField
          label={t.branchField}
          hint={t.branchHint}
          isCode
          value={field}
          onChange={($get) => edit({ cond: $get ? { $get } : undefined })}
        />
      )}
      <fieldset>
        <legend>{fieldLabels.cases}</legend>
        <Rows
          items={cases}
          addLabel={t.addCase}
          create={() => ({ id: freeId("case", ids), condition: "" })}
          onChange={(changed) =>
            draft.edit(setCases(node, changed), `${node.id} ${changed.length} cases`)
          }
        >
          {(item, patch) => (
            <>
              <UniqueNameField
                list="cases"
                label={t.caseId}
                problem={t.caseTaken}
                value={item.id}
                taken={ids}
                onChange={(id) => patch({ id })}
              />
              <TextField
                label={t.caseCondition}
                value={item.condition}
                onChange={(condition) => patch({ condition })}
              />
            </>
          )}
        </Rows>
      </fieldset>
      <SelectField
        label={t.defaultCase}
        value={node.defaultCase}
        options={[["", t.failRun], ...ids.map((id): Option => [id, id])]}
        onChange={(id) => edit({ defaultCase: id || undefined })}
      />
      {node.caseConditions && <ExecutorFields node={node} />}
      <Fold title={fieldLabels.cond} startsOpen={!isPlain}>
        {expression}
      </Fold>
    </>
  );
}

export function WaitField({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  return (
    <SelectField
      label={t.joinMode}
      value={node.mode ?? "all"}
      options={[
        ["all", t.joinAll],
        ["any", t.joinAny],
      ]}
      onChange={(mode) => edit({ mode })}
    />
  );
}

export function JoinFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  return (
    <>
      <WaitField node={node} />
      <SelectField
        label={t.joinFailure}
        value={node.onUpstreamFailure ?? "fail"}
        options={[
          ["fail", t.failRun],
          ["continue-eligible", t.joinContinue],
        ]}
        onChange={(onUpstreamFailure) => edit({ onUpstreamFailure })}
      />
    </>
  );
}

export function OutputFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  return (
    <TextField
      label={t.outputId}
      placeholder="result"
      value={node.outputId}
      onChange={(id) => edit({ outputId: id || undefined })}
    />
  );
}
