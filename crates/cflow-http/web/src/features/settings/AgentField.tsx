import type { Agent } from "@/api/types";
import { useSurroundings } from "@/app/workspace";
import { common } from "@/i18n/common";
import { type Option, SelectField } from "@/ui/fields";
import { t } from "./text";

export function isUsable({ backend, trusted, health }: Agent): boolean {
  return backend !== "builtin" && trusted && ["available", "unchecked"].includes(health.status);
}

interface Props {
  label: string;
  value: string | null | undefined;
  onChange: (id: string | undefined) => void;
  /** What choosing none is called. */
  blank?: string;
}

export function AgentField({ blank = common.defaultAgent, onChange, ...field }: Props) {
  const options = useSurroundings()
    .agents.filter(({ id, backend }) => backend !== "builtin" || id === field.value)
    .map((agent): Option => [
      agent.id,
      isUsable(agent) || agent.backend === "builtin"
        ? agent.name
        : t.notReady({ name: agent.name }),
    ]);
  return (
    <SelectField
      {...field}
      options={[["", blank], ...options]}
      onChange={(id) => onChange(id || undefined)}
    />
  );
}
