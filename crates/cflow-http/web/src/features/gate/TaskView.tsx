import { Undo2 } from "lucide-react";
import { api } from "@/api/client";
import { POLL_MS, refresh, useQuery } from "@/api/query";
import type { TaskDetail } from "@/api/types";
import { linkTo } from "@/app/routes";
import { common } from "@/i18n/common";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { ConfirmButton, DialogButton } from "@/ui/Dialog";
import { Findings } from "@/ui/Findings";
import { Technical } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import { useIsSettled } from "@/ui/useIsSettled";
import { Changes } from "./Changes";
import { GateQuestion } from "./GateQuestion";
import { goalOf } from "./goal";
import { taskRoute } from "./sessions";
import { softened } from "./standing";
import { TaskFacts } from "./TaskFacts";
import { FailingTotal, TestMatrix } from "./TestMatrix";
import { closingReasons, t } from "./text";
import { ToRead } from "./ToRead";
import { UndoDialog } from "./UndoDialog";
import { useCanUndo } from "./useCanUndo";
import { useTaskRun } from "./useTaskRun";

export function TaskView({ sessionId }: { sessionId: string }) {
  return (
    <Loaded query={useQuery<TaskDetail>(taskRoute(sessionId), POLL_MS)}>
      {(detail) => <Task detail={detail} />}
    </Loaded>
  );
}

function Task({ detail }: { detail: TaskDetail }) {
  const { task, files, tests, question } = detail;
  const isSettled = useIsSettled(question?.id ?? "");
  const { sessionId, closing, findings = [] } = task;
  const taskRun = useTaskRun(task);
  const { run, mayBeLive, failedStep, editNotes } = taskRun;
  const canUndo = useCanUndo(task, taskRun);
  const isOpen = task.state === "open";
  const isStale = findings.some(({ code }) => code === "STALE_EVIDENCE");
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
        {run && !mayBeLive && <a href={linkTo("runs", run.runId)}>{t.openRun}</a>}
        {canUndo === false && !isOpen && files.length > 0 && <Badge>{t.nothingLeft}</Badge>}
        {canUndo && !mayBeLive && (
          <DialogButton
            icon={Undo2}
            dialog={(close) => <UndoDialog sessionId={sessionId} onClose={close} />}
          >
            {t.undo}
          </DialogButton>
        )}
        {isOpen && !mayBeLive && (
          <ConfirmButton
            label={t.cancel}
            warning={t.cancelWarning}
            onConfirm={() => decide("cancel")}
          >
            {t.cancel}
          </ConfirmButton>
        )}
      </div>
      {run && mayBeLive && (
        <p className="finding info">
          <span className="grow">{t.runGoesOn}</span>
          <a href={linkTo("runs", run.runId)}>{t.openRun}</a>
        </p>
      )}
      <TaskFacts task={task} hasFailed={Boolean(failedStep)} />
      {closing && !failedStep && <p className="muted">{closingReasons[closing]}</p>}
      <Findings findings={failedStep?.error ? [failedStep.error, ...editNotes] : editNotes} />
      {task.gave_up && <p className="finding warn">{t.gaveUp({ reason: task.gave_up })}</p>}
      {task.outcome === "pass" && <small>{t.evidence}</small>}
      {task.toRead && <ToRead list={task.toRead} />}
      {question && (
        <section className="card decision stack">
          <h2>{t.decide}</h2>
          <GateQuestion question={question} />
          {!mayBeLive && (
            <div className="row end">
              <Button
                look="primary"
                disabled={!isSettled}
                onClick={() => decide("approve", { questionId: question.id })}
              >
                {common.approve}
              </Button>
            </div>
          )}
        </section>
      )}
      {isOpen && !isStale && <FailingTotal tests={tests} />}
      <Findings findings={findings.filter((finding) => !isAsked(finding)).map(softened)} />
      <Changes detail={detail} />
      {(isOpen || tests.length > 0) && (
        <TestMatrix
          tests={tests}
          witnesses={task.witnesses ?? []}
          runs={task.runs ?? []}
          isStale={isStale}
        />
      )}
      <Technical value={task} />
    </div>
  );
}
