import type { GateSpec } from "@/api/types";
import { AgentField } from "@/features/settings/AgentField";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { CheckField, NumberField, SelectField, TextField } from "@/ui/fields";
import { LinesField } from "@/ui/parsedFields";
import { changeKinds, t } from "./text";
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
      {gate && <Terms gate={gate} patch={(terms) => edit({ gate: { ...gate, ...terms } })} />}
    </>
  );
}

function Terms({ gate, patch }: { gate: GateSpec; patch: (terms: Partial<GateSpec>) => void }) {
  const { review } = gate;
  return (
    <>
      <LinesField
        label={fieldLabels.scope}
        value={gate.scope}
        onChange={(scope) => patch({ scope })}
      />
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
          label={fieldLabels.maxAttempts}
          value={gate.attempts}
          onChange={(attempts) => patch({ attempts })}
        />
      </div>
      <LinesField
        label={t.acceptance}
        value={gate.acceptance}
        onChange={(acceptance) => patch({ acceptance })}
      />
      <CheckField
        label={t.reviewed}
        value={Boolean(review)}
        onChange={(isOn) => patch({ review: isOn ? { agent: "", does: "" } : undefined })}
      />
      {review && (
        <>
          <AgentField
            label={fieldLabels.review}
            blank="—"
            value={review.agent}
            onChange={(agent = "") => patch({ review: { ...review, agent } })}
          />
          <TextField
            label={t.reviewFor}
            rows={2}
            value={review.does}
            onChange={(does) => patch({ review: { ...review, does } })}
          />
        </>
      )}
    </>
  );
}
