import type { Finding, TaskOverview } from "@/api/types";

const ONLY_UNPROVED = ["NO_EVIDENCE", "STALE_EVIDENCE", "BYPASS_REQUESTED"];

const isOnlyUnproved = ({ code, severity }: Finding) =>
  severity === "note" || ONLY_UNPROVED.includes(code);

/** The gate's ruling, as `cflow-cli status` words it. */
export function rulingOf({ outcome, findings = [] }: TaskOverview): string | undefined {
  return outcome === "fail" && findings.every(isOnlyUnproved) ? "unproved" : outcome;
}

/** One word for a task in a list. */
export function standingOf(task: TaskOverview): string {
  if (task.state !== "open") return task.state;
  if (task.findings?.some(({ approval, severity }) => approval && severity !== "note"))
    return "hold";
  return task.gave_up ? "gave-up" : (rulingOf(task) ?? task.state);
}

/** Work that is not proved yet has not gone wrong, so its findings are not shown as faults. */
export function softened(finding: Finding): Finding {
  return ONLY_UNPROVED.includes(finding.code) ? { ...finding, severity: "hold" } : finding;
}
