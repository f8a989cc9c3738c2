import type { RunSummary, StepState } from "@/api/types";

export const ENDINGS = ["completed", "failed", "cancelled"];

export const hasEnded = (status: string) => ENDINGS.includes(status);

export const needsPerson = ({ status }: StepState) =>
  status === "waiting" || status === "needs-reconciliation";

/** Whether some process is at work on the run. No event tells when that process dies. */
export const isDriven = (run: Pick<RunSummary, "status" | "interrupted">) =>
  run.status === "running" && !run.interrupted;

/** A run with a step that waits for a person is shown as that, even while its other steps run. */
export function statusOf(run: Pick<RunSummary, "status" | "interrupted" | "waitsForPerson">) {
  if (run.interrupted) return "interrupted";
  return run.status === "running" && run.waitsForPerson ? "waiting" : run.status;
}

export const stepTitle = ({ name, item }: StepState) => (item == null ? name : `${name} [${item}]`);
