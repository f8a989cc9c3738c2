import type { CfDraft, FlowNode } from "@/api/types";
import { refTo, stepNames, type StepType, TOOL_IDS } from "@/flow/stepTypes";
import { uniqueId } from "@/lib/ids";
import { t } from "./text";

/** A step before it has an id. */
export interface NewStep {
  node: Omit<FlowNode, "id">;
  capability?: CfDraft;
}

export function stepCalling(capability: CfDraft): NewStep {
  return { node: { kind: "cf-call", name: capability.name, cfRef: refTo(capability) }, capability };
}

export function newStep(type: StepType): NewStep {
  const name = stepNames[type];
  const tool = (cfId: string, toolInput: object): NewStep => ({
    node: { kind: "cf-call", name, cfRef: { cfId, version: "1.0.0" }, toolInput },
  });
  switch (type) {
    case "agent":
      return stepCalling({ cfId: uniqueId("task"), revision: 1, name, does: "", effects: [] });
    case "command":
      return tool(TOOL_IDS.command, { command: "" });
    case "approval":
      return tool(TOOL_IDS.approval, { question: t.question });
    case "extract":
      return tool(TOOL_IDS.extract, { source: { kind: "files", paths: [] } });
    case "value":
      return tool(TOOL_IDS.value, { value: {} });
    case "flow":
      return tool(TOOL_IDS.flow, { flow: "" });
    case "branch":
      return { node: { kind: "branch", name, cases: ["yes", "no"] } };
    case "join":
      return { node: { kind: "join", mode: "all" } };
    case "output":
      return { node: { kind: "output", outputId: "result" } };
  }
}
