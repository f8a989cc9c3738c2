import { diffLines } from "diff";
import type { FlowNode, FlowSource } from "@/api/types";
import { dictionary, phraseFor } from "@/i18n/locale";
import { canonical, isRecord } from "@/lib/json";
import { capabilityOf, stepNames, stepTypeOf, titleById, titleOf } from "./stepTypes";

const t = dictionary({ flow: ["Name, goal and limits", "名称、目标与限制"] });

/** Plain words for the commonest fields. The others go by their keys in a flow file. */
const fieldNames = dictionary({
  name: ["Name", "名称"],
  type: ["Type", "类型"],
  objective: ["Goal", "目标"],
  executor: ["Agent", "智能体"],
  cases: ["Cases", "情形"],
  "task.does": ["Task", "任务"],
  "task.effects": ["May", "允许的操作"],
  "task.fileReferences": ["Files", "文件"],
  "toolInput.command": ["Command", "命令"],
  "toolInput.question": ["Question", "问题"],
  "when.caseId": ["Case", "情形"],
});

export interface Change {
  key: string;
  kind: "added" | "removed" | "changed";
  title: string;
  /** The fields that differ, as lines of a diff. */
  patch: string;
}

interface Part {
  title: string;
  fields: object;
}

function stepPart(source: FlowSource, node: FlowNode): Part {
  const [title, type] = [titleOf(source, node), stepTypeOf(node)];
  const capability = capabilityOf(source, node);
  const task = capability && {
    ...capability,
    cfId: undefined,
    revision: undefined,
    name: undefined,
    effects: capability.effects.map((effect) => effect.type),
  };
  // Only a published capability is known by its reference alone.
  const cfRef = type === "agent" && !capability ? node.cfRef : undefined;
  return {
    title,
    fields: {
      ...node,
      id: undefined,
      kind: undefined,
      name: title,
      type: stepNames[type],
      cfRef,
      task,
    },
  };
}

/** A flow as the parts that a person tells apart. Ids, revisions and positions are left out. */
function partsOf(source: FlowSource): Map<string, Part> {
  const { name, objective, inputContract, limits, resources, nodes, edges } = source.flowDraft;
  const parts = new Map<string, Part>([
    ["flow", { title: t.flow, fields: { name, objective, inputContract, limits, resources } }],
  ]);
  for (const node of nodes) parts.set(`node ${node.id}`, stepPart(source, node));
  for (const { from, to, when } of edges) {
    const title = `${titleById(source, from)} → ${titleById(source, to)}`;
    parts.set(`edge ${JSON.stringify([from, to, when?.caseId])}`, { title, fields: { when } });
  }
  return parts;
}

function linesOf(value: unknown, name = ""): string[] {
  if (value == null || (Array.isArray(value) && value.length === 0)) return [];
  if (!isRecord(value))
    return [
      `${phraseFor(fieldNames, name)}: ${typeof value === "string" ? value : JSON.stringify(value)}\n`,
    ];
  return Object.entries(value).flatMap(([key, inner]) =>
    linesOf(inner, name ? `${name}.${key}` : key),
  );
}

const textOf = (part?: Part) => (part ? linesOf(JSON.parse(canonical(part.fields))).join("") : "");

export function difference(before: FlowSource, after: FlowSource): Change[] {
  const [oldParts, newParts] = [partsOf(before), partsOf(after)];
  return [...new Map([...oldParts, ...newParts])].flatMap(([key, { title }]) => {
    const [oldPart, newPart] = [oldParts.get(key), newParts.get(key)];
    const patch = diffLines(textOf(oldPart), textOf(newPart))
      .filter((hunk) => hunk.added || hunk.removed)
      .flatMap((hunk) =>
        hunk.value
          .trimEnd()
          .split("\n")
          .map((line) => `${hunk.added ? "+" : "-"} ${line}`),
      )
      .join("\n");
    const kind = !oldPart ? "added" : !newPart ? "removed" : "changed";
    return kind === "changed" && !patch ? [] : [{ key, kind, title, patch }];
  });
}
