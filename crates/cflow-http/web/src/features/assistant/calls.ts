/** Calls of the assistant. They live outside the pages, so that leaving one loses nothing. */

import { uniqueId } from "@/lib/ids";
import { createStore, type Store } from "@/lib/store";
import type { Prompt } from "./Composer";

export interface PendingCall {
  invocationId: string;
  stop: () => void;
}

export interface CallState {
  pending?: PendingCall;
  /** The prompt that got no answer, and why, unless it was stopped. */
  unanswered?: { prompt: Prompt; error?: unknown };
}

const calls = new Map<string, Store<CallState>>();

/** The latest call about a flow, or without one the latest for a new flow. */
export function callOf(flowId = ""): Store<CallState> {
  const store = calls.get(flowId) ?? createStore<CallState>({});
  calls.set(flowId, store);
  return store;
}

/** Runs `ask`. The server ends the agent when the request is aborted. */
export async function startCall(
  store: Store<CallState>,
  prompt: Prompt,
  ask: (invocationId: string, signal: AbortSignal) => Promise<void>,
) {
  const request = new AbortController();
  const invocationId = uniqueId("call");
  store.set({ pending: { invocationId, stop: () => request.abort() } });
  try {
    await ask(invocationId, request.signal);
    store.set({});
  } catch (error) {
    store.set({ unanswered: { prompt, error: request.signal.aborted ? undefined : error } });
  }
}
