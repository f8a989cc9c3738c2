import { useEffect, useState } from "react";
import { api, path } from "@/api/client";
import { POLL_MS, type Query, refresh, useLoaded, useQuery } from "@/api/query";
import { follow } from "@/api/stream";
import type { RunDetail, RunEvent, RunReport } from "@/api/types";
import { ENDINGS, isDriven } from "./standing";

const NO_EVENTS: RunEvent[] = [];

/** How many child runs are read at a time. Each is a request, and a list may have thousands. */
export const MAX_RUNS_READ = 20;

export type WatchedRun = Query<RunDetail> & { events: RunEvent[] };

export const runRoute = (runId: string) => path`/runs/${runId}?events=0`;

/** A run's report and events, kept current. */
export function useRun(runId: string | undefined): WatchedRun {
  const route = runId ? runRoute(runId) : null;
  const detail = useQuery<RunDetail>(route);
  const [seen, setSeen] = useState<{ runId: string; events: RunEvent[] }>();

  useEffect(() => {
    if (!runId || !route) return;
    let events: RunEvent[] = [];
    return follow<RunEvent>(path`/runs/${runId}/events`, {
      isLast: ({ type }) => ENDINGS.some((ending) => type === `run.${ending}`),
      onEvents(batch) {
        events = events.concat(batch);
        setSeen({ runId, events });
        refresh(route);
      },
    });
  }, [runId, route]);

  // No event announces that the process which drives a run has died.
  const isWatched = detail.data && isDriven(detail.data.run);
  useEffect(() => {
    if (!isWatched || !route) return;
    const timer = setInterval(() => refresh(route), POLL_MS);
    return () => clearInterval(timer);
  }, [isWatched, route]);

  return { ...detail, events: seen && seen.runId === runId ? seen.events : NO_EVENTS };
}

async function topRunFrom(route: string): Promise<RunReport> {
  const { run } = await api.get<RunDetail>(route);
  return run.parent ? topRunFrom(runRoute(run.parent.runId)) : run;
}

/** The outermost run that `run` is a step of, or else `run` itself. */
export function useTopRun(run: RunReport | undefined): RunReport | undefined {
  const { data } = useLoaded(run?.parent ? runRoute(run.parent.runId) : null, topRunFrom);
  return run?.parent ? data : run;
}

export async function steer(
  runId: string,
  action: "cancel" | "resume" | "approve" | "reject" | "resolve",
  body?: object,
) {
  // After a refusal too: it usually means that what is on screen is out of date.
  // The runs above and below this one may have changed with it.
  await api.post(path`/runs/${runId}/${action}`, body).finally(() => refresh("/runs"));
}
