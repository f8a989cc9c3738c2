import { useState } from "react";
import { refresh, useReadOnce } from "@/api/query";
import type { Agent, Manifest } from "@/api/types";
import { common } from "@/i18n/common";
import { asList, asRecord, asString } from "@/lib/json";
import { Dialog } from "@/ui/Dialog";
import { CheckField, SelectField, TextField } from "@/ui/fields";
import { Failure } from "@/ui/Findings";
import { Fold } from "@/ui/Fold";
import { JsonField, LinesField } from "@/ui/parsedFields";
import { Rows } from "@/ui/Rows";
import { type OpenedManifest, openManifest, PROJECT_MANIFESTS, saveManifest } from "./manifests";
import { t } from "./text";

const BLANK: Partial<Manifest> = {
  schemaVersion: 1,
  id: "",
  name: "",
  backend: "acp",
  command: "",
};

export function EditAgentDialog({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  const opened = useReadOnce(() => openManifest(agent));
  if (opened.data) return <ManifestDialog opened={opened.data} onClose={onClose} />;
  // A dialog that only says "Loading" would take the focus, and not give it back.
  if (!opened.error) return null;
  return (
    <Dialog title={t.editAgent({ name: agent.name })} onClose={onClose}>
      <Failure error={opened.error} />
    </Dialog>
  );
}

/** Saves a manifest in the project. Editing an agent from elsewhere overrides it here. */
export function ManifestDialog({
  opened,
  onClose,
}: {
  opened?: OpenedManifest;
  onClose: () => void;
}) {
  const agent = opened?.agent;
  const initial = opened?.document ?? BLANK;
  const [manifest, setManifest] = useState(initial);
  const patch = (fields: Partial<Manifest>) => setManifest({ ...manifest, ...fields });

  async function run() {
    await saveManifest(manifest, opened);
    refresh("/runtimes");
  }

  return (
    <Dialog
      title={agent ? t.editAgent({ name: agent.name }) : t.addAgent}
      onClose={onClose}
      hasEdits={manifest !== initial}
      action={{ label: common.save, run }}
    >
      <div className="pair">
        <TextField
          label={common.name}
          required
          value={manifest.name}
          onChange={(name) => patch({ name })}
        />
        {!agent && (
          <TextField
            label={common.id}
            required
            isCode
            placeholder="my-agent"
            value={manifest.id}
            onChange={(id) => patch({ id })}
          />
        )}
      </div>
      <SelectField
        label={t.backend}
        value={manifest.backend}
        options={[
          ["acp", t.acp],
          ["cli", t.cli],
        ]}
        onChange={(backend) => patch({ backend })}
      />
      <TextField
        label={t.command}
        hint={t.commandHint({ folder: PROJECT_MANIFESTS })}
        required
        isCode
        value={manifest.command}
        onChange={(command) => patch({ command })}
      />
      <fieldset>
        <legend>{t.args}</legend>
        <Rows
          items={asList(manifest.args).map((text, index) => ({
            text: asString(text),
            number: index + 1,
          }))}
          onChange={(args) => patch({ args: args.map(({ text }) => text) })}
          addLabel={t.addArgument}
          create={() => ({ text: "", number: 0 })}
        >
          {({ text, number }, patchArgument) => (
            <TextField
              label={t.argument({ number })}
              isCode
              rows={text.split("\n").length}
              value={text}
              onChange={(typed) => patchArgument({ text: typed })}
            />
          )}
        </Rows>
      </fieldset>
      <LinesField
        label={t.variables}
        value={manifest.envAllowlist}
        onChange={(envAllowlist) => patch({ envAllowlist })}
      />
      <CheckField
        label={t.enabled}
        value={manifest.enabled ?? true}
        onChange={(enabled) => patch({ enabled })}
      />
      <Fold title={common.technical}>
        <JsonField
          name="manifest"
          label={t.manifest}
          rows={10}
          value={manifest}
          onChange={(value) => setManifest(asRecord(value))}
        />
      </Fold>
    </Dialog>
  );
}
