/** What a run asks of a person, in its own steps and in the runs that those are. */

import { api, unlessMissing } from "@/api/client";
import { POLL_MS, useLoaded } from "@/api/query";
import type { RunDetail, StepState } from "@/api/types";
import { childOf, childTitle, needsPerson, stepTitle, titled } from "./standing";
import { MAX_RUNS_READ, runRoute } from "./useRun";

export interface Asked {
  /** The run that takes the answer. */
  detail: RunDetail;
  step: StepState;
  /** The steps on the way to it, and its own title. */
  title: string;
  isNested: boolean;
}

export interface Questions {
  asked: Asked[];
  /** Whether runs were left unread that may ask more. */
  isCut: boolean;
  error?: unknown;
}

function ownQuestions(detail: RunDetail, above = ""): Asked[] {
  return detail.run.steps
    .filter(needsPerson)
    .map((step) => ({ detail, step, title: above + stepTitle(step), isNested: above !== "" }));
}

/** A run may ask while its other steps work, and then the step above it is not parked yet. */
function openChildren({ run }: RunDetail, above = "") {
  return run.steps.flatMap((step) => {
    const child = childOf(run, step);
    if (!child || !(step.parked || step.status === "running")) return [];
    return [{ runId: child.runId, above: `${above}${childTitle(step, child)} › ` }];
  });
}

async function nestedQuestions(route: string): Promise<Questions> {
  const asked: Asked[] = [];
  const unread = openChildren(titled(await api.get<RunDetail>(route)));
  for (let count = 0; count < MAX_RUNS_READ; count += 1) {
    const next = unread.shift();
    if (!next) break;
    // A step names its run a moment before that is made.
    const child = await unlessMissing(api.get<RunDetail>(runRoute(next.runId)).then(titled));
    if (!child) continue;
    asked.push(...ownQuestions(child, next.above));
    // Depth first, so that a long list cannot use up the count before any question is reached.
    unread.unshift(...openChildren(child, next.above));
  }
  return { asked, isCut: unread.length > 0 };
}

export function useQuestions(detail: RunDetail): Questions {
  const route = openChildren(detail).length > 0 ? runRoute(detail.run.runId) : null;
  const { data, error } = useLoaded(route, nestedQuestions, POLL_MS);
  const asked = [...ownQuestions(detail), ...(data?.asked ?? [])];
  return { asked, isCut: asked.length > 0 && Boolean(data?.isCut), error };
}
