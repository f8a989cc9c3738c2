/** Steps that run another flow, and the copies of flows that a draft keeps for them. */

import type { Finding, FlowNode, FlowPlan, FlowSource, ValueSource } from "@/api/types";
import { asRecord, asString, keysOf } from "@/lib/json";
import { type Edit, patchFlow } from "./edits";

/** The `toolInput` of such a step. OpenAPI does not describe it. */
export interface FlowCall {
  /** A key of the draft's `subflows`, or else a published `NAME[@VERSION]`. */
  flow: string;
  input?: ValueSource;
  repeat?: { until?: string; is?: unknown; max?: number };
}

export const flowCalledBy = (node?: FlowNode) => asString(asRecord(node?.toolInput).flow);

export const copiesIn = ({ flowDraft }: FlowSource) =>
  new Map(Object.entries(flowDraft.subflows ?? {}));

/** Whether a step, here or in a copy, runs a published flow, which can change by itself. */
export function callsPublishedFlow(source: FlowSource): boolean {
  const copies = copiesIn(source);
  const called = source.flowDraft.nodes.map(flowCalledBy).filter(Boolean);
  return called.some((name) => !copies.has(name)) || [...copies.values()].some(callsPublishedFlow);
}

/** Drops the copy `name`, unless a step still runs it. */
export const dropUnusedCopy =
  (name: string): Edit =>
  (source) => {
    const copies = copiesIn(source);
    const isUsed = source.flowDraft.nodes.some((node) => flowCalledBy(node) === name);
    if (isUsed || !copies.delete(name)) return source;
    return withCopies(copies)(source);
  };

/** Drops the copy `name`. Every step that ran it runs the published `flow`. */
export const replaceCopy =
  (name: string, flow: string): Edit =>
  (source) => {
    const copies = copiesIn(source);
    copies.delete(name);
    const nodes = source.flowDraft.nodes.map((node) =>
      flowCalledBy(node) === name
        ? { ...node, toolInput: { ...asRecord(node.toolInput), flow } }
        : node,
    );
    return withCopies(copies)(patchFlow({ nodes })(source));
  };

function withCopies(copies: Map<string, FlowSource>): Edit {
  return patchFlow({ subflows: copies.size > 0 ? Object.fromEntries(copies) : undefined });
}

/** A finding in a copy names a step of that copy. The canvas has only the step that runs it. */
export function atCallingStep({ flowDraft }: FlowSource, finding: Finding): Finding {
  const [, key, name] = keysOf(finding.pointer ?? "");
  if (key !== "subflows") return finding;
  const caller = flowDraft.nodes.find((node) => flowCalledBy(node) === name);
  const file = [name, finding.nodeId].filter(Boolean).join(" › ");
  return { ...finding, nodeId: caller?.id, file, pointer: undefined };
}

/** A plan and every plan that it runs, at any depth. */
export function plansIn(plan: FlowPlan): FlowPlan[] {
  return [plan, ...Object.values(plan.subflows ?? {}).flatMap(plansIn)];
}
