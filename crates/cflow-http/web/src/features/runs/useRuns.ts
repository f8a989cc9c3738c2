import { path } from "@/api/client";
import { POLL_MS, useList, useWholeList } from "@/api/query";
import type { RunSummary } from "@/api/types";
import { statusOf } from "./standing";

const listRoute = (status: string, limit = 200) =>
  `/runs?limit=${limit}${status && path`&status=${status}`}`;

/** The runs with `status`, or all if it is blank, newest first. */
export function useRuns(status: string) {
  const list = useList<RunSummary>(listRoute(status), 1, POLL_MS);
  // To the server, a run is running while any step is, though another may wait for a person.
  const running = useWholeList<RunSummary>(
    status === "waiting" ? listRoute("running") : null,
    POLL_MS,
  );
  if (!list.data || status !== "waiting") return list;

  const alsoWaiting = running.data?.filter((run) => statusOf(run) === "waiting") ?? [];
  // A run that changed between the two answers is in both.
  const byId = new Map([...alsoWaiting, ...list.data].map((run) => [run.runId, run]));
  const timeOf = (run: RunSummary) => new Date(run.createdAt).getTime();
  const data = [...byId.values()].toSorted((a, b) => timeOf(b) - timeOf(a));
  return { ...list, data, error: list.error ?? running.error };
}

/** Whether any run needs a person. The server's events keep it current. */
export function useIsPersonNeeded(): boolean {
  const waiting = useList<RunSummary>(listRoute("waiting", 1));
  const interrupted = useList<RunSummary>(listRoute("needs-reconciliation", 1));
  const running = useList<RunSummary>(listRoute("running"));
  return Boolean(
    waiting.data?.length ||
    interrupted.data?.length ||
    running.data?.some((run) => run.waitsForPerson),
  );
}
