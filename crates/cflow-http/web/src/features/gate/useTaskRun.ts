import { useState } from "react";
import { POLL_MS, useQuery } from "@/api/query";
import type { Finding, RunDetail, RunReport, StepState, TaskOverview } from "@/api/types";
import { hasEnded } from "@/features/runs/standing";
import { runRoute } from "@/features/runs/useRun";
import { stepOfSession } from "./sessions";

export interface TaskRun {
  /** Absent if the task is no flow's, or if this workspace does not have its run. */
  run?: RunReport;
  /** Whether a decision on the task might go behind the back of a run. */
  mayBeLive: boolean;
  /** The step that a closed task was for, if it failed. */
  failedStep?: StepState;
  /** What the run says became of the edits of a step that did not pass. */
  editNotes: Finding[];
}

const EDIT_NOTES = ["EDITS_SET_ASIDE", "EDITS_LEFT"];

/** The run that a task belongs to, followed until it ends. */
export function useTaskRun({ closing, sessionId }: TaskOverview): TaskRun {
  const { runId, stepId } = stepOfSession(sessionId) ?? {};
  const [isFollowed, setFollowed] = useState(false);
  const route = runId ? runRoute(runId) : null;
  const { data, error } = useQuery<RunDetail>(route, isFollowed ? POLL_MS : undefined);
  const run = data?.run;
  const isLive = Boolean(run && !hasEnded(run.status));
  if (isLive !== isFollowed) setFollowed(isLive);

  const step = run?.steps.find(({ id }) => id === stepId);
  const mayHaveFailed = closing === "step-failed" || closing === "by-flow";
  const notes = closing && run ? run.findings : [];
  return {
    run,
    mayBeLive: isLive || Boolean(route && !run && !error),
    failedStep: mayHaveFailed && step?.status === "failed" ? step : undefined,
    editNotes: notes.filter(({ code, subject }) => subject === stepId && EDIT_NOTES.includes(code)),
  };
}
