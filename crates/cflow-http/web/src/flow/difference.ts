import { diffLines } from "diff";
import type { FlowNode, FlowSource } from "@/api/types";
import { dictionary, phraseFor } from "@/i18n/locale";
import { canonical, isRecord, parseJson, printJson } from "@/lib/json";
import { routesOf, routeTitle } from "./routes";
import { capabilityOf, stepNames, stepTypeOf, titleOf } from "./stepTypes";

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
  effects: ["May", "允许的操作"],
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

/** For the few lists that mean the same empty as absent. `effects: []` is not one of them. */
const unlessEmpty = <Item>(list?: Item[]) => (list?.length ? list : undefined);

function stepPart(source: FlowSource, node: FlowNode): Part {
  const [title, type] = [titleOf(source, node), stepTypeOf(node)];
  const capability = capabilityOf(source, node);
  const task = capability && {
    ...capability,
    cfId: undefined,
    revision: undefined,
    name: undefined,
    effects: capability.effects.map(({ type, description }) => `${type}: ${description}`),
    fileReferences: unlessEmpty(capability.fileReferences),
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
      uses: unlessEmpty(node.uses),
      cases: unlessEmpty(node.cases),
      isolate: node.isolate || undefined,
      task,
    },
  };
}

/** A flow as the parts that a person tells apart. Ids, revisions and positions are left out. */
function partsOf(source: FlowSource): Map<string, Part> {
  const { name, objective, inputContract, limits, resources, nodes } = source.flowDraft;
  const parts = new Map<string, Part>([
    [
      "flow",
      {
        title: t.flow,
        fields: { name, objective, inputContract, ...limits, resources: unlessEmpty(resources) },
      },
    ],
  ]);
  for (const node of nodes) parts.set(`node ${node.id}`, stepPart(source, node));
  for (const route of routesOf(source)) {
    parts.set(`route ${JSON.stringify([route.from, route.to, route.way])}`, {
      title: routeTitle(source, route),
      fields: { guard: route.isGuard || undefined },
    });
  }
  return parts;
}

/** Text goes without quotes, unless it would then read as some other value or lose its ends. */
function printValue(value: unknown): string {
  const isPlain =
    typeof value === "string" && /^(?!true$|false$|null$)[^\s\d"[{-](.*\S)?$/su.test(value);
  return isPlain ? value : printJson(value);
}

function linesOf(value: unknown, name: string): string[] {
  if (!isRecord(value) || Object.keys(value).length === 0)
    return [`${phraseFor(fieldNames, name)}: ${printValue(value)}\n`];
  return Object.entries(value).flatMap(([key, inner]) =>
    linesOf(inner, `${name}.${/^[\w$-]+$/.test(key) ? key : printJson(key)}`),
  );
}

function textOf(part?: Part): string {
  const fields = Object.entries(parseJson<object>(canonical(part?.fields ?? {})));
  // A setting that is null is not set. Deeper down, null is a value like any other.
  return fields.flatMap(([name, value]) => (value === null ? [] : linesOf(value, name))).join("");
}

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
