import { FilePlus, Sparkles, Upload } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import type { FlowSource, Proposal } from "@/api/types";
import { goTo } from "@/app/routes";
import { useSurroundings } from "@/app/workspace";
import { Working } from "@/features/assistant/AssistantTrace";
import { Composer, type Prompt } from "@/features/assistant/Composer";
import { conversationOf } from "@/features/assistant/conversation";
import { openAsNewDraft } from "@/flow/drafts";
import { ENTRY } from "@/flow/stepTypes";
import { uniqueId } from "@/lib/ids";
import { readText } from "@/lib/readText";
import { Button, FileButton } from "@/ui/Button";
import { Failure } from "@/ui/Findings";
import { useAction } from "@/ui/useAction";
import { FlowList } from "./FlowList";
import { t } from "./text";

async function openExample() {
  goTo("flows", (await api.post<FlowSource>("/flow-drafts/demo")).flowDraft.flowId);
}

function openBlank() {
  const flowDraft: FlowSource["flowDraft"] = {
    flowId: uniqueId("flow"),
    revision: 1,
    name: t.untitled,
    objective: "",
    limits: {},
    nodes: [{ id: "output", kind: "output", outputId: "result" }],
    edges: [{ id: "edge-1", from: ENTRY, to: "output" }],
  };
  return openAsNewDraft({ flowDraft, cfDrafts: [] });
}

async function openFile([file]: File[]) {
  if (file)
    await openAsNewDraft(
      await api.post<FlowSource>("/flow-imports", { name: file.name, text: await readText(file) }),
    );
}

export function HomePage() {
  return (
    <div className="scroll">
      <div className="page">
        <section className="hero stack">
          <h1>{t.title}</h1>
          <p className="muted">{t.lead}</p>
          <GoalForm />
          <div className="row">
            <Button icon={Sparkles} onClick={openExample}>
              {t.example}
            </Button>
            <Button icon={FilePlus} onClick={openBlank}>
              {t.blank}
            </Button>
            <FileButton icon={Upload} accept=".yaml,.yml,.json" onFiles={openFile}>
              {t.import}
            </FileButton>
          </div>
        </section>
        <FlowList />
      </div>
    </div>
  );
}

function GoalForm() {
  const { workspace } = useSurroundings();
  const { isBusy, error, perform } = useAction();
  const [attempt, setAttempt] = useState({ invocationId: "", answer: "" });

  async function propose({ text, runtimeId, attachments }: Prompt) {
    const invocationId = uniqueId("proposal");
    setAttempt({ invocationId, answer: "" });
    const proposal = await api.post<Proposal>("/flow-proposals", {
      objective: text,
      runtimeId,
      attachments,
      invocationId,
    });
    const answer = proposal.unresolvedSuggestions.includes("NO_PUBLISHED_CF_MATCH")
      ? t.needsAgent
      : [proposal.assistantMessage, ...proposal.unresolvedSuggestions].join("\n");
    if (!proposal.flowDraft) return setAttempt({ invocationId, answer });
    const { flowId } = proposal.flowDraft;
    conversationOf(workspace.root, flowId).set({
      messages: [
        { role: "user", content: text },
        { role: "assistant", content: answer, invocationId },
      ],
    });
    goTo("flows", flowId);
  }

  return (
    <>
      <Composer
        label={t.goal}
        placeholder={t.goalExample}
        sendLabel={t.propose}
        keepsText
        isBusy={isBusy}
        onSend={(prompt) => void perform(() => propose(prompt))}
      />
      {isBusy && <Working invocationId={attempt.invocationId} />}
      {attempt.answer && (
        <p className="finding info" role="status">
          {attempt.answer}
        </p>
      )}
      <Failure error={error} />
    </>
  );
}
