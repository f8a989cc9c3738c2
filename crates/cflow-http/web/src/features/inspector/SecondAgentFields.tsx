import type { GateSpec } from "@/api/types";
import { AgentField } from "@/features/settings/AgentField";
import { CheckField, TextField } from "@/ui/fields";

interface Props {
  labels: { use: string; agent: string; does: string };
  value: GateSpec["review"];
  onChange: (value: GateSpec["review"]) => void;
}

/** A gated step's reviewer, or its tester. */
export function SecondAgentFields({ labels, value, onChange }: Props) {
  return (
    <>
      <CheckField
        label={labels.use}
        value={Boolean(value)}
        onChange={(isOn) => onChange(isOn ? { agent: "", does: "" } : undefined)}
      />
      {value && (
        <>
          <AgentField
            label={labels.agent}
            blank="—"
            value={value.agent}
            onChange={(agent = "") => onChange({ ...value, agent })}
          />
          <TextField
            label={labels.does}
            rows={2}
            value={value.does}
            onChange={(does) => onChange({ ...value, does })}
          />
        </>
      )}
    </>
  );
}
