import { Trash2, Workflow } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, path } from "@/api/client";
import { refresh, useWholeList } from "@/api/query";
import type { FlowDraft, FlowVersion, PublishedFlow } from "@/api/types";
import { linkTo } from "@/app/routes";
import { useSurroundings } from "@/app/workspace";
import { forgetDraft } from "@/features/editor/openDrafts";
import { draftRoute, openAsNewDraft } from "@/flow/drafts";
import { formatVersion } from "@/i18n/format";
import { matches } from "@/lib/search";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { DeleteButton } from "@/ui/DeleteButton";
import { ConfirmButton } from "@/ui/Dialog";
import { SearchField } from "@/ui/fields";
import { Failure } from "@/ui/Findings";
import { t } from "./text";

export function FlowList() {
  const [query, setQuery] = useState("");
  const { data: drafts = [], error } = useWholeList<FlowDraft>("/flow-drafts");
  const { data: versions = [], error: versionsError } = useWholeList<FlowVersion>("/flows");
  const latest = new Map(versions.toReversed().map((version) => [version.flowId, version]));
  // Those published from the command line have no draft.
  const draftless = [...latest.values()].filter(
    ({ flowId }) => !drafts.some((draft) => draft.flowId === flowId),
  );
  if (drafts.length + draftless.length === 0) return <Failure error={error ?? versionsError} />;

  const cards = [
    ...drafts
      .filter((draft) => matches(query, draft.name, draft.objective, draft.flowId))
      .map((draft) => (
        <DraftCard key={draft.flowId} draft={draft} version={latest.get(draft.flowId)} />
      )),
    ...draftless
      .filter((version) => matches(query, version.name, version.flowId))
      .map((version) => <PublishedCard key={version.flowId} version={version} />),
  ];
  return (
    <section className="stack">
      <div className="row">
        <h2 className="grow">{t.yourFlows}</h2>
        <div>
          <SearchField label={t.search} value={query} onChange={setQuery} />
        </div>
      </div>
      <Failure error={error ?? versionsError} />
      {cards.length > 0 ? (
        <ul className="flow-cards">{cards}</ul>
      ) : (
        <p className="muted">{t.noMatch}</p>
      )}
    </section>
  );
}

function DraftCard({ draft, version }: { draft: FlowDraft; version?: FlowVersion }) {
  const { root } = useSurroundings().workspace;
  const name = draft.name || t.untitled;

  function forget() {
    forgetDraft(root, draft.flowId);
    refresh("/flow");
  }

  return (
    <Card
      title={<a href={linkTo("flows", draft.flowId)}>{name}</a>}
      version={version}
      action={
        <DeleteButton
          route={draftRoute(draft.flowId)}
          label={t.delete({ name })}
          warning={t.deleteDraft}
          onDeleted={forget}
        />
      }
      note={`${draft.flowId} · ${t.steps({ count: draft.nodes.length })}`}
    >
      <p className="muted clip">{draft.objective}</p>
    </Card>
  );
}

function PublishedCard({ version }: { version: FlowVersion }) {
  const route = path`/flows/${version.flowId}`;

  async function open() {
    const { flowDraft, cfDrafts } = await api.get<PublishedFlow>(
      route + path`/${version.flowVersion}`,
    );
    await openAsNewDraft({ flowDraft, cfDrafts });
  }

  return (
    <Card
      title={version.name}
      version={version}
      action={
        <ConfirmButton
          icon={Trash2}
          label={t.delete({ name: version.name })}
          warning={t.deletePublished}
          onConfirm={() => api.delete(route).then(() => refresh("/flow"))}
        />
      }
    >
      <Button onClick={open}>{t.openAsDraft}</Button>
    </Card>
  );
}

interface CardProps {
  title: ReactNode;
  version?: FlowVersion;
  note?: string;
  action: ReactNode;
  children: ReactNode;
}

function Card({ title, version, note, action, children }: CardProps) {
  return (
    <li className="card stack tight">
      <div className="row">
        <span className="tile">
          <Workflow />
        </span>
        <h3 className="grow clip">{title}</h3>
      </div>
      <div className="grow">{children}</div>
      <div className="row">
        {version ? (
          <Badge tone="good">{formatVersion(version.flowVersion)}</Badge>
        ) : (
          <Badge>{t.draft}</Badge>
        )}
        <small className="grow clip">{note}</small>
        {action}
      </div>
    </li>
  );
}
