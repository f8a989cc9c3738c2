import { Pencil } from "lucide-react";
import { api, path } from "@/api/client";
import { refresh } from "@/api/query";
import type { Agent } from "@/api/types";
import { saveSettings, useSurroundings } from "@/app/workspace";
import { StepTile } from "@/flow/StepTile";
import { phraseFor } from "@/i18n/locale";
import { inOneLine, wordingOf } from "@/i18n/messages";
import { Status } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { DeleteButton } from "@/ui/DeleteButton";
import { Dialog, DialogButton } from "@/ui/Dialog";
import { Prose } from "@/ui/Findings";
import { Code, Fold, Technical } from "@/ui/Fold";
import { EditAgentDialog } from "./ManifestDialog";
import { manifestOf, manifestRoute } from "./manifests";
import { originNames, presetSignIns, t } from "./text";

const reloadAgents = () => refresh("/runtimes");

export function AgentCard({ agent }: { agent: Agent }) {
  const { id, name, enabled, trusted, health, discovery } = agent;
  const { settings } = useSurroundings();

  async function forget() {
    reloadAgents();
    // An agent of the same id from elsewhere may have taken its place.
    const isGone = !(await api.get<Agent[]>("/runtimes")).some((it) => it.id === id);
    if (isGone && id === settings.defaultRuntimeId) await saveSettings({ defaultRuntimeId: null });
  }

  return (
    <section className="card stack tight" aria-label={name}>
      <div className="row">
        <StepTile type="agent" />
        <div className="grow">
          <h3>{name}</h3>
          <small>
            {[originNames[discovery.source], health.version, agent.description]
              .filter(Boolean)
              .join(" · ")}
          </small>
        </div>
        <Status status={!enabled ? "disabled" : trusted ? health.status : "untrusted"} />
        {agent.backend !== "builtin" && (
          <>
            {enabled && trusted && (
              <Button onClick={() => api.post(path`/runtimes/${id}/test`).then(reloadAgents)}>
                {t.test}
              </Button>
            )}
            {enabled && !trusted && (
              <DialogButton
                look="primary"
                dialog={(close) => <TrustDialog agent={agent} onClose={close} />}
              >
                {t.review}
              </DialogButton>
            )}
            <DialogButton
              look="quiet"
              icon={Pencil}
              aria-label={t.editAgent({ name })}
              dialog={(close) => <EditAgentDialog agent={agent} onClose={close} />}
            />
          </>
        )}
        {discovery.source === "project" && (
          <DeleteButton
            route={manifestRoute(id)}
            label={t.deleteNamed({ name })}
            warning={t.deleteWarning}
            onDeleted={forget}
          />
        )}
      </div>
      {enabled && trusted && health.status !== "available" && <SetUpHelp agent={agent} />}
    </section>
  );
}

function SetUpHelp({
  agent: {
    id,
    discovery,
    health: { error },
    install,
    signIn,
  },
}: {
  agent: Agent;
}) {
  if (!error && !signIn) return null;

  return (
    <Fold
      title={error ? <Prose text={inOneLine(error)} /> : t.signIn}
      startsOpen={error?.code === "AGENT_SIGNED_OUT"}
    >
      <dl className="fields">
        {error && install && (
          <div>
            <dt>{t.install}</dt>
            <dd>
              <code>{install}</code>
            </dd>
          </div>
        )}
        {signIn && (
          <div>
            <dt>{t.signIn}</dt>
            <dd>
              <Prose
                text={discovery.source === "preset" ? phraseFor(presetSignIns, id, signIn) : signIn}
              />
            </dd>
          </div>
        )}
      </dl>
      {error && !install && (
        <p>
          <Prose text={wordingOf(error).next} />
        </p>
      )}
      {error && <Technical value={error} />}
    </Fold>
  );
}

function TrustDialog({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  const run = () => api.post(path`/runtimes/${agent.id}/trust`, { seen: agent }).then(reloadAgents);
  return (
    <Dialog
      title={t.trustTitle({ name: agent.name })}
      onClose={onClose}
      action={{ label: t.trust, run }}
    >
      <p>{t.trustBody}</p>
      <h3>{t.command}</h3>
      <Code value={agent.command} />
      <h3>{t.args}</h3>
      <Code value={agent.args} />
      <h3>{t.variables}</h3>
      <Code value={[...new Set(["PATH", "HOME", ...agent.envAllowlist])].join(" ")} />
      <Fold title={t.manifest}>
        <Code value={manifestOf(agent)} />
      </Fold>
    </Dialog>
  );
}
