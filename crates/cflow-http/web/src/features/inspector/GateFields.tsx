import type { GateSpec } from "@/api/types";
import { RANGES } from "@/flow/ranges";
import { changeKinds } from "@/i18n/common";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { CheckField, NumberField, SelectField, TextField } from "@/ui/fields";
import { LinesField } from "@/ui/parsedFields";
import { ScopeSourceFields } from "./ScopeSourceFields";
import { SecondAgentFields } from "./SecondAgentFields";
import { t } from "./text";
import { type NodeProps, useNodeEdit } from "./useNodeEdit";

const KINDS = ["change", "tests", "docs", "refactor", "chore", "repro"] as const;

export function GateFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  const { gate } = node;
  return (
    <>
      <CheckField
        label={t.gated}
        value={Boolean(gate)}
        onChange={(isOn) => edit({ gate: isOn ? { scope: [] } : undefined })}
      />
      {gate && <Terms node={node} gate={gate} />}
    </>
  );
}

function Terms({ node, gate }: NodeProps & { gate: GateSpec }) {
  const edit = useNodeEdit(node);
  const patch = (terms: Partial<GateSpec>) => edit({ gate: { ...gate, ...terms } });
  const { tester, review, approval } = gate;
  return (
    <>
      <LinesField
        label={fieldLabels.scope}
        value={gate.scope}
        onChange={(scope) => patch({ scope })}
      />
      <ScopeSourceFields node={node} onChange={(source) => patch({ scope_from: source })} />
      <TextField
        label={fieldLabels.verify}
        isCode
        placeholder={t.detected}
        value={gate.verify}
        onChange={(verify) => patch({ verify: verify || undefined })}
      />
      <div className="pair">
        <SelectField
          label={t.changeKind}
          value={gate.kind ?? "change"}
          options={KINDS.map((kind) => [kind, changeKinds[kind]] as const)}
          onChange={(kind) => patch({ kind })}
        />
        <NumberField
          label={fieldLabels.attempts}
          range={RANGES.gateTries}
          value={gate.attempts}
          onChange={(attempts) => patch({ attempts })}
        />
      </div>
      <LinesField
        label={t.acceptance}
        value={gate.acceptance}
        onChange={(acceptance) => patch({ acceptance })}
      />
      <SecondAgentFields
        labels={{ use: t.tested, agent: fieldLabels.tester, does: t.testFor }}
        value={tester}
        onChange={(value) => patch({ tester: value })}
      />
      <SecondAgentFields
        labels={{ use: t.reviewed, agent: fieldLabels.review, does: t.reviewFor }}
        value={review}
        onChange={(value) => patch({ review: value })}
      />
      <CheckField
        label={t.needsApproval}
        value={approval != null}
        onChange={(isOn) => patch({ approval: isOn ? t.keepChange : undefined })}
      />
      {approval != null && (
        <TextField
          label={fieldLabels.approval}
          rows={2}
          value={approval}
          onChange={(question) => patch({ approval: question })}
        />
      )}
    </>
  );
}
