import { History } from "lucide-react";
import { useEffect, useState } from "react";
import { path } from "@/api/client";
import { useList, useWholeList } from "@/api/query";
import type { FlowDraft, RunSummary } from "@/api/types";
import { linkTo } from "@/app/routes";
import { common, statusWords } from "@/i18n/common";
import { Button } from "@/ui/Button";
import { type Option, SelectField } from "@/ui/fields";
import { Failure } from "@/ui/Findings";
import { Empty } from "@/ui/Loaded";
import { RunRow } from "./RunRow";
import { RunView } from "./RunView";
import { t } from "./text";
import { useRun } from "./useRun";

const STATUSES = [
  "running",
  "waiting",
  "needs-reconciliation",
  "completed",
  "failed",
  "cancelled",
] as const;

export function RunsPage({ runId }: { runId?: string }) {
  const [status, setStatus] = useState("");
  const {
    data: runs,
    error,
    showMore,
  } = useList<RunSummary>(status ? path`/runs?status=${status}` : "/runs");
  const { data: drafts = [] } = useWholeList<FlowDraft>("/flow-drafts");
  const names = new Map(drafts.map((draft) => [draft.flowId, draft.name]));
  const watched = useRun(runId);
  const shown = watched.data?.run;

  // The newest run is opened by its address, so that a newer one cannot take its place mid-answer.
  const newest = runs?.[0]?.runId;
  useEffect(() => {
    if (!runId && newest) location.replace(linkTo("runs", newest));
  }, [runId, newest]);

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
        {runs?.map((run) => (
          <a
            key={run.runId}
            className="list-item"
            href={linkTo("runs", run.runId)}
            aria-current={run.runId === runId ? "page" : undefined}
          >
            <RunRow run={run} name={names.get(run.flowId) || run.flowId} />
          </a>
        ))}
        {showMore && <Button onClick={showMore}>{common.more}</Button>}
      </nav>
      <div className="scroll">
        {runs?.length === 0 && !runId && (
          <Empty icon={History} title={t.noRuns}>
            <p>{t.noRunsBody}</p>
          </Empty>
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
