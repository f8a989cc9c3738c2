import { useState } from "react";
import { path } from "@/api/client";
import { useQuery } from "@/api/query";
import type { Question, RunReport, StepState } from "@/api/types";
import { common } from "@/i18n/common";
import { Button } from "@/ui/Button";
import { Dialog, DialogButton } from "@/ui/Dialog";
import { TextField } from "@/ui/fields";
import { Failure, Findings } from "@/ui/Findings";
import { Code, Fold } from "@/ui/Fold";
import { JsonField } from "@/ui/parsedFields";
import { Patch } from "@/ui/Patch";
import { t } from "./text";
import { steer } from "./useRun";

interface Props {
  runId: string;
  step: StepState;
}

/** A card for each step that only a person can move on. */
export function Decisions({ run: { runId, steps } }: { run: RunReport }) {
  return steps.map((step) => {
    if (step.status === "waiting") return <Approval key={step.id} runId={runId} step={step} />;
    return (
      step.status === "needs-reconciliation" && (
        <Reconciliation key={step.id} runId={runId} step={step} />
      )
    );
  });
}

function Approval({ runId, step: { id: step, name, hold } }: Props) {
  const [note, setNote] = useState("");
  const isGateHold = Boolean(hold?.findings?.length);
  const asked = useQuery<{ question: Question | null }>(
    isGateHold ? path`/runs/${runId}/question?step=${step}` : null,
  );
  const question = asked.data?.question;
  return (
    <section className="card decision stack">
      <h2>{t.asks({ step: name })}</h2>
      <p className="question">{question?.goal ?? hold?.question}</p>
      <Findings findings={question?.findings ?? hold?.findings ?? []} />
      {hold?.preview && (
        <Fold className="" title={t.preview} startsOpen>
          <Code value={hold.preview} />
        </Fold>
      )}
      {question && <Patch text={question.diff} />}
      <Failure error={asked.error} />
      <div className="row bottom">
        <div className="grow">
          <TextField label={t.note} value={note} onChange={setNote} />
        </div>
        <Button onClick={() => steer(runId, "reject", { step, reason: note })}>{t.reject}</Button>
        <Button
          look="primary"
          disabled={isGateHold && !asked.data}
          onClick={() => steer(runId, "approve", { step, note, questionId: question?.id })}
        >
          {common.approve}
        </Button>
      </div>
    </section>
  );
}

function Reconciliation({ runId, step }: Props) {
  const [value, setValue] = useState<unknown>({});
  const resolve = (decision: object) => steer(runId, "resolve", { step: step.id, ...decision });
  return (
    <section className="card decision stack">
      <h2>{t.uncertain({ step: step.name })}</h2>
      <p>{t.uncertainBody}</p>
      <div className="row">
        <Button onClick={() => resolve({ action: "retry" })}>{t.runAgain}</Button>
        <DialogButton
          dialog={(close) => (
            <Dialog
              title={t.markDone}
              onClose={close}
              action={{
                label: t.markDone,
                run: () => resolve({ action: "accept", value: value ?? null }),
              }}
            >
              <JsonField
                name="output"
                label={t.acceptedValue}
                hint={t.acceptedHint}
                value={value}
                onChange={setValue}
              />
            </Dialog>
          )}
        >
          {t.markDone}
        </DialogButton>
        <Button onClick={() => resolve({ action: "abandon" })}>{t.giveUp}</Button>
      </div>
    </section>
  );
}
