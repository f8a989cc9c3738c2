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

/** A task's ruling in one word. */
export function standingOf(task: TaskOverview): string {
  if (task.closing) return CLOSED_AS[task.closing];
  return task.state === "open" ? task.standing : task.state;
}

/** What the ruling of an open task does not say. */
export function markOf({ state, standing, findings = [], gave_up }: TaskOverview) {
  if (state !== "open" || standing === "hold") return undefined;
  if (findings.some(({ approval, severity }) => approval && severity !== "note")) return "waiting";
  return gave_up ? "gave-up" : undefined;
}

/** Work that is not proved yet has not gone wrong, so its findings are not shown as faults. */
export function softened(finding: Finding): Finding {
  return ONLY_UNPROVED.includes(finding.code) ? { ...finding, severity: "hold" } : finding;
}
