import { path } from "@/api/client";

export const taskRoute = (sessionId: string) => path`/gate/task?sessionId=${sessionId}`;

/** A flow's task has the session `RUN/STEP`, with a further part for a tester or a merge. */
export function stepOfSession(sessionId: string) {
  const [, runId, stepId] = /^(run-[^/]+)\/([^/]+)/.exec(sessionId) ?? [];
  return runId && stepId ? { runId, stepId } : undefined;
}
