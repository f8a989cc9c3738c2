import { useMemo } from "react";
import type { RunDetail, RunEvent, StepState } from "@/api/types";
import { StepTile } from "@/flow/StepTile";
import { stepTypeOf } from "@/flow/stepTypes";
import { common } from "@/i18n/common";
import { formatDuration } from "@/i18n/format";
import { asRecord } from "@/lib/json";
import { Badge, Status } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Findings } from "@/ui/Findings";
import { Code, Fold } from "@/ui/Fold";
import { useLimit } from "@/ui/useLimit";
import { ChildRuns } from "./ChildRuns";
import { GateRecord, refusalsOf } from "./GatedStep";
import { inFlowOrder } from "./order";
import { childOf, skipsProof, stepStatuses, stepTitle, workerOf } from "./standing";
import { StepBrief, StepOutput } from "./StepBrief";
import { StepTraces } from "./StepTraces";
import { eventNames, t } from "./text";

const STEPS_AT_A_TIME = 100;

interface Props {
  detail: RunDetail;
  events: RunEvent[];
}

const isOfStep = ({ node, item }: RunEvent, step: StepState) =>
  node === step.node && item === step.item;

export function Steps({ detail, events }: Props) {
  const { run, plan } = detail;
  const [limit, showMore] = useLimit(STEPS_AT_A_TIME);
  const steps = useMemo(() => inFlowOrder(run.steps, plan), [run.steps, plan]);
  const statuses = useMemo(() => stepStatuses(run), [run]);
  const unproved = useMemo(() => events.filter((it) => skipsProof(plan, it)), [events, plan]);
  return (
    <div className="steps">
      {steps.slice(0, limit).map((step) => {
        const node = plan.nodes[step.node];
        const round = childOf(run, step)?.round;
        const refused = refusalsOf(run, step).length;
        const status = statuses.get(step.id) ?? step.status;
        const worker = workerOf(run, step);
        const isUnproved = unproved.some((event) => isOfStep(event, step));
        const ranOn = status === "running" ? t.runningOn : t.ranOn;
        const title = (
          <>
            {node && <StepTile type={stepTypeOf(node)} />}
            <span className="grow clip">{stepTitle(step)}</span>
            {worker && <small className="clip">{ranOn({ worker })}</small>}
            {round && <small>{t.round({ number: round })}</small>}
            {refused > 0 && <small>{t.refusedTries({ count: refused })}</small>}
            {step.attempts > 1 && <small>{t.tries({ count: step.attempts })}</small>}
            {step.endedAt != null && <small>{formatDuration(step.busyMs)}</small>}
            {isUnproved && <Badge tone="warn">{t.noProof}</Badge>}
            <Status status={status} />
          </>
        );
        return (
          <Fold key={step.id} title={title}>
            {isUnproved && <p className="finding warn">{t.keptUnproved}</p>}
            <StepDetail detail={detail} step={step} events={events} />
          </Fold>
        );
      })}
      {steps.length > limit && <Button onClick={showMore}>{common.more}</Button>}
    </div>
  );
}

/** Only an agent gives a reason of its own. An expression's is the server's, in English. */
function Choice({ detail, step: { node, choice } }: { detail: RunDetail; step: StepState }) {
  if (!choice) return null;
  const { defaultCase, executorProfile } = detail.plan.nodes[node] ?? {};
  const chose = choice.caseId === defaultCase ? t.choseDefault : t.chose;
  return (
    <>
      <p>{chose({ id: choice.caseId })}</p>
      {executorProfile && <p className="quote">{choice.reason}</p>}
    </>
  );
}

function StepDetail({ detail, step, events }: Props & { step: StepState }) {
  const { run } = detail;
  const own = events.filter((event) => isOfStep(event, step));
  const stderr = own.findLast(({ type }) => type === "command.stderr");
  const child = childOf(run, step);
  return (
    <>
      {own.length === 0 && <p className="muted">{t.nothingYet}</p>}
      {child && <ChildRuns latest={child} events={own} />}
      {step.attempts > 0 && <StepBrief detail={detail} step={step} />}
      {step.error && <Findings findings={[step.error]} />}
      <Choice detail={detail} step={step} />
      {step.status === "completed" && (
        <StepOutput runId={run.runId} stepId={step.id} title={t.output} />
      )}
      <GateRecord run={run} step={step} />
      {stderr && (
        <>
          <h3>{eventNames["command.stderr"]}</h3>
          <Code value={asRecord(stderr.data).text} />
        </>
      )}
      <StepTraces node={detail.plan.nodes[step.node]} events={own} />
    </>
  );
}
