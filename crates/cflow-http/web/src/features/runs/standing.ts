import type {
  ChildRun,
  Finding,
  FlowPlan,
  PlanNode,
  RunDetail,
  RunEvent,
  RunSummary,
  StepState,
} from "@/api/types";
import { plainTitleOf } from "@/flow/stepTypes";
import { asRecord, asString } from "@/lib/json";
import { t } from "./text";

export const ENDINGS = ["completed", "failed", "cancelled"];

export const hasEnded = (status: string) => ENDINGS.includes(status);

const waits = ({ status }: StepState) => status === "waiting" || status === "needs-reconciliation";

/** A parked step waits too, but for another run or for a resume, and takes no answer. */
export const needsPerson = (step: StepState) => !step.parked && waits(step);

const OBSTACLES = [
  "TREE_QUEUED",
  "WORKERS_UNREACHABLE",
  "REMOTE_UNREACHABLE",
  "NO_WORKER",
  "WORKER_REFUSED",
];

/** Nothing wakes a run that waits for the work tree or for its workers, so it has to be resumed. */
export const waitsForResume = (finding: Finding | null) => OBSTACLES.includes(finding?.code ?? "");

/** Whether some process is at work on the run. No event tells when that process dies. */
export const isDriven = (run: Pick<RunSummary, "status" | "interrupted">) =>
  run.status === "running" && !run.interrupted;

/** A run with a step that waits for a person is shown as that, even while its other steps run. */
export function statusOf(run: Pick<RunSummary, "status" | "interrupted" | "waitsForPerson">) {
  if (run.interrupted) return "interrupted";
  return run.status === "running" && run.waitsForPerson ? "waiting" : run.status;
}

/** The status to show for each step, by its id. A list waits once all its open items do. */
export function stepStatuses({ steps, interrupted }: RunDetail["run"]): Map<string, string> {
  function shown({ status, node, item }: StepState) {
    if (status !== "running") return status;
    if (interrupted) return "interrupted";
    if (item != null) return status;
    const items = steps.filter((step) => step.node === node && step.item != null);
    if (items.some((step) => step.status === "running")) return status;
    return items.find(waits)?.status ?? status;
  }
  return new Map(steps.map((step) => [step.id, shown(step)]));
}

/** Whether an event tells that a person marked a gated step as done, which skips its proof. */
export const skipsProof = (plan: FlowPlan, { type, node = -1, data }: RunEvent) =>
  type === "node.completed" && Boolean(plan.nodes[node]?.gate && asRecord(data).by);

export const childOf = ({ children }: RunDetail["run"], { id }: StepState) =>
  Object.hasOwn(children, id) ? children[id] : undefined;

export const workerOf = ({ workers = {} }: RunDetail["run"], { id }: StepState) =>
  Object.hasOwn(workers, id) ? workers[id] : undefined;

/** What the flow's author asks of an agent's step. */
export const taskOf = ({ programs }: FlowPlan, node: PlanNode) =>
  asString(asRecord(programs[node.programHash ?? ""]?.program).task) || undefined;

export const stepTitle = ({ name, item }: StepState) => (item == null ? name : `${name} [${item}]`);

/** Tells a child run from those of the step's other rounds. */
export const childTitle = (step: StepState, { round }: ChildRun) =>
  round ? `${stepTitle(step)} · ${t.round({ number: round })}` : stepTitle(step);

/** The titles of a run's steps, and of the paths into its subflows that its findings name. */
export function namesIn({ steps, findings, children }: RunDetail["run"]): Map<string, string> {
  const names = new Map(steps.map((step) => [step.id, stepTitle(step)]));
  for (const { subject = "" } of findings) {
    const [id = "", ...inside] = subject.split("/");
    if (Object.hasOwn(children, id)) names.set(subject, [names.get(id), ...inside].join(" › "));
  }
  return names;
}

/** The report, with unnamed steps called what the canvas calls them. */
export function titled(detail: RunDetail): RunDetail {
  const { run, plan } = detail;
  const steps = run.steps.map((step) => {
    const node = plan.nodes[step.node];
    return node?.id === step.name ? { ...step, name: plainTitleOf(node) } : step;
  });
  return { ...detail, run: { ...run, steps } };
}
