import { useState } from "react";
import { api, path } from "@/api/client";
import { refresh } from "@/api/query";
import type { Agent, Manifest } from "@/api/types";
import { common } from "@/i18n/common";
import { asRecord } from "@/lib/json";
import { Dialog } from "@/ui/Dialog";
import { CheckField, SelectField, TextField } from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { JsonField, LinesField } from "@/ui/parsedFields";
import { t } from "./text";

const BLANK: Partial<Manifest> = {
  schemaVersion: 1,
  id: "",
  name: "",
  backend: "acp",
  command: "",
  enabled: true,
};
const FOUND_OUT = ["discovery", "trusted", "health"];

/** What an agent's file says, without what cflow found out about it. */
export function manifestOf(agent: Agent): Partial<Manifest> {
  return Object.fromEntries(Object.entries(agent).filter(([key]) => !FOUND_OUT.includes(key)));
}

/** Saves a manifest in the project. Editing an agent from elsewhere overrides it here. */
export function ManifestDialog({ agent, onClose }: { agent?: Agent; onClose: () => void }) {
  const [manifest, setManifest] = useState(agent ? manifestOf(agent) : BLANK);
  const patch = (fields: Partial<Manifest>) => setManifest({ ...manifest, ...fields });

  async function run() {
    if (agent?.discovery.source === "project")
      await api.put(path`/project-agents/${agent.id}`, manifest);
    else await api.post("/project-agents", manifest);
    refresh("/runtimes");
  }

  return (
    <Dialog
      title={agent ? t.editAgent({ name: agent.name }) : t.addAgent}
      onClose={onClose}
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
        required
        isCode
        value={manifest.command}
        onChange={(command) => patch({ command })}
      />
      <LinesField label={t.args} value={manifest.args} onChange={(args) => patch({ args })} />
      <LinesField
        label={t.variables}
        value={manifest.envAllowlist}
        onChange={(envAllowlist) => patch({ envAllowlist })}
      />
      <CheckField
        label={t.enabled}
        value={manifest.enabled}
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
