import { path } from "@/api/client";
import { useQuery } from "@/api/query";
import type { ChildRun, RunDetail, StepState, ValueSource } from "@/api/types";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { asList, asRecord, valueAt } from "@/lib/json";
import { Code, Fold } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import { PrintedLines } from "./PrintedLines";
import { childOf, taskOf } from "./standing";
import { t } from "./text";
import { runRoute } from "./useRun";
import { ValueView } from "./ValueView";

const useOutput = (runId: string, stepId?: string) =>
  useQuery<{ value: unknown }>(stepId ? path`/runs/${runId}/output?step=${stepId}` : null);

export function StepOutput({
  runId,
  stepId,
  title,
}: {
  runId: string;
  stepId: string;
  title: string;
}) {
  return (
    <Loaded query={useOutput(runId, stepId)}>
      {({ value }) => <ValueView title={title} name={stepId} value={value} />}
    </Loaded>
  );
}

/** What a step was told to do, with what, and how far its command has come. */
export function StepBrief({ detail: { run, plan }, step }: { detail: RunDetail; step: StepState }) {
  const node = plan.nodes[step.node];
  if (!node) return null;
  const { command } = asRecord(node.toolInput);
  const task = taskOf(plan, node);
  const isUnfinished = step.status === "running" || step.status === "needs-reconciliation";
  const child = childOf(run, step);
  const before = run.steps.filter(
    ({ id, node: index, item, status }) =>
      status === "completed" &&
      item == null &&
      (node.uses?.includes(id) ||
        plan.edges.some(({ from, to }) => from === index && to === step.node)),
  );
  return (
    <div className="stack tight">
      {(command ?? task) !== undefined && (
        <>
          <h3>{command === undefined ? t.task : fieldLabels.command}</h3>
          <Code value={command ?? task} />
        </>
      )}
      {node.each && step.item != null && (
        <Item run={run} list={node.each.source} index={step.item} />
      )}
      {command !== undefined && isUnfinished && <PrintedLines run={run} step={step} />}
      <Fold className="" title={t.given}>
        {child ? (
          <ChildInput {...child} />
        ) : (
          <>
            <ValueView title={t.flowInput} name="input" value={run.input} />
            {before.map(({ id, name }) => (
              <StepOutput
                key={id}
                runId={run.runId}
                stepId={id}
                title={t.outputOf({ step: name })}
              />
            ))}
          </>
        )}
      </Fold>
    </div>
  );
}

/** A flow that runs as a step sees its own input, and nothing else of the outer run. */
function ChildInput({ runId, round }: ChildRun) {
  const title = round ? t.roundInput({ number: round }) : t.input;
  return (
    <Loaded query={useQuery<RunDetail>(runRoute(runId))}>
      {({ run }) => <ValueView title={title} name="input" value={run.input} />}
    </Loaded>
  );
}

function Item({ run, list, index }: { run: RunDetail["run"]; list: ValueSource; index: number }) {
  const output = useOutput(run.runId, list.kind === "upstream" ? list.nodeId : undefined);
  return (
    <Loaded query={list.kind === "upstream" ? output : { data: { value: run.input } }}>
      {({ value }) => (
        <ValueView
          title={t.item}
          name="item"
          value={asList(valueAt(value, list.pointer ?? ""))[index]}
        />
      )}
    </Loaded>
  );
}
