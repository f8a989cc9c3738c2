import {
  Bot,
  Braces,
  FileText,
  Flag,
  GitBranch,
  Merge,
  Terminal,
  UserCheck,
  Workflow,
} from "lucide-react";
import type { CfDraft, CfRef, FlowNode, FlowSource } from "@/api/types";
import { dictionary } from "@/i18n/locale";
import { asRecord, asString } from "@/lib/json";

export const ENTRY = "$entry";

/** What a step is to a person. The first six are all `cf-call` to the compiler. */
export const STEP_ICONS = {
  agent: Bot,
  command: Terminal,
  approval: UserCheck,
  extract: FileText,
  value: Braces,
  flow: Workflow,
  branch: GitBranch,
  join: Merge,
  output: Flag,
};

export type StepType = keyof typeof STEP_ICONS;

export const TOOL_IDS = {
  command: "builtin:command.run",
  approval: "builtin:person.approve",
  extract: "builtin:file.extract-text",
  value: "builtin:value.constant",
  flow: "builtin:flow.run",
};

export const stepNames = dictionary({
  entry: ["Start", "开始"],
  agent: ["Agent task", "智能体任务"],
  command: ["Command", "命令"],
  approval: ["Approval", "人工审批"],
  extract: ["Read documents", "读取文档"],
  value: ["Fixed value", "固定值"],
  flow: ["Run a flow", "运行子流程"],
  branch: ["Branch", "分支"],
  join: ["Join", "汇合"],
  output: ["Result", "结果"],
});

export const effectNames = dictionary({
  "file-read": ["Read files", "读取文件"],
  "file-write": ["Change files", "修改文件"],
  command: ["Run commands", "运行命令"],
});

export function stepTypeOf(node: FlowNode): StepType {
  if (node.kind && node.kind !== "cf-call") return node.kind;
  const tool = Object.entries(TOOL_IDS).find(([, cfId]) => cfId === node.cfRef?.cfId);
  return (tool?.[0] ?? "agent") as StepType;
}

export const refTo = (capability: CfDraft): CfRef => ({
  cfId: capability.cfId,
  version: `${capability.revision}.0.0`,
});

export function calls(node: FlowNode, capability: CfDraft): boolean {
  return node.cfRef?.cfId === capability.cfId && node.cfRef.version === refTo(capability).version;
}

/** The capability that a step calls, if the flow brings it along. */
export function capabilityOf(source: FlowSource, node: FlowNode): CfDraft | undefined {
  return source.cfDrafts.find((capability) => calls(node, capability));
}

/** What a step without a name is called: its id if a person chose that, or else its type. */
export function plainTitleOf(node: FlowNode): string {
  return /^\$?(step|join|output)(-\d+)?$/.test(node.id) ? stepNames[stepTypeOf(node)] : node.id;
}

export function titleOf(source: FlowSource, node: FlowNode): string {
  return node.name || capabilityOf(source, node)?.name || plainTitleOf(node);
}

export const titlesOf = (source: FlowSource) =>
  new Map(source.flowDraft.nodes.map((node) => [node.id, titleOf(source, node)]));

export const nodeById = ({ flowDraft }: FlowSource, id: string) =>
  flowDraft.nodes.find((node) => node.id === id);

/** The title of either end of an edge. */
export function titleById(source: FlowSource, id: string): string {
  const node = nodeById(source, id);
  return node ? titleOf(source, node) : id === ENTRY ? stepNames.entry : id;
}

/** One line on what a step does. */
export function summaryOf(source: FlowSource, node: FlowNode): string {
  const { command, question, flow } = asRecord(node.toolInput);
  return (
    capabilityOf(source, node)?.does ||
    asString(command ?? question ?? flow) ||
    node.cases?.join(" / ") ||
    node.outputId ||
    stepNames[stepTypeOf(node)]
  );
}
