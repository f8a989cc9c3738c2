import { History } from "lucide-react";
import { useEffect, useState } from "react";
import { useWholeList } from "@/api/query";
import type { FlowDraft, FlowVersion } from "@/api/types";
import { linkTo } from "@/app/routes";
import { common, statusWords } from "@/i18n/common";
import { Button } from "@/ui/Button";
import { type Option, SelectField } from "@/ui/fields";
import { Failure } from "@/ui/Findings";
import { Empty } from "@/ui/Loaded";
import { BatchView } from "./BatchView";
import { linkOf, RunList } from "./RunList";
import { RunView } from "./RunView";
import { t } from "./text";
import { useRun, useTopRun } from "./useRun";
import { useRuns } from "./useRuns";

const STATUSES = [
  "queued",
  "running",
  "waiting",
  "needs-reconciliation",
  "completed",
  "failed",
  "cancelled",
] as const;

export function RunsPage({ parts: [first, flowId, batchId] }: { parts: string[] }) {
  const runId = batchId ? undefined : first;
  const [status, setStatus] = useState("");
  const { data: runs, error, showMore } = useRuns(status);
  const { data: drafts = [] } = useWholeList<FlowDraft>("/flow-drafts");
  const names = new Map(drafts.map((draft) => [draft.flowId, draft.name]));
  const { data: versions = [] } = useWholeList<FlowVersion>("/flows");
  const nameOf = (id: string) =>
    names.get(id) || versions.find((version) => version.flowId === id)?.name || id;
  const watched = useRun(runId);
  const shown = watched.data?.run;
  const top = useTopRun(shown);

  // The newest run is opened by its address, so that a newer one cannot take its place mid-answer.
  const newest = runs?.[0] && linkOf(runs[0]);
  useEffect(() => {
    if (!first && newest) location.replace(newest);
  }, [first, newest]);

  return (
    <div className="columns">
      <nav className="index scroll" aria-label={common.runs}>
        <SelectField
          label={t.status}
          value={status}
          onChange={setStatus}
          options={[["", t.allRuns], ...STATUSES.map((name): Option => [name, statusWords[name]])]}
        />
        <Failure error={error} />
        <RunList
          runs={runs ?? []}
          shownId={batchId ?? top?.batchId ?? top?.runId ?? runId}
          isCut={Boolean(showMore)}
          nameOf={nameOf}
        />
        {status && runs?.length === 0 && <small>{t.noneWithStatus}</small>}
        {showMore && <Button onClick={showMore}>{common.more}</Button>}
      </nav>
      <div className="scroll">
        {runs?.length === 0 && !first && (
          <Empty icon={History} title={t.noRuns}>
            <p>{t.noRunsBody}</p>
          </Empty>
        )}
        {flowId && batchId && (
          <div className="page">
            <h1>
              {nameOf(flowId)} · {t.batch}
            </h1>
            <BatchView key={batchId} batchId={batchId} />
          </div>
        )}
        {runId && (
          <div className="page">
            <div className="row">
              <h1 className="grow">{shown?.name}</h1>
              {shown && names.has(shown.flowId) && (
                <a href={linkTo("flows", shown.flowId)}>{t.openFlow}</a>
              )}
            </div>
            <RunView key={runId} watched={watched} />
          </div>
        )}
      </div>
    </div>
  );
}
