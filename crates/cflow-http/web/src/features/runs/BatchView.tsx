import { CircleStop, Play } from "lucide-react";
import { useState } from "react";
import { POLL_MS, useQuery } from "@/api/query";
import type { BatchReport, BatchRow } from "@/api/types";
import { linkTo } from "@/app/routes";
import { common } from "@/i18n/common";
import { inOneLine } from "@/i18n/messages";
import { printJson } from "@/lib/json";
import { Status } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { ConfirmButton, Dialog, DialogButton } from "@/ui/Dialog";
import { NumberField } from "@/ui/fields";
import { Prose } from "@/ui/Findings";
import { Loaded } from "@/ui/Loaded";
import { useLimit } from "@/ui/useLimit";
import { batchRoute, stateOf, steerBatch } from "./batches";
import { hasEnded, isDriven, statusOf, waitsForResume } from "./standing";
import { t } from "./text";

const ROWS_AT_A_TIME = 25;

export function BatchView({ batchId }: { batchId: string }) {
  const report = useQuery<BatchReport>(batchRoute(batchId), POLL_MS);
  return <Loaded query={report}>{(batch) => <Batch {...batch} />}</Loaded>;
}

function Batch({ batchId, rows }: BatchReport) {
  const [limit, showMore] = useLimit(ROWS_AT_A_TIME);
  const statuses = rows.map((row) => statusOf(stateOf(row)));
  const isUnderWay = rows.some((row) => isDriven(stateOf(row)));
  const hasStalled =
    statuses.some((it) => it === "interrupted" || it === "queued") ||
    rows.some(({ reason }) => waitsForResume(reason));
  const canResume = hasStalled && !isUnderWay;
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
        {canResume && (
          <DialogButton
            look="primary"
            icon={Play}
            dialog={(close) => <ResumeDialog batchId={batchId} onClose={close} />}
          >
            {t.resumeBatch}
          </DialogButton>
        )}
        {rows.some(({ status }) => !hasEnded(status)) && (
          <ConfirmButton
            icon={CircleStop}
            label={t.cancelBatch}
            warning={t.cancelBatchWarning}
            dismissLabel={t.keep}
            onConfirm={() => steerBatch(batchId, "cancel")}
          >
            {t.cancelBatch}
          </ConfirmButton>
        )}
      </div>
      <ol className="card">
        {rows.slice(0, limit).map((row, index) => (
          <Member key={row.runId} row={row} number={index + 1} />
        ))}
      </ol>
      {rows.length > limit && <Button onClick={showMore}>{common.more}</Button>}
    </div>
  );
}

function Member({ row, number }: { row: BatchRow; number: number }) {
  const needsReason = row.status === "failed" || waitsForResume(row.reason);
  const outcome = needsReason && row.reason ? inOneLine(row.reason) : row.branch;
  return (
    <li>
      <a className="list-item" href={linkTo("runs", row.runId)}>
        <small className="figure">{number}</small>
        <span className="grow lines">
          <span className="clip code">{printJson(row.input)}</span>
          {outcome && (
            <small className="clip-lines">
              <Prose text={outcome} />
            </small>
          )}
        </span>
        <Status status={statusOf(stateOf(row))} />
      </a>
    </li>
  );
}

function ResumeDialog({ batchId, onClose }: { batchId: string; onClose: () => void }) {
  const [jobs, setJobs] = useState<number | undefined>(1);
  const run = () => steerBatch(batchId, "resume", { jobs });
  return (
    <Dialog title={t.resumeBatch} onClose={onClose} action={{ label: t.resume, run }}>
      <NumberField
        label={t.jobs}
        hint={t.jobsHint}
        range={[1, Infinity]}
        value={jobs}
        onChange={setJobs}
      />
    </Dialog>
  );
}
