import { FilePlus, Sparkles } from "lucide-react";
import { api } from "@/api/client";
import type { FlowSource } from "@/api/types";
import { goTo } from "@/app/routes";
import { openAsNewDraft } from "@/flow/drafts";
import { ENTRY } from "@/flow/stepTypes";
import { uniqueId } from "@/lib/ids";
import { Button } from "@/ui/Button";
import { FlowList } from "./FlowList";
import { GoalForm } from "./GoalForm";
import { ImportButton } from "./ImportButton";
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

export function HomePage() {
  return (
    <div className="scroll">
      <div className="page">
        <section className="hero stack">
          <h1>{t.title}</h1>
          <p className="muted">{t.lead}</p>
          <GoalForm />
          <div className="row wrap">
            <Button icon={Sparkles} onClick={openExample}>
              {t.example}
            </Button>
            <Button icon={FilePlus} onClick={openBlank}>
              {t.blank}
            </Button>
            <ImportButton />
          </div>
        </section>
        <FlowList />
      </div>
    </div>
  );
}
