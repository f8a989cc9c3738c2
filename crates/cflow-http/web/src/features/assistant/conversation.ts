import type { FlowSource } from "@/api/types";
import { keptStore, type Store } from "@/lib/store";

const MAX_KEPT = 100;

export interface Message {
  role: "user" | "assistant";
  content: string;
  invocationId?: string;
  /** What became of the revision that came with it. */
  verdict?: "accepted" | "discarded";
}

export interface Conversation {
  messages: Message[];
  /** The latest revision. Older ones are dropped, for each holds two whole flows. */
  revision?: { invocationId: string; before: FlowSource; after: FlowSource };
}

/** Projects take turns on one port, and so share the browser's storage: hence `root`. */
export function conversationOf(root: string, flowId: string): Store<Conversation> {
  return keptStore<Conversation>(`chat.${root}.${flowId}`, { messages: [] });
}

export function append(
  store: Store<Conversation>,
  message: Message,
  revision = store.get().revision,
) {
  store.set({ messages: [...store.get().messages, message].slice(-MAX_KEPT), revision });
}
