import { useState } from "react";
import { path } from "@/api/client";
import { POLL_MS, useQuery } from "@/api/query";
import type { Question, RunDetail, StepState } from "@/api/types";
import { GateQuestion } from "@/features/gate/GateQuestion";
import { common } from "@/i18n/common";
import { readable } from "@/lib/terminalText";
import { Button } from "@/ui/Button";
import { Dialog, DialogButton } from "@/ui/Dialog";
import { TextField } from "@/ui/fields";
import { Failure, Findings } from "@/ui/Findings";
import { Code, Fold } from "@/ui/Fold";
import { JsonField } from "@/ui/parsedFields";
import { useIsSettled } from "@/ui/useIsSettled";
import { needsPerson, stepTitle } from "./standing";
import { StepBrief } from "./StepBrief";
import { t } from "./text";
import { steer } from "./useRun";

interface Props {
  detail: RunDetail;
  step: StepState;
  /** Names every question on screen. When one goes, another may slide under the pointer. */
  questions: string;
}

/** A card for each step that only a person can move on. */
export function Decisions({ detail }: { detail: RunDetail }) {
  const asking = detail.run.steps.filter(needsPerson);
  const questions = JSON.stringify(asking);
  return asking.map((step) => {
    const Card = step.status === "waiting" ? Approval : Reconciliation;
    return <Card key={step.id} {...{ detail, step, questions }} />;
  });
}

function Approval({ detail, step: waiting, questions }: Props) {
  const { runId } = detail.run;
  const { id: step, hold } = waiting;
  const [note, setNote] = useState("");
  const isGateHold = Boolean(hold?.findings?.length);
  const asked = useQuery<{ question: Question | null }>(
    isGateHold ? path`/runs/${runId}/question?step=${step}` : null,
    POLL_MS,
  );
  const question = asked.data?.question;
  const isSettled = useIsSettled(`${questions} ${question?.id}`);
  return (
    <section className="card decision stack">
      <h2>{t.asks({ step: stepTitle(waiting) })}</h2>
      <p className="question">{question?.goal ?? hold?.question}</p>
      {question ? (
        <GateQuestion question={question} />
      ) : (
        <Findings findings={hold?.findings ?? []} />
      )}
      {hold?.preview && (
        <Fold className="" title={t.preview} startsOpen>
          <Code value={readable(hold.preview)} />
        </Fold>
      )}
      <Failure error={asked.error} />
      <div className="row bottom answer">
        <div className="grow">
          <TextField label={t.note} value={note} onChange={setNote} />
        </div>
        <Button
          disabled={!isSettled}
          onClick={() => steer(runId, "reject", { step, reason: note })}
        >
          {t.reject}
        </Button>
        <Button
          look="primary"
          disabled={!isSettled || (isGateHold && !asked.data)}
          onClick={() => steer(runId, "approve", { step, note, questionId: question?.id })}
        >
          {common.approve}
        </Button>
      </div>
    </section>
  );
}

function Reconciliation({ detail, step, questions }: Props) {
  const { runId } = detail.run;
  const isSettled = useIsSettled(questions);
  const [value, setValue] = useState<unknown>({});
  const resolve = (decision: object) => steer(runId, "resolve", { step: step.id, ...decision });
  return (
    <section className="card decision stack">
      <h2>{t.uncertain({ step: stepTitle(step) })}</h2>
      <p>{t.uncertainBody}</p>
      <StepBrief detail={detail} step={step} />
      <div className="row wrap answer">
        <Button disabled={!isSettled} onClick={() => resolve({ action: "retry" })}>
          {t.runAgain}
        </Button>
        <DialogButton
          disabled={!isSettled}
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
        <Button disabled={!isSettled} onClick={() => resolve({ action: "abandon" })}>
          {t.giveUp}
        </Button>
      </div>
    </section>
  );
}
