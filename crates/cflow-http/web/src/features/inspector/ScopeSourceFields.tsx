import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { type Option, SelectField, TextField } from "@/ui/fields";
import { useSourceSteps } from "./SourceFields";
import { t } from "./text";
import type { NodeProps } from "./useNodeEdit";

/** Edits a gate's `scope_from`: `input`, `item` or a step's id, and then a path with dots. */
export function ScopeSourceFields({
  node,
  onChange,
}: NodeProps & { onChange: (source: string | undefined) => void }) {
  const [start = "", ...keys] = (node.gate?.scope_from ?? "").split(".");
  const path = keys.join(".");
  const options: Option[] = [["", t.notNarrowed], ["input", t.fromInput], ...useSourceSteps(node)];
  if (node.each) options.push(["item", t.fromItem]);
  const set = (from: string, field: string) =>
    onChange(from ? [from, field].filter(Boolean).join(".") : undefined);
  return (
    <>
      <SelectField
        label={fieldLabels.scope_from}
        value={start}
        options={options}
        onChange={(from) => set(from, path)}
      />
      {start && (
        <TextField
          label={t.scopeField}
          hint={t.scopeFieldHint}
          isCode
          value={path}
          onChange={(field) => set(start, field)}
        />
      )}
    </>
  );
}
