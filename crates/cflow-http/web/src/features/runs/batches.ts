/** The runs of a batch, as one thing. */

import { api, hasCode } from "@/api/client";
import type { RunDetail, RunSummary } from "@/api/types";
import { linkTo } from "@/app/routes";
import { createStore } from "@/lib/store";
import { hasEnded, isDriven } from "./standing";
import { runRoute, steer } from "./useRun";

const PROGRESS_CHECK_MS = 400;

/** The server finds runs by their flow and not by their batch, so the address has both. */
export const batchLink = (flowId: string, batchId: string) =>
  linkTo("runs", "batch", flowId, batchId);

/** The batches that this page is taking through their runs. */
export const resuming = createStore<string[]>([]);

const stopResuming = (batchId: string) =>
  resuming.set(resuming.get().filter((id) => id !== batchId));

export const canResume = (run: RunSummary) => run.interrupted || run.status === "queued";

/** A run that has ended meanwhile, or that another process drives, needs nothing more. */
async function steerIfNeeded(runId: string, action: "cancel" | "resume") {
  try {
    await steer(runId, action);
  } catch (error) {
    if (!hasCode(error, "RUN_NOT_RUNNING", "RUN_BUSY")) throw error;
  }
}

/** From the end, so that whoever drives the batch finds nothing left to begin. */
export async function cancelBatch(batchId: string, runs: RunSummary[]) {
  stopResuming(batchId);
  for (const { runId, status } of runs.toReversed())
    if (!hasEnded(status)) await steerIfNeeded(runId, "cancel");
}

/** One run at a time, for they may all work in one folder. */
export async function resumeBatch(batchId: string, runs: RunSummary[]) {
  const isWanted = () => resuming.get().includes(batchId);
  resuming.set([...resuming.get(), batchId]);
  try {
    for (const { runId } of runs.filter(canResume)) {
      if (!isWanted()) return;
      await steerIfNeeded(runId, "resume");
      let run: RunSummary;
      do {
        await new Promise((resolve) => setTimeout(resolve, PROGRESS_CHECK_MS));
        ({ run } = await api.get<RunDetail>(runRoute(runId)));
      } while (isWanted() && (isDriven(run) || run.status === "queued"));
    }
  } finally {
    stopResuming(batchId);
  }
}
