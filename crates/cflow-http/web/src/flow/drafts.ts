import { api, ApiError, path } from "@/api/client";
import type { FlowSource } from "@/api/types";
import { goTo } from "@/app/routes";
import { uniqueId } from "@/lib/ids";
import { copyOf } from "./revisions";

export const draftRoute = (flowId: string) => path`/flow-drafts/${flowId}`;

export const isNotFound = (error: unknown) =>
  error instanceof ApiError && error.code === "NOT_FOUND";

export async function findDraft(flowId: string): Promise<FlowSource | undefined> {
  try {
    return await api.get<FlowSource>(draftRoute(flowId));
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/** Saves a copy of `source` as a new draft and opens it. It keeps its id if no draft has that. */
export async function openAsNewDraft(source: FlowSource, name = source.flowDraft.name) {
  const wanted = source.flowDraft.flowId;
  const flowId = wanted && !(await findDraft(wanted)) ? wanted : uniqueId("flow");
  await api.put(draftRoute(flowId), copyOf(source, flowId, name));
  goTo("flows", flowId);
}
