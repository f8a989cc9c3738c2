import { Undo2 } from "lucide-react";
import { api, path } from "@/api/client";
import { POLL_MS, refresh, useQuery } from "@/api/query";
import type { TaskDetail } from "@/api/types";
import { linkTo } from "@/app/routes";
import { common } from "@/i18n/common";
import { phraseFor } from "@/i18n/locale";
import { Status } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { ConfirmButton, DialogButton } from "@/ui/Dialog";
import { Findings } from "@/ui/Findings";
import { Technical } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import { Facts } from "@/ui/Table";
import { useIsSettled } from "@/ui/useIsSettled";
import { Changes } from "./Changes";
import { GateQuestion } from "./GateQuestion";
import { goalOf } from "./goal";
import { softened, standingOf } from "./standing";
import { TestMatrix } from "./TestMatrix";
import { closingReasons, proofNames, t } from "./text";
import { ToRead } from "./ToRead";
import { UndoDialog } from "./UndoDialog";
import { useFailedStep } from "./useFailedStep";

export function TaskView({ sessionId }: { sessionId: string }) {
  return (
    <Loaded query={useQuery<TaskDetail>(path`/gate/task?sessionId=${sessionId}`, POLL_MS)}>
      {(detail) => <Task detail={detail} />}
    </Loaded>
  );
}

function Task({ detail }: { detail: TaskDetail }) {
  const { task, tests, question } = detail;
  const isSettled = useIsSettled(question?.id ?? "");
  const { sessionId, closing, findings = [] } = task;
  const failed = useFailedStep(task);
  const ruling = closing ? standingOf(task) : task.standing;
  const decide = (action: string, more?: object) =>
    api.post(`/gate/${action}`, { sessionId, ...more }).finally(() => refresh("/gate"));
  const isAsked = ({ code, subject }: (typeof findings)[number]) =>
    question?.findings.some((asked) => asked.code === code && asked.subject === subject);
  return (
    <div className="page">
      <div className="row page-head">
        <h1 className="grow">{goalOf(task)}</h1>
        {findings.some(({ code }) => code === "BASE_MOVED") && (
          <ConfirmButton
            label={t.rebase}
            warning={t.rebaseWarning}
            onConfirm={() => decide("rebase")}
          >
            {t.rebase}
          </ConfirmButton>
        )}
        <DialogButton
          icon={Undo2}
          dialog={(close) => <UndoDialog sessionId={sessionId} onClose={close} />}
        >
          {t.undo}
        </DialogButton>
        {task.state === "open" && (
          <ConfirmButton
            label={t.cancel}
            warning={t.cancelWarning}
            onConfirm={() => decide("cancel")}
          >
            {t.cancel}
          </ConfirmButton>
        )}
      </div>
      <Facts
        facts={[
          [t.state, <Status key="state" status={closing ? "closed" : task.state} />],
          [t.ruling, <Status key="ruling" status={failed ? "not-passed" : ruling} />],
          [t.proof, task.proof ? phraseFor(proofNames, task.proof) : "—"],
          [t.dispatches, `${task.dispatch_count} / ${task.max_dispatch}`],
          [t.scope, task.scope.join(", ") || "—"],
        ]}
      />
      {closing && !failed && <p className="muted">{closingReasons[closing]}</p>}
      {failed?.step.error && (
        <Findings
          findings={[failed.step.error]}
          aside={() => <a href={linkTo("runs", failed.runId)}>{t.openRun}</a>}
        />
      )}
      {task.gave_up && <p className="finding warn">{t.gaveUp({ reason: task.gave_up })}</p>}
      {task.outcome === "pass" && <small>{t.evidence}</small>}
      {task.toRead && <ToRead list={task.toRead} />}
      {question && (
        <section className="card decision stack">
          <h2>{t.decide}</h2>
          <GateQuestion question={question} />
          <div className="row end">
            <Button
              look="primary"
              disabled={!isSettled}
              onClick={() => decide("approve", { questionId: question.id })}
            >
              {common.approve}
            </Button>
          </div>
        </section>
      )}
      <Findings findings={findings.filter((finding) => !isAsked(finding)).map(softened)} />
      <Changes detail={detail} />
      <TestMatrix
        tests={tests}
        witnesses={task.witnesses ?? []}
        isStale={findings.some(({ code }) => code === "STALE_EVIDENCE")}
      />
      <Technical value={task} />
    </div>
  );
}
