import type { Finding, RunDetail, RunSummary, StepState } from "@/api/types";
import { plainTitleOf } from "@/flow/stepTypes";

export const ENDINGS = ["completed", "failed", "cancelled"];

export const hasEnded = (status: string) => ENDINGS.includes(status);

/** A parked step has these statuses too, but waits for another run and takes no answer. */
export const needsPerson = ({ status, parked }: StepState) =>
  !parked && (status === "waiting" || status === "needs-reconciliation");

/** Nothing wakes a run that waits for the work tree, so it has to be resumed. */
export const waitsForTree = (finding: Finding | null) => finding?.code === "TREE_QUEUED";

/** Whether some process is at work on the run. No event tells when that process dies. */
export const isDriven = (run: Pick<RunSummary, "status" | "interrupted">) =>
  run.status === "running" && !run.interrupted;

/** A run with a step that waits for a person is shown as that, even while its other steps run. */
export function statusOf(run: Pick<RunSummary, "status" | "interrupted" | "waitsForPerson">) {
  if (run.interrupted) return "interrupted";
  return run.status === "running" && run.waitsForPerson ? "waiting" : run.status;
}

export const childOf = ({ children }: RunDetail["run"], { id }: StepState) =>
  Object.hasOwn(children, id) ? children[id] : undefined;

export const stepTitle = ({ name, item }: StepState) => (item == null ? name : `${name} [${item}]`);

/** The report, with unnamed steps called what the canvas calls them. */
export function titled(detail: RunDetail): RunDetail {
  const { run, plan } = detail;
  const steps = run.steps.map((step) => {
    const node = plan.nodes[step.node];
    return node?.id === step.name ? { ...step, name: plainTitleOf(node) } : step;
  });
  return { ...detail, run: { ...run, steps } };
}
