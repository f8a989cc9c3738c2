import { CircleStop, Play } from "lucide-react";
import { useState } from "react";
import { path } from "@/api/client";
import { POLL_MS, useQuery, useWholeList } from "@/api/query";
import type { RunDetail, RunSummary } from "@/api/types";
import { linkTo } from "@/app/routes";
import { common } from "@/i18n/common";
import { printJson } from "@/lib/json";
import { useStore } from "@/lib/store";
import { Status } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { ConfirmButton } from "@/ui/Dialog";
import { Loaded } from "@/ui/Loaded";
import { cancelBatch, canResume, resumeBatch, resuming } from "./batches";
import { hasEnded, isDriven, statusOf } from "./standing";
import { t } from "./text";
import { runRoute } from "./useRun";

const ROWS_AT_A_TIME = 25;

export function BatchView({ flowId, batchId }: { flowId: string; batchId: string }) {
  const ofFlow = useWholeList<RunSummary>(path`/runs?limit=1000&flowId=${flowId}`, POLL_MS);
  return (
    <Loaded query={ofFlow}>
      {(runs) => (
        <Batch
          batchId={batchId}
          runs={runs.filter((run) => run.batchId === batchId).toReversed()}
        />
      )}
    </Loaded>
  );
}

function Batch({ batchId, runs }: { batchId: string; runs: RunSummary[] }) {
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  const isResuming = useStore(resuming).includes(batchId);
  const statuses = runs.map((run) => statusOf(run));
  return (
    <div className="stack">
      <div className="row wrap">
        <span className="row wrap grow" role="status">
          {[...new Set(statuses)].map((status) => (
            <span key={status}>
              <Status status={status} /> {statuses.filter((it) => it === status).length}
            </span>
          ))}
        </span>
        {runs.some(canResume) && !runs.some(isDriven) && !isResuming && (
          <Button look="primary" icon={Play} onClick={() => resumeBatch(batchId, runs)}>
            {t.resumeBatch}
          </Button>
        )}
        {runs.some(({ status }) => !hasEnded(status)) && (
          <ConfirmButton
            icon={CircleStop}
            label={t.cancelBatch}
            warning={t.cancelWarning}
            onConfirm={() => cancelBatch(batchId, runs)}
          >
            {t.cancelBatch}
          </ConfirmButton>
        )}
      </div>
      {isResuming && <p className="finding info">{t.keepOpen}</p>}
      <ol className="card">
        {runs.slice(0, limit).map((run, index) => (
          <Member key={run.runId} run={run} number={index + 1} />
        ))}
      </ol>
      {runs.length > limit && (
        <Button onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>{common.more}</Button>
      )}
    </div>
  );
}

function Member({ run, number }: { run: RunSummary; number: number }) {
  const { data } = useQuery<RunDetail>(runRoute(run.runId), isDriven(run) ? POLL_MS : undefined);
  return (
    <li>
      <a className="list-item" href={linkTo("runs", run.runId)}>
        <small className="figure">{number}</small>
        <span className="grow clip code">{data ? printJson(data.run.input) : run.runId}</span>
        <Status status={statusOf(run, data?.run.steps)} />
      </a>
    </li>
  );
}
