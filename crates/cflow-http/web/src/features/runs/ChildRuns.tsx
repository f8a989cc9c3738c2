import type { ChildRun, RunEvent } from "@/api/types";
import { linkTo } from "@/app/routes";
import { t } from "./text";

const MAX_EARLIER_ROUNDS = 50;

/** Links to the run of a step that runs a flow, and to the earlier rounds in its `events`. */
export function ChildRuns({ latest, events }: { latest: ChildRun; events: RunEvent[] }) {
  const earlier = events
    .filter(({ type }) => type === "flow.started")
    .map(({ data }) => data as ChildRun)
    .filter(({ round }) => round && round !== latest.round)
    .slice(-MAX_EARLIER_ROUNDS);
  return (
    <p className="row wrap">
      {[...earlier, latest].map(({ runId, round }) => (
        <a key={runId} href={linkTo("runs", runId)}>
          {round ? t.round({ number: round }) : t.openChild}
        </a>
      ))}
      {latest.branch && (
        <span>
          {t.branch} <code>{latest.branch}</code>
        </span>
      )}
    </p>
  );
}
