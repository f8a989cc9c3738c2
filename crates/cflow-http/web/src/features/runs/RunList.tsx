import type { RunSummary } from "@/api/types";
import { linkTo } from "@/app/routes";
import { batchLink } from "./batches";
import { Row, RunRow } from "./RunRow";
import { statusOf } from "./standing";
import { t } from "./text";

/** A batch stands as the first of these that one of its runs has. */
const MOST_PRESSING = [
  "needs-reconciliation",
  "waiting",
  "interrupted",
  "running",
  "queued",
  "failed",
  "cancelled",
];

const mostPressing = (statuses: Set<string>) =>
  MOST_PRESSING.find((status) => statuses.has(status)) ?? "completed";

export const linkOf = ({ runId, flowId, batchId }: RunSummary) =>
  batchId ? batchLink(flowId, batchId) : linkTo("runs", runId);

interface Props {
  runs: RunSummary[];
  /** The id of the run or batch that is open. */
  shownId?: string;
  /** Whether the list goes on, so that its last batch may have more runs. */
  isCut: boolean;
  nameOf: (flowId: string) => string;
}

/** A row for each run, and one for all the runs of a batch. */
export function RunList({ runs, shownId, isCut, nameOf }: Props) {
  const groups = new Map<string, { first: RunSummary; statuses: Set<string> }>();
  for (const run of runs) {
    const id = run.batchId ?? run.runId;
    const group = groups.get(id) ?? { first: run, statuses: new Set() };
    groups.set(id, group);
    group.statuses.add(statusOf(run));
  }
  return [...groups].map(([id, { first, statuses }]) => (
    <a
      key={id}
      className="list-item"
      href={linkOf(first)}
      aria-current={id === shownId ? "page" : undefined}
    >
      {first.batchId ? (
        <Row
          name={nameOf(first.flowId)}
          origin={t.batch}
          createdAt={first.createdAt}
          status={isCut && runs.at(-1)?.batchId === id ? undefined : mostPressing(statuses)}
        />
      ) : (
        <RunRow run={first} name={nameOf(first.flowId)} />
      )}
    </a>
  ));
}
