/** A flow's edges as the routes that a person sees: one for each line on the canvas. */

import type { FlowEdge, FlowNode, FlowSource } from "@/api/types";
import { dictionary } from "@/i18n/locale";
import { titleById } from "./stepTypes";

const t = dictionary({
  failed: ["on failure", "失败时"],
  always: ["even on failure", "失败也继续"],
  titled: ["{from} ({way})", "{from}（{way}）"],
});

/** How a step must end for a route to be taken. `always` is two edges in the flow. */
export type Way = "completed" | "failed" | "always" | `case:${string}`;

export interface Link {
  from: string;
  to: string;
  way: Way;
  /** A step with guards runs only if one of them is taken. */
  isGuard: boolean;
}

export interface Route extends Link {
  /** The id of its first edge. */
  id: string;
  edges: FlowEdge[];
}

export const caseOf = (way: Way) => (way.startsWith("case:") ? way.slice(5) : undefined);

/** The ways in which a step, or the start, ends well. */
export function waysOut(node: FlowNode | undefined): Way[] {
  if (node?.kind === "output") return [];
  if (node?.kind !== "branch") return ["completed"];
  return (node.cases ?? []).map((id): Way => `case:${id}`);
}

function wayOf({ when }: FlowEdge): Way {
  if (when?.outcome === "branch-case") return `case:${when.caseId ?? ""}`;
  return when?.outcome ?? "completed";
}

export function routesOf({ flowDraft }: FlowSource): Route[] {
  const routes = new Map<string, Route>();
  for (const edge of flowDraft.edges) {
    const { id, from, to } = edge;
    const [way, isGuard] = [wayOf(edge), Boolean(edge.when?.guard)];
    const key = JSON.stringify([from, to, caseOf(way), isGuard]);
    const twin = routes.get(key);
    if (twin) {
      twin.edges.push(edge);
      if (twin.way !== way) twin.way = "always";
    } else {
      routes.set(key, { id, from, to, way, isGuard, edges: [edge] });
    }
  }
  return [...routes.values()];
}

function reachedFrom({ flowDraft }: FlowSource, id: string, near: "from" | "to"): Set<string> {
  const far = near === "from" ? "to" : "from";
  const reached = new Set([id]);
  // A set's loop also visits what is added on the way.
  for (const step of reached)
    for (const edge of flowDraft.edges) if (edge[near] === step) reached.add(edge[far]);
  return reached;
}

/** The step `id`, and every step from which routes lead to it. */
export const stepsUpTo = (source: FlowSource, id: string) => reachedFrom(source, id, "to");

/** The step `id`, and every step to which routes lead from it. */
export const stepsFrom = (source: FlowSource, id: string) => reachedFrom(source, id, "from");

/** The `when` of each edge that makes up `link`. */
export function conditionsOf({ way, isGuard }: Link): FlowEdge["when"][] {
  const guard = isGuard || undefined;
  const completed = isGuard ? { outcome: "completed" as const, guard } : undefined;
  const failed = { outcome: "failed" as const, guard };
  if (way === "completed") return [completed];
  if (way === "failed") return [failed];
  if (way === "always") return [completed, failed];
  return [{ outcome: "branch-case", caseId: caseOf(way), guard }];
}

/** What is written on a route. The usual one has nothing. */
export function labelOf(way: Way): string | undefined {
  return way === "failed" || way === "always" ? t[way] : caseOf(way);
}

/** Such as `Tests (on failure)`. */
export function exitTitle(source: FlowSource, { from, way }: Pick<Link, "from" | "way">): string {
  const [title, label] = [titleById(source, from), labelOf(way)];
  return label ? t.titled({ from: title, way: label }) : title;
}

export function routeTitle(source: FlowSource, link: Link): string {
  return `${exitTitle(source, link)} → ${titleById(source, link.to)}`;
}
