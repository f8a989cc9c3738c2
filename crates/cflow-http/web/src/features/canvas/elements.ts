import { type Edge, MarkerType, type Node } from "@xyflow/react";
import type { Finding, FlowSource } from "@/api/types";
import type { Selection } from "@/flow/edits";
import { ENTRY_SIZE, positionOf, STEP_SIZE } from "@/flow/layout";
import { linesOf } from "@/flow/lines";
import { labelOf, routeTitle } from "@/flow/routes";
import {
  ENTRY,
  stepNames,
  type StepType,
  stepTypeOf,
  summaryOf,
  titleOf,
  titlesOf,
} from "@/flow/stepTypes";
import { inOneLineWithField } from "@/i18n/messages";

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
  statuses?: ReadonlyMap<string, string>;
}

export function toNodes(
  source: FlowSource,
  selection: Selection,
  { findings = [], statuses }: Overlay,
): Node[] {
  const names = titlesOf(source);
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
      status: statuses?.get(node.id),
      problems: findings
        .filter(({ nodeId, severity }) => nodeId === node.id && severity !== "note")
        .map((finding) => inOneLineWithField(finding, names)),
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

export function toEdges(source: FlowSource, selection: Selection, { statuses }: Overlay): Edge[] {
  return linesOf(source).map(({ route, ...data }) => ({
    id: route.id,
    type: "route",
    data,
    source: route.from,
    target: route.to,
    label: labelOf(route.way),
    ariaLabel: routeTitle(source, route),
    className: route.way === "failed" ? "on-failure" : undefined,
    animated: statuses?.get(route.to) === "running",
    selected: selection?.kind === "edge" && selection.id === route.id,
    markerEnd: { type: MarkerType.ArrowClosed },
  }));
}
