import { useState } from "react";
import { POLL_MS, useQuery } from "@/api/query";
import type { RunDetail, TaskOverview } from "@/api/types";
import { runRoute } from "@/features/runs/useRun";

/** A flow's task has the session `RUN/STEP`, or `RUN/STEP/merge` for the merge of its copy. */
const STEP_SESSION = /^(run-[^/]+)\/(.+?)(?:\/merge)?$/;

/** The step that a closed task was for, if it failed and its run is still kept. */
export function useFailedStep({ closing, sessionId }: TaskOverview) {
  const mayHaveFailed = closing === "step-failed" || closing === "by-flow";
  const [, runId, stepId] = (mayHaveFailed && STEP_SESSION.exec(sessionId)) || [];
  const [isEnding, setEnding] = useState(false);
  const route = runId ? runRoute(runId) : null;
  const run = useQuery<RunDetail>(route, isEnding ? POLL_MS : undefined).data?.run;
  const step = run?.steps.find(({ id }) => id === stepId);
  // The task is closed a moment before its step ends.
  const isOpen = Boolean(step && step.endedAt == null);
  if (isOpen !== isEnding) setEnding(isOpen);
  return runId && step?.status === "failed" ? { runId, step } : undefined;
}
