/** The runs of a batch, as one thing. */

import { api, path } from "@/api/client";
import { refresh } from "@/api/query";
import type { BatchRow } from "@/api/types";
import { linkTo } from "@/app/routes";

/** A batch's report does not name its flow, so the address has both. */
export const batchLink = (flowId: string, batchId: string) =>
  linkTo("runs", "batch", flowId, batchId);

export const batchRoute = (batchId: string) => path`/batches/${batchId}`;

/** A row tells only by its reason that its run was interrupted, or waits beside a running step. */
export function stateOf({ status, reason }: BatchRow) {
  const interrupted = status === "running" && reason?.code === "RUN_INTERRUPTED";
  return { status, interrupted, waitsForPerson: reason?.severity === "hold" };
}

export async function steerBatch(batchId: string, action: "cancel" | "resume", body?: object) {
  await api
    .post(`${batchRoute(batchId)}/${action}`, body)
    .finally(() => ["/runs?", batchRoute(batchId)].forEach(refresh));
}
