/** A flow's limit on the steps and items of one run. */

import type { FlowSource } from "@/api/types";
import { type Edit, patchFlow } from "./edits";

const DEFAULT_LIMIT = 32;
/** How long a list is only shows at run time, so a step with `each` is given room for this many. */
const ITEMS_PER_LIST = 1000;

export const stepLimitOf = ({ flowDraft }: FlowSource) =>
  flowDraft.limits.maxNodeDispatches ?? DEFAULT_LIMIT;

export function roomNeeded({ flowDraft }: FlowSource): number {
  return flowDraft.nodes.reduce((sum, node) => sum + (node.each ? ITEMS_PER_LIST : 1), 0);
}

export const setStepLimit =
  (maxNodeDispatches: number): Edit =>
  (source) =>
    patchFlow({ limits: { ...source.flowDraft.limits, maxNodeDispatches } })(source);
