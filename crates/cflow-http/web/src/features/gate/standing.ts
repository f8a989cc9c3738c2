import type { Finding, TaskOverview } from "@/api/types";

const ONLY_UNPROVED = ["NO_EVIDENCE", "STALE_EVIDENCE", "BYPASS_REQUESTED"];

/** One word for a task in a list. */
export function standingOf(task: TaskOverview): string {
  if (task.state !== "open") return task.state;
  if (task.findings?.some(({ approval, severity }) => approval && severity !== "note"))
    return "hold";
  return task.gave_up ? "gave-up" : task.standing;
}

/** Work that is not proved yet has not gone wrong, so its findings are not shown as faults. */
export function softened(finding: Finding): Finding {
  return ONLY_UNPROVED.includes(finding.code) ? { ...finding, severity: "hold" } : finding;
}
