import { type Edge, MarkerType, type Node } from "@xyflow/react";
import type { Finding, FlowEdge, FlowSource, StepState } from "@/api/types";
import type { Selection } from "@/flow/edits";
import { ENTRY_SIZE, positionOf, STEP_SIZE } from "@/flow/layout";
import { ENTRY, stepNames, type StepType, stepTypeOf, summaryOf, titleOf } from "@/flow/stepTypes";
import { explain } from "@/i18n/codes";
import { t } from "./text";

export type StepData = {
  type: StepType;
  title: string;
  summary: string;
  isGated: boolean;
  isRepeated: boolean;
  status?: string;
  problems: string[];
};

/** What a check and a run have to say about the steps. */
export interface Overlay {
  findings?: Finding[];
  steps?: StepState[];
}

export function toNodes(
  source: FlowSource,
  selection: Selection,
  { findings = [], steps = [] }: Overlay,
): Node[] {
  const statuses = new Map(steps.map((step) => [step.id, step.status]));
  const frame = (id: string, size: typeof STEP_SIZE) => {
    const [x, y] = positionOf(source, id);
    // Sizes are fixed. Stating them as measured spares a new measurement after each change.
    return {
      id,
      position: { x, y },
      ...size,
      measured: size,
      selected: selection?.kind === "node" && selection.id === id,
    };
  };
  const stepNodes = source.flowDraft.nodes.map((node) => {
    const data: StepData = {
      type: stepTypeOf(node),
      title: titleOf(source, node),
      summary: summaryOf(source, node),
      isGated: Boolean(node.gate),
      isRepeated: Boolean(node.each),
      status: statuses.get(node.id),
      problems: findings
        .filter(({ nodeId, severity }) => nodeId === node.id && severity !== "note")
        .map((finding) => explain(finding).message),
    };
    return { ...frame(node.id, STEP_SIZE), type: "step", ariaLabel: data.title, data };
  });
  return [
    {
      ...frame(ENTRY, ENTRY_SIZE),
      type: "entry",
      ariaLabel: stepNames.entry,
      deletable: false,
      data: {},
    },
    ...stepNodes,
  ];
}

export function toEdges(source: FlowSource, selection: Selection, { steps = [] }: Overlay): Edge[] {
  const titles = new Map(source.flowDraft.nodes.map((node) => [node.id, titleOf(source, node)]));
  const statuses = new Map(steps.map((step) => [step.id, step.status]));
  const exits = new Map<string, FlowEdge[]>();
  for (const edge of source.flowDraft.edges)
    exits.set(edge.from, [...(exits.get(edge.from) ?? []), edge]);
  // Edges with the same two ends are drawn over one another, so each carries all their labels.
  const labelOf = (from: string, to: string) =>
    exits
      .get(from)
      ?.filter((edge) => edge.to === to)
      .map(({ when }) => (when?.outcome === "failed" ? t.onFailure : when?.caseId))
      .filter(Boolean)
      .join(" / ") || undefined;
  return source.flowDraft.edges.map(({ id, from, to, when }) => ({
    id,
    type: "route",
    data: { isFork: exits.get(from)?.length !== 1 },
    source: from,
    target: to,
    label: labelOf(from, to),
    ariaLabel: `${titles.get(from) ?? stepNames.entry} → ${titles.get(to) ?? to}`,
    className: when?.outcome === "failed" ? "on-failure" : undefined,
    animated: statuses.get(to) === "running",
    selected: selection?.kind === "edge" && selection.id === id,
    markerEnd: { type: MarkerType.ArrowClosed },
  }));
}
