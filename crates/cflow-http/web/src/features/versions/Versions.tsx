import { GitCompare, Play, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, path } from "@/api/client";
import { refresh, useQuery } from "@/api/query";
import type { FlowSource, FlowVersion, PublishedFlow } from "@/api/types";
import { useEditor } from "@/features/editor/context";
import { RunVersionDialog } from "@/features/runs/StartRunDialog";
import { FlowDifference } from "@/flow/FlowDifference";
import { placed } from "@/flow/layout";
import { copyOf } from "@/flow/revisions";
import { formatMoment, formatVersion } from "@/i18n/format";
import { dictionary } from "@/i18n/locale";
import { ConfirmButton, Dialog, DialogButton } from "@/ui/Dialog";
import { type Option, SelectField } from "@/ui/fields";
import { Failure } from "@/ui/Findings";
import { Loaded } from "@/ui/Loaded";

const t = dictionary({
  none: [
    "Nothing is published yet. Test the flow, then publish it.",
    "尚未发布任何版本。请先测试，再发布。",
  ],
  compare: ["Compare", "比较"],
  run: ["Run", "运行"],
  comparing: ["Compare {version}", "比较 {version}"],
  changes: ["From {before} to {after}", "从 {before} 到 {after}"],
  theDraft: ["the draft", "当前草稿"],
  compareWith: ["Compare with", "比较对象"],
  draft: ["The draft", "当前草稿"],
  restore: ["Put {version} in the draft", "将 {version} 恢复到草稿"],
  delete: ["Delete {version}", "删除 {version}"],
  deleteWarning: [
    "It can no longer be run, and its number is never used again.",
    "该版本将无法再运行，其版本号也不会被再次使用。",
  ],
});

const versionRoute = (flowId: string, flowVersion: string) => path`/flows/${flowId}/${flowVersion}`;

export function Versions() {
  const { versions, versionsError } = useEditor().release;
  return (
    <div className="scroll padded stack">
      <Failure error={versionsError} />
      {versions.length === 0 && !versionsError && <p className="muted">{t.none}</p>}
      {versions.map((version) => (
        <VersionCard key={version.flowVersion} version={version} />
      ))}
    </div>
  );
}

function VersionCard({ version }: { version: FlowVersion }) {
  const { release } = useEditor();
  const label = formatVersion(version.flowVersion);

  async function remove() {
    await api.delete(versionRoute(version.flowId, version.flowVersion));
    refresh("/flows?");
  }

  return (
    <div className="card stack tight">
      <p className="row">
        <strong className="grow">{label}</strong>
        <small>{formatMoment(version.createdAt)}</small>
      </p>
      <div className="row wrap">
        <DialogButton
          icon={GitCompare}
          dialog={(close) => <CompareDialog version={version} onClose={close} />}
        >
          {t.compare}
        </DialogButton>
        <DialogButton
          icon={Play}
          dialog={(close) => (
            <RunVersionDialog version={version} onStarted={release.watch} onClose={close} />
          )}
        >
          {t.run}
        </DialogButton>
        <ConfirmButton
          icon={Trash2}
          label={t.delete({ version: label })}
          warning={t.deleteWarning}
          onConfirm={remove}
        />
      </div>
    </div>
  );
}

function CompareDialog({
  version: { flowId, flowVersion },
  onClose,
}: {
  version: FlowVersion;
  onClose: () => void;
}) {
  const { draft, source, release } = useEditor();
  const [other, setOther] = useState("");
  const base = useQuery<PublishedFlow>(versionRoute(flowId, flowVersion));
  const compared = useQuery<PublishedFlow>(other ? versionRoute(flowId, other) : null);
  const version = formatVersion(flowVersion);
  const options = release.versions
    .filter((it) => it.flowVersion !== flowVersion)
    .map((it): Option => [it.flowVersion, formatVersion(it.flowVersion)]);

  const theirs = {
    name: other ? formatVersion(other) : t.theDraft,
    query: other ? compared : { data: source },
  };
  const ours = { name: version, query: base };
  const [older, newer] = parseInt(other) < parseInt(flowVersion) ? [theirs, ours] : [ours, theirs];

  function restore() {
    const { data } = base;
    // As a copy, for its capabilities may have been saved at later revisions since.
    if (data) draft.edit(() => placed(copyOf(data, flowId, data.flowDraft.name)));
  }

  return (
    <Dialog
      isWide
      title={t.comparing({ version })}
      onClose={onClose}
      action={{ label: t.restore({ version }), run: restore, isDisabled: !base.data }}
    >
      <SelectField
        label={t.compareWith}
        value={other}
        onChange={setOther}
        options={[["", t.draft], ...options]}
      />
      <h3>{t.changes({ before: older.name, after: newer.name })}</h3>
      <Loaded<FlowSource> query={older.query}>
        {(before) => (
          <Loaded<FlowSource> query={newer.query}>
            {(after) => <FlowDifference before={before} after={after} />}
          </Loaded>
        )}
      </Loaded>
    </Dialog>
  );
}
