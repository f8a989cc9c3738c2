import { diffLines } from "diff";
import type { CfDraft, FlowNode, FlowSource } from "@/api/types";
import { dictionary, phraseFor } from "@/i18n/locale";
import { canonical, isRecord, parseJson, printJson } from "@/lib/json";
import { fieldNameOf } from "./fieldNames";
import { routesOf, routeTitle } from "./routes";
import { capabilityOf, effectNames, stepNames, stepTypeOf, titleById, titleOf } from "./stepTypes";
import { copiesIn } from "./subflows";

const t = dictionary({
  flow: ["Name, goal and limits", "名称、目标与限制"],
  nothing: ["Nothing", "无"],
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

function effectsInWords(effects: CfDraft["effects"]): string {
  const words = effects.map(({ type, description }) => {
    const name = phraseFor(effectNames, type ?? "");
    return description && description !== name ? `${name} (${description})` : name;
  });
  return words.join(", ") || t.nothing;
}

/** Two steps may share a title, so the id stays. */
function stepInWords(source: FlowSource, id: string): string {
  const title = titleById(source, id);
  return title === id ? id : `${title} (${id})`;
}

function stepPart(source: FlowSource, node: FlowNode): Part {
  const [title, type] = [titleOf(source, node), stepTypeOf(node)];
  const capability = capabilityOf(source, node);
  const task = capability && {
    ...capability,
    cfId: undefined,
    revision: undefined,
    name: undefined,
    effects: effectsInWords(capability.effects),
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
      effects: node.effects && effectsInWords(node.effects),
      uses: unlessEmpty(node.uses)?.map((id) => stepInWords(source, id)),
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
  for (const [name, copy] of copiesIn(source)) {
    for (const [key, { title, fields }] of partsOf(copy))
      parts.set(`copy ${JSON.stringify(name)} ${key}`, { title: `${name} › ${title}`, fields });
  }
  return parts;
}

/** Text goes without quotes, unless it would then read as some other value or lose its ends. */
function printValue(value: unknown): string {
  const isPlain =
    typeof value === "string" && /^(?!true$|false$|null$)[^\s\d"[{-](.*\S)?$/su.test(value);
  return isPlain ? value : printJson(value);
}

function leavesOf(value: unknown, path: string): [path: string, printed: string][] {
  if (!isRecord(value) || Object.keys(value).length === 0) return [[path, printValue(value)]];
  return Object.entries(value).flatMap(([key, inner]) =>
    leavesOf(inner, `${path}.${/^[\w$-]+$/.test(key) ? key : printJson(key)}`),
  );
}

/** Each value of a part as it is printed, by its path. */
function valuesOf(part?: Part): Map<string, string> {
  const fields = Object.entries(parseJson<object>(canonical(part?.fields ?? {})));
  // A setting that is null is not set. Deeper down, null is a value like any other.
  return new Map(fields.flatMap(([name, value]) => (value === null ? [] : leavesOf(value, name))));
}

/** The lines that differ in one field. Its first line has its name, and so is always shown. */
function linesOf(path: string, before?: string, after?: string): string[] {
  if (before === after) return [];
  const textOf = (value?: string) =>
    value === undefined ? "" : `${fieldNameOf(path)}: ${value}\n`;
  return diffLines(textOf(before), textOf(after)).flatMap(({ added, removed, value }, index) => {
    const lines = value.slice(0, -1).split("\n");
    if (added || removed) return lines.map((line) => `${added ? "+" : "-"} ${line}`);
    return index === 0 ? [`  ${lines[0]}`] : [];
  });
}

function patchOf(oldPart?: Part, newPart?: Part): string {
  const [before, after] = [valuesOf(oldPart), valuesOf(newPart)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .flatMap((path) => linesOf(path, before.get(path), after.get(path)))
    .join("\n");
}

const isRoute = ({ key }: Change) => key.startsWith("route ");

/** What differs: first in the flow and its steps, and then in its routes. */
export function difference(before: FlowSource, after: FlowSource): Change[] {
  const [oldParts, newParts] = [partsOf(before), partsOf(after)];
  const changes = [...new Map([...oldParts, ...newParts])].flatMap(([key, { title }]): Change[] => {
    const [oldPart, newPart] = [oldParts.get(key), newParts.get(key)];
    const patch = patchOf(oldPart, newPart);
    const kind = !oldPart ? "added" : !newPart ? "removed" : "changed";
    return kind === "changed" && !patch ? [] : [{ key, kind, title, patch }];
  });
  return [...changes.filter((change) => !isRoute(change)), ...changes.filter(isRoute)];
}

/** Whether a person would see no difference, whatever a save has renumbered. */
export const isAlike = (a: FlowSource, b: FlowSource) => difference(a, b).length === 0;
