/** What people decided in a run, and in the runs that its steps are. */

import { useCallback, useState } from "react";
import { api, path, unlessMissing } from "@/api/client";
import { POLL_MS, useLoaded } from "@/api/query";
import type { ChildRun, RunDetail, RunEvent, RunReport, StepState } from "@/api/types";
import { asRecord } from "@/lib/json";
import { childTitle, hasEnded, stepTitle, titled } from "./standing";
import { MAX_RUNS_READ, runRoute } from "./useRun";

export interface Answer {
  runId: string;
  event: RunEvent;
  /** The steps on the way to it, and its own. Blank for the outer run as a whole. */
  title: string;
}

/** A run, with those of its events up to `lastSeq` that are answers or lead to other runs. */
interface History {
  run: RunReport;
  events: RunEvent[];
  lastSeq: number;
}

function isAnswer({ type, data }: RunEvent): boolean {
  const { by } = asRecord(data);
  // A run that stops also stops those below it, which nobody decided.
  return /^(node|run)\./.test(type) && Boolean(by) && by !== "flow";
}

const startsChild = ({ type }: RunEvent) => type === "flow.started";
const parks = ({ type }: RunEvent) => type === "node.parked";

const stepOf = (steps: StepState[], { node, item }: RunEvent) =>
  steps.find((step) => step.node === node && step.item === item);

function answersIn({ runId, steps }: RunReport, events: RunEvent[], above: string[]): Answer[] {
  return events.filter(isAnswer).map((event) => {
    const step = stepOf(steps, event);
    return { runId, event, title: (step ? [...above, stepTitle(step)] : above).join(" › ") };
  });
}

/** The run of each item and round. Those that were waited for most likely asked, so they lead. */
function childrenIn({ run: { steps }, events }: History, above: string[]) {
  const parked = new Set(events.filter(parks).map((event) => stepOf(steps, event)));
  const children = events.filter(startsChild).flatMap((event) => {
    const step = stepOf(steps, event);
    if (!step) return [];
    const child = event.data as ChildRun;
    const title = childTitle(step, child);
    return [{ runId: child.runId, above: [...above, title], wasParked: parked.has(step) }];
  });
  return children.toSorted((a, b) => Number(b.wasParked) - Number(a.wasParked));
}

/** Adds what has happened since to what is `known`, a page of events at a time. */
async function readOn(runId: string, known?: History): Promise<History> {
  if (known && hasEnded(known.run.status) && known.lastSeq >= known.run.eventCount) return known;
  const after = known?.lastSeq ?? 0;
  const detail = titled(await api.get<RunDetail>(path`/runs/${runId}?after=${after}`));
  const page = detail.events as RunEvent[];
  const kept = page.filter((event) => isAnswer(event) || startsChild(event) || parks(event));
  const lastSeq = page.at(-1)?.seq ?? after;
  const history = { run: detail.run, events: [...(known?.events ?? []), ...kept], lastSeq };
  return page.length > 0 && lastSeq < detail.run.eventCount ? readOn(runId, history) : history;
}

async function nestedAnswers(runId: string, limit: number, histories: Map<string, History>) {
  async function historyOf(id: string) {
    const history = await readOn(id, histories.get(id));
    histories.set(id, history);
    return history;
  }

  const answers: Answer[] = [];
  const unread = childrenIn(await historyOf(runId), []);
  for (let count = 0; count < limit; count += 1) {
    const next = unread.shift();
    if (!next) break;
    // A step names its run a moment before that is made.
    const child = await unlessMissing(historyOf(next.runId));
    if (!child) continue;
    answers.push(...answersIn(child.run, child.events, next.above));
    unread.unshift(...childrenIn(child, next.above));
  }
  return { answers, isCut: unread.length > 0 };
}

/** Oldest first. `showMore` is there while runs are left unread. */
export function useAnswers(run: RunReport, events: RunEvent[]) {
  const { runId } = run;
  const [limit, setLimit] = useState(MAX_RUNS_READ);
  const [histories] = useState(() => new Map<string, History>());
  const { data, error } = useLoaded(
    events.some(startsChild) ? runRoute(runId) : null,
    useCallback(() => nestedAnswers(runId, limit, histories), [runId, limit, histories]),
    hasEnded(run.status) ? undefined : POLL_MS,
  );
  const timeOf = ({ event }: Answer) => new Date(event.at).getTime();
  const answers = [...answersIn(run, events, []), ...(data?.answers ?? [])];
  return {
    answers: answers.toSorted((a, b) => timeOf(a) - timeOf(b)),
    error,
    showMore: data?.isCut ? () => setLimit(limit + MAX_RUNS_READ) : undefined,
  };
}
