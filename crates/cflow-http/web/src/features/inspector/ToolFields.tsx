import type { ValueSource } from "@/api/types";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { CheckField, NumberField, TextField } from "@/ui/fields";
import { JsonField, LinesField } from "@/ui/parsedFields";
import { SourceFields } from "./SourceFields";
import { t } from "./text";
import { type NodeProps, useNodeEdit, useToolInput } from "./useNodeEdit";

export function CommandFields({ node }: NodeProps) {
  const [input, patch] = useToolInput<{ command: string; env: unknown }>(node);
  const edit = useNodeEdit(node);
  return (
    <>
      <TextField
        label={fieldLabels.command}
        hint={t.commandHint}
        rows={3}
        isCode
        value={input.command}
        onChange={(command) => patch({ command })}
      />
      <CheckField
        label={t.safeToRepeat}
        value={node.effects?.length === 0}
        onChange={(isSafe) => edit({ effects: isSafe ? [] : undefined })}
      />
      <JsonField
        name="env"
        label={fieldLabels.env}
        rows={2}
        value={input.env}
        onChange={(env) => patch({ env })}
      />
    </>
  );
}

export function ApprovalFields({ node }: NodeProps) {
  const [input, patch] = useToolInput<{ question: string }>(node);
  return (
    <TextField
      label={fieldLabels.question}
      rows={3}
      value={input.question}
      onChange={(question) => patch({ question })}
    />
  );
}

export function ValueFields({ node }: NodeProps) {
  const [input, patch] = useToolInput<{ value: unknown }>(node);
  return (
    <JsonField
      name="value"
      label={fieldLabels.value}
      rows={6}
      value={input.value}
      onChange={(value) => patch({ value })}
    />
  );
}

interface ExtractInput {
  source: ValueSource | { kind: "files"; paths: string[] };
  encoding?: string;
  maxChars?: number;
  requireAll?: boolean;
}

export function ExtractFields({ node }: NodeProps) {
  const [input, patch] = useToolInput<ExtractInput>(node);
  const noFiles: ExtractInput["source"] = { kind: "files", paths: [] };
  const { source = noFiles } = input;
  return (
    <>
      <CheckField
        label={t.listedHere}
        value={source.kind === "files"}
        onChange={(isListed) =>
          patch({ source: isListed ? noFiles : { kind: "flow-input", pointer: "" } })
        }
      />
      {source.kind === "files" ? (
        <LinesField
          label={fieldLabels.paths}
          value={source.paths}
          onChange={(paths) => patch({ source: { kind: "files", paths } })}
        />
      ) : (
        <SourceFields node={node} value={source} onChange={(chosen) => patch({ source: chosen })} />
      )}
      <CheckField
        label={t.requireAll}
        value={input.requireAll}
        onChange={(requireAll) => patch({ requireAll })}
      />
      <NumberField
        label={t.maxChars}
        placeholder={t.noLimit}
        value={input.maxChars}
        onChange={(maxChars) => patch({ maxChars })}
      />
      <TextField
        label={t.encoding}
        placeholder={t.detected}
        value={input.encoding}
        onChange={(encoding) => patch({ encoding: encoding || undefined })}
      />
    </>
  );
}
