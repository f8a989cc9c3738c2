import { useState } from "react";
import { path } from "@/api/client";
import { POLL_MS, useQuery } from "@/api/query";
import type { Finding, Question } from "@/api/types";
import { linkTo } from "@/app/routes";
import { GateQuestion } from "@/features/gate/GateQuestion";
import { common } from "@/i18n/common";
import { printJson } from "@/lib/json";
import { readable } from "@/lib/terminalText";
import { Button } from "@/ui/Button";
import { Dialog, DialogButton } from "@/ui/Dialog";
import { TextField } from "@/ui/fields";
import { Failure, Findings } from "@/ui/Findings";
import { Code, Fold } from "@/ui/Fold";
import { JsonField } from "@/ui/parsedFields";
import { useIsSettled } from "@/ui/useIsSettled";
import { ProvedChange, rejectionHint } from "./GatedStep";
import { taskOf } from "./standing";
import { StepBrief } from "./StepBrief";
import { HeldChange } from "./StepTask";
import { t } from "./text";
import type { Asked, Questions } from "./useQuestions";
import { steer } from "./useRun";

interface Props extends Asked {
  /** Names every question on screen. When one goes, another may slide under the pointer. */
  questions: string;
}

/** A card for each step that only a person can move on. */
export function Decisions({ asked, isCut, error }: Questions) {
  const questions = JSON.stringify(asked.map(({ detail, step }) => [detail.run.runId, step]));
  return (
    <>
      {asked.map((it) => {
        const Card = it.step.status === "waiting" ? Approval : Reconciliation;
        return <Card key={`${it.detail.run.runId} ${it.step.id}`} {...it} questions={questions} />;
      })}
      {isCut && <p className="muted">{t.moreMayWait}</p>}
      <Failure error={error} />
    </>
  );
}

/** The items of a list all ask the same, so the input of a nested run says which one this is. */
function Heading({ text, detail, isNested }: Asked & { text: string }) {
  const { runId, input } = detail.run;
  return (
    <>
      <div className="row wrap">
        <h2 className="grow">{text}</h2>
        {isNested && <a href={linkTo("runs", runId)}>{t.openChild}</a>}
      </div>
      {isNested && (
        <small className="clip-lines">
          {t.input} <code>{printJson(input)}</code>
        </small>
      )}
    </>
  );
}

/** The step knows more of a hold than the gate does, such as what its tester wrote. */
function withFieldsOf(held: Finding[], question: Question): Question {
  const findings = question.findings.map((asked) => {
    const same = held.find(({ approval }) => approval === asked.approval);
    return { ...asked, fields: { ...same?.fields, ...asked.fields } };
  });
  return { ...question, findings };
}

function Approval(props: Props) {
  const { detail, step: waiting, title, questions } = props;
  const { runId } = detail.run;
  const { id: step, hold } = waiting;
  const node = detail.plan.nodes[waiting.node];
  const gate = node?.gate;
  const task = node && taskOf(detail.plan, node);
  const hint = rejectionHint(detail, waiting);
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
      <Heading {...props} text={t.asks({ step: title })} />
      <p className="question">{gate?.approval ?? (isGateHold ? t.gateHolds : hold?.question)}</p>
      {isGateHold && task && <p className="quote clip-lines">{task}</p>}
      {question ? (
        <GateQuestion question={withFieldsOf(hold?.findings ?? [], question)} />
      ) : (
        <Findings findings={hold?.findings ?? []} />
      )}
      {hold?.preview && gate && !question && <ProvedChange diff={hold.preview} />}
      {question === null && !hold?.preview && <HeldChange run={detail.run} stepId={step} />}
      {hold?.preview && !gate && (
        <Fold className="" title={t.preview} startsOpen>
          <Code value={readable(hold.preview)} />
        </Fold>
      )}
      <Failure error={asked.error} />
      <div className="row wrap bottom answer">
        {hint && <small className="whole">{hint}</small>}
        <div className="grow">
          <TextField label={hint ? t.noteOrReason : t.note} value={note} onChange={setNote} />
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

function Reconciliation(props: Props) {
  const { detail, step, title, questions } = props;
  const { runId } = detail.run;
  const isSettled = useIsSettled(questions);
  const [value, setValue] = useState<unknown>({});
  const resolve = (decision: object) => steer(runId, "resolve", { step: step.id, ...decision });
  return (
    <section className="card decision stack">
      <Heading {...props} text={t.uncertain({ step: title })} />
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
              {detail.plan.nodes[step.node]?.gate && (
                <p className="finding warn">{t.keepsUnproved}</p>
              )}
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
