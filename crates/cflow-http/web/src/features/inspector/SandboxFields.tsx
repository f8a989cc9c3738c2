import type { Sandbox } from "@/api/types";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { SelectField, TextField } from "@/ui/fields";
import { LinesField } from "@/ui/parsedFields";
import { useLast } from "@/ui/useLast";
import { networkNames, t } from "./text";
import { type NodeProps, useNodeEdit } from "./useNodeEdit";

const NETWORKS = { true: true, agent: "agent", setup: "setup", false: false } as const;
type NetworkName = keyof typeof NETWORKS;

/** A step has a sandbox or a wrap, and never both. */
export function SandboxFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  const { sandbox, wrap } = node;
  const lastSandbox = useLast(sandbox) ?? { network: true };
  const lastWrap = useLast(wrap) ?? "";
  return (
    <>
      <SelectField
        label={t.confinedBy}
        value={sandbox ? "sandbox" : wrap == null ? "" : "wrap"}
        options={[
          ["", t.notConfined],
          ["sandbox", t.ownSandbox],
          ["wrap", t.wrapped],
        ]}
        onChange={(way) =>
          edit({
            sandbox: way === "sandbox" ? lastSandbox : undefined,
            wrap: way === "wrap" ? lastWrap : undefined,
          })
        }
      />
      {sandbox && (
        <Rules sandbox={sandbox} patch={(rules) => edit({ sandbox: { ...sandbox, ...rules } })} />
      )}
      {wrap != null && (
        <TextField
          label={fieldLabels.wrap}
          hint={t.wrapHint}
          rows={2}
          isCode
          value={wrap}
          onChange={(text) => edit({ wrap: text })}
        />
      )}
    </>
  );
}

function Rules({ sandbox, patch }: { sandbox: Sandbox; patch: (rules: Partial<Sandbox>) => void }) {
  const names = Object.keys(NETWORKS) as NetworkName[];
  return (
    <>
      <SelectField
        label={t.network}
        value={`${sandbox.network}` as const}
        options={names.map((name) => [name, networkNames[name]] as const)}
        onChange={(name) => patch({ network: NETWORKS[name] })}
      />
      <LinesField
        label={t.writable}
        hint={t.writableHint}
        value={sandbox.write}
        onChange={(write) => patch({ write: write.length > 0 ? write : undefined })}
      />
    </>
  );
}
