import { api } from "@/api/client";
import type { Proposal } from "@/api/types";
import { goTo, isAtHome } from "@/app/routes";
import { useKept, useSurroundings } from "@/app/workspace";
import { Working } from "@/features/assistant/AssistantTrace";
import { callOf, startCall } from "@/features/assistant/calls";
import { Composer, type Prompt } from "@/features/assistant/Composer";
import { conversationOf } from "@/features/assistant/conversation";
import { createStore, useStore } from "@/lib/store";
import { Failure } from "@/ui/Findings";
import { toast } from "@/ui/toast";
import { t } from "./text";

const GOAL = "goal";

/** What the assistant said in place of drafting a flow. */
const lastAnswer = createStore("");

export function GoalForm() {
  const { root } = useSurroundings().workspace;
  const { pending, unanswered } = useStore(callOf());
  const answer = useStore(lastAnswer);
  const [, setGoal] = useKept(GOAL, "");

  async function propose({ text, ...prompt }: Prompt, invocationId: string, signal: AbortSignal) {
    lastAnswer.set("");
    const goal = { ...prompt, objective: text, invocationId };
    const proposal = await api.post<Proposal>("/flow-proposals", goal, signal);
    const content = proposal.unresolvedSuggestions.includes("NO_PUBLISHED_CF_MATCH")
      ? t.needsAgent
      : [proposal.assistantMessage, ...proposal.unresolvedSuggestions].join("\n");
    if (!proposal.flowDraft) return lastAnswer.set(content);
    const { flowId, name } = proposal.flowDraft;
    conversationOf(root, flowId).set({
      messages: [
        { role: "user", content: text },
        { role: "assistant", content, invocationId },
      ],
    });
    setGoal("");
    // Whoever has gone on to other work is told, and left there.
    if (isAtHome()) goTo("flows", flowId);
    else toast(t.drafted({ name }));
  }

  return (
    <>
      <Composer
        keptAs={GOAL}
        label={t.goal}
        placeholder={t.goalExample}
        sendLabel={t.propose}
        keepsText
        isBusy={Boolean(pending)}
        onSend={(prompt) => void startCall(callOf(), prompt, (...call) => propose(prompt, ...call))}
      />
      {pending && <Working call={pending} />}
      {answer && (
        <p className="finding info" role="status">
          {answer}
        </p>
      )}
      <Failure error={unanswered?.error} />
    </>
  );
}
