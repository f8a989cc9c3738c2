import type { Closing, Finding, TaskOverview } from "@/api/types";

const ONLY_UNPROVED = ["NO_EVIDENCE", "STALE_EVIDENCE", "BYPASS_REQUESTED"];

/** The server calls each of these tasks `cancelled`, although nobody cancelled it. */
const CLOSED_AS: Record<Closing, string> = {
  lapsed: "lapsed",
  "step-failed": "not-passed",
  "step-stopped": "stopped",
  "marked-done": "marked-done",
  "tests-written": "tests-written",
  released: "released",
  "by-flow": "closed",
};

/** One word for a task in a list. */
export function standingOf(task: TaskOverview): string {
  if (task.closing) return CLOSED_AS[task.closing];
  if (task.state !== "open") return task.state;
  if (task.findings?.some(({ approval, severity }) => approval && severity !== "note"))
    return "hold";
  return task.gave_up ? "gave-up" : task.standing;
}

/** Work that is not proved yet has not gone wrong, so its findings are not shown as faults. */
export function softened(finding: Finding): Finding {
  return ONLY_UNPROVED.includes(finding.code) ? { ...finding, severity: "hold" } : finding;
}
