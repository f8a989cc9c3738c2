import { useState } from "react";
import { api } from "@/api/client";
import type { ChatReply } from "@/api/types";
import { useSurroundings } from "@/app/workspace";
import { useEditor } from "@/features/editor/context";
import { uniqueId } from "@/lib/ids";
import { useAction } from "@/ui/useAction";
import type { Prompt } from "./Composer";
import { append, conversationOf } from "./conversation";

/** How many earlier messages the assistant is reminded of. */
const REMINDED = 20;

export function useChat() {
  const { draft, source, selection, release } = useEditor();
  const store = conversationOf(useSurroundings().workspace.root, source.flowDraft.flowId);
  const { isBusy, error, perform } = useAction();
  const [asked, setAsked] = useState<{ prompt: Prompt; invocationId: string }>();

  async function ask(prompt: Prompt) {
    const invocationId = uniqueId("chat");
    setAsked({ prompt, invocationId });
    const before = draft.source;
    const run = release.watched.data?.run;
    const reply = await api.post<ChatReply>("/flow-agent/chat", {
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
    });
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

  return {
    store,
    error,
    pendingId: isBusy ? asked?.invocationId : undefined,
    send(prompt: Prompt) {
      append(store, { role: "user", content: prompt.text });
      void perform(() => ask(prompt));
    },
    retry: () => asked && perform(() => ask(asked.prompt)),
  };
}
