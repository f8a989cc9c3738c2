import { Plus, RefreshCw } from "lucide-react";
import { api } from "@/api/client";
import { refresh, useLoaded } from "@/api/query";
import type { Agents as FoundAgents } from "@/api/types";
import { theme } from "@/app/theme";
import { useSurroundings } from "@/app/workspace";
import { common } from "@/i18n/common";
import { formatDuration } from "@/i18n/format";
import { useStore } from "@/lib/store";
import { Button } from "@/ui/Button";
import { DialogButton } from "@/ui/Dialog";
import { CheckField, type Option, SelectField } from "@/ui/fields";
import { Findings } from "@/ui/Findings";
import { SectionHead } from "@/ui/SectionHead";
import { AgentCard } from "./AgentCard";
import { AgentField, isUsable } from "./AgentField";
import { changeSettings } from "./changeSettings";
import { ManifestDialog } from "./ManifestDialog";
import { ResourceProfiles } from "./ResourceProfiles";
import { t } from "./text";

const DISCOVERY = "/runtimes/discover";
const TIMEOUTS_MS = [60_000, 120_000, 300_000, 600_000, 1_800_000];

export function SettingsPage() {
  return (
    <div className="scroll">
      <div className="page">
        <h1>{common.settings}</h1>
        <General />
        <Agents />
        <ResourceProfiles />
      </div>
    </div>
  );
}

function General() {
  const { settings, agents } = useSurroundings();
  const defaultId = settings.defaultRuntimeId;
  const isDefaultGone =
    agents.length > 0 &&
    defaultId &&
    !agents.some(({ id, enabled }) => id === defaultId && enabled);
  const timeouts = [...new Set([...TIMEOUTS_MS, settings.testTimeoutMs])].map((ms): Option => [
    String(ms),
    formatDuration(ms),
  ]);
  return (
    <section className="card stack">
      <h2>{t.general}</h2>
      <div className="pair">
        <AgentField
          label={common.defaultAgent}
          blank={t.automatic}
          value={settings.defaultRuntimeId}
          onChange={(id) => changeSettings({ defaultRuntimeId: id ?? null })}
        />
        <SelectField
          label={t.timeout}
          value={String(settings.testTimeoutMs)}
          options={timeouts}
          onChange={(ms) => changeSettings({ testTimeoutMs: Number(ms) })}
        />
        <SelectField
          label={t.theme}
          value={useStore(theme)}
          options={[
            ["system", t.system],
            ["light", t.light],
            ["dark", t.dark],
          ]}
          onChange={theme.set}
        />
      </div>
      {isDefaultGone && <p className="finding warn">{t.defaultGone}</p>}
      <CheckField
        label={t.autoSave}
        value={settings.autoSaveDrafts}
        onChange={(autoSaveDrafts) => changeSettings({ autoSaveDrafts })}
      />
    </section>
  );
}

function Agents() {
  const { agents, workspace } = useSurroundings();
  // The list of agents leaves out those whose manifest is broken, and only a search tells of them.
  const warnings = useLoaded(DISCOVERY, api.post<FoundAgents>).data?.warnings ?? [];

  async function discover() {
    await api.post(DISCOVERY);
    refresh("/runtimes");
  }

  return (
    <section className="stack">
      <SectionHead title={t.agents} hint={t.agentsHint}>
        <Button icon={RefreshCw} onClick={discover}>
          {t.discover}
        </Button>
        <DialogButton icon={Plus} dialog={(close) => <ManifestDialog onClose={close} />}>
          {t.addAgent}
        </DialogButton>
      </SectionHead>
      {!workspace.sandbox && <p className="finding warn">{t.noSandbox}</p>}
      <Findings findings={warnings} />
      {agents
        .toSorted((a, b) => Number(isUsable(b)) - Number(isUsable(a)))
        .map((agent) => (
          <AgentCard key={agent.id} agent={agent} />
        ))}
    </section>
  );
}
