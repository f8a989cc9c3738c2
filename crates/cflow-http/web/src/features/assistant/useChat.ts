import { api } from "@/api/client";
import type { ChatReply } from "@/api/types";
import { useSurroundings } from "@/app/workspace";
import { useEditor } from "@/features/editor/context";
import { useStore } from "@/lib/store";
import { callOf, startCall } from "./calls";
import type { Prompt } from "./Composer";
import { append, conversationOf } from "./conversation";

/** How many earlier messages the assistant is reminded of. */
const REMINDED = 20;

export function useChat() {
  const { draft, source, selection, release } = useEditor();
  const store = conversationOf(useSurroundings().workspace.root, source.flowDraft.flowId);
  const call = callOf(source.flowDraft.flowId);

  async function request(prompt: Prompt, invocationId: string, signal: AbortSignal) {
    const before = draft.source;
    const run = release.watched.data?.run;
    const reply = await api.post<ChatReply>(
      "/flow-agent/chat",
      {
        ...before,
        invocationId,
        message: prompt.text,
        runtimeId: prompt.runtimeId,
        attachments: prompt.attachments,
        conversation: store
          .get()
          .messages.slice(-REMINDED - 1, -1)
          .map(({ role, content }) => ({ role, content })),
        selection: selection?.kind === "node" ? selection.id : undefined,
        check: release.lastCheck && { findings: release.lastCheck.findings },
        runDetail: run && { status: run.status, findings: run.findings, steps: run.steps },
      },
      signal,
    );
    const after = reply.intent === "revise" && {
      flowDraft: reply.flowDraft,
      cfDrafts: reply.cfDrafts,
    };
    append(
      store,
      { role: "assistant", content: reply.message, invocationId },
      after ? { invocationId, before, after } : undefined,
    );
  }

  const ask = (prompt: Prompt) =>
    void startCall(call, prompt, (invocationId, signal) => request(prompt, invocationId, signal));

  return {
    ...useStore(call),
    store,
    ask,
    send(prompt: Prompt) {
      append(store, { role: "user", content: prompt.text });
      ask(prompt);
    },
  };
}
