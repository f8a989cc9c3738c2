/** What a run shows of a step under the gate. */

import type { RunDetail, RunReport, StepState } from "@/api/types";
import { proofNames } from "@/features/gate/text";
import { phraseFor } from "@/i18n/locale";
import { asList, asRecord, asString } from "@/lib/json";
import { Findings } from "@/ui/Findings";
import { Code, Technical } from "@/ui/Fold";
import { Patch } from "@/ui/Patch";
import { Facts } from "@/ui/Table";
import { TaskLink } from "./StepTask";
import { t } from "./text";

const DEFAULT_AGENT_TRIES = 3;

export const refusalsOf = (run: RunReport, { id }: StepState) =>
  run.refusals.filter(({ step }) => step === id);

/** What Reject does to a gated agent, which alone can be sent back to work. */
export function rejectionHint({ run, plan }: RunDetail, step: StepState): string | undefined {
  const node = plan.nodes[step.node];
  if (!node?.gate || !node.executorProfile) return undefined;
  const thisTry = (refusalsOf(run, step).at(-1)?.try ?? 0) + 1;
  const count = (node.gate.attempts ?? DEFAULT_AGENT_TRIES) - thisTry;
  return count > 0 ? t.rejectSendsBack({ count }) : t.rejectEnds;
}

/** The change that a gate's own question is about. The server ends one that it cut with a mark. */
export function ProvedChange({ diff }: { diff: string }) {
  if (!diff.endsWith("…")) return <Patch text={diff} />;
  // The last line is the server's note, in English, of where the rest is.
  const noteStart = diff.lastIndexOf("\n") + 1;
  return (
    <>
      <Patch text={diff.slice(0, noteStart)} />
      <p className="finding warn">{t.changeCutShort}</p>
      <Technical value={diff.slice(noteStart)} />
    </>
  );
}

/** Each try that was refused, and what proved the one that passed. */
export function GateRecord({ run, step }: { run: RunReport; step: StepState }) {
  const hasPassed = Object.hasOwn(run.proofs, step.id);
  const wasJudged = hasPassed || refusalsOf(run, step).length > 0 || !!step.hold?.findings?.length;
  return (
    <>
      {refusalsOf(run, step).map((refusal, index) => (
        <div key={index} className="stack tight">
          <h3>{t.refusedTry({ number: refusal.try, count: refusal.of })}</h3>
          <Findings findings={refusal.findings} />
        </div>
      ))}
      {hasPassed && <Proof shown={asRecord(run.proofs[step.id])} />}
      {wasJudged && <TaskLink run={run} stepId={step.id} />}
    </>
  );
}

function Proof({ shown }: { shown: Record<string, unknown> }) {
  const { proof, tries, approved } = shown;
  const witnesses = asList(shown.witnesses);
  const review = asRecord(shown.review);
  const facts: [string, string][] = [[t.proof, phraseFor(proofNames, asString(proof)) || "—"]];
  if (tries) facts.push([t.passedOnTry, String(tries)]);
  if (review.agent) facts.push([t.reviewedBy, asString(review.agent)]);
  if (approved) facts.push([t.approvedBy, t.aPerson]);
  return (
    <section className="stack tight" aria-label={t.proof}>
      <Facts facts={facts} />
      {Boolean(review.reason) && (
        <>
          <h3>{t.reviewerSaid}</h3>
          <p className="quote">{asString(review.reason)}</p>
        </>
      )}
      {witnesses.length > 0 && (
        <>
          <h3>{t.witnesses}</h3>
          <Code value={witnesses.join("\n")} />
        </>
      )}
      <Technical value={shown} />
    </section>
  );
}
