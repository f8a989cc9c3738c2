import { useCallback } from "react";
import { api, hasCode } from "@/api/client";
import { useLoaded } from "@/api/query";
import type { TaskOverview, UndoPreview } from "@/api/types";
import type { TaskRun } from "./useTaskRun";

const ROUTE = "/gate/undo-preview";
/** Each answer reads the work tree and makes its diffs. */
const PREVIEW_POLL_MS = 15_000;

export const previewUndo = (sessionId: string) => api.post<UndoPreview>(ROUTE, { sessionId });

/** Whether the flow took the edits back. What differs from the baseline since is others' work. */
function wasClearedUp({ closing }: TaskOverview, { editNotes, failedStep }: TaskRun): boolean {
  const hasLeftEdits = editNotes.some(
    ({ code, fields }) => code === "EDITS_LEFT" || fields?.variant === "edits-not-set-aside",
  );
  const wasCutShort = closing === "step-failed" || closing === "step-stopped" || !!failedStep;
  return wasCutShort && !hasLeftEdits;
}

/** Whether a task has changes to take back. Undefined until that is known. */
export function useCanUndo(task: TaskOverview, taskRun: TaskRun): boolean | undefined {
  const { sessionId, state, changes } = task;
  const isClearedUp = wasClearedUp(task, taskRun);
  const { data, error } = useLoaded(
    state === "open" || isClearedUp || taskRun.mayBeLive ? null : ROUTE,
    useCallback(() => previewUndo(sessionId), [sessionId]),
    PREVIEW_POLL_MS,
  );
  if (state === "open") return changes.length > 0;
  if (isClearedUp) return false;
  if (data) return data.steps.length > 0;
  // The dialog tells of any failure other than that the task's files are no longer kept.
  return error ? !hasCode(error, "NO_TASK") : undefined;
}
