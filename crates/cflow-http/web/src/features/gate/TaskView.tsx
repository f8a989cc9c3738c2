import { Undo2 } from "lucide-react";
import { api, path } from "@/api/client";
import { refresh, useQuery } from "@/api/query";
import type { TaskDetail } from "@/api/types";
import { common } from "@/i18n/common";
import { phraseFor } from "@/i18n/locale";
import { Badge, Status } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { ConfirmButton, DialogButton } from "@/ui/Dialog";
import { Findings } from "@/ui/Findings";
import { Fold, Technical } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import { Patch } from "@/ui/Patch";
import { Facts } from "@/ui/Table";
import { TestMatrix } from "./TestMatrix";
import { proofNames, t } from "./text";
import { UndoDialog } from "./UndoDialog";

/** With more files than this, their diffs start folded. */
const FEW_FILES = 5;

export function TaskView({ sessionId }: { sessionId: string }) {
  return (
    <Loaded query={useQuery<TaskDetail>(path`/gate/task?sessionId=${sessionId}`)}>
      {(detail) => <Task detail={detail} />}
    </Loaded>
  );
}

function Task({ detail: { task, files, tests, question } }: { detail: TaskDetail }) {
  const { sessionId, findings = [] } = task;
  const decide = (action: string, more?: object) =>
    api.post(`/gate/${action}`, { sessionId, ...more }).finally(() => refresh("/gate"));
  const isAsked = ({ code, subject }: (typeof findings)[number]) =>
    question?.findings.some((asked) => asked.code === code && asked.subject === subject);
  return (
    <div className="page">
      <div className="row">
        <h1 className="grow">{task.goal}</h1>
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
          [t.state, <Status key="state" status={task.state} />],
          [t.ruling, task.outcome ? <Status status={task.outcome} /> : "—"],
          [t.proof, task.proof ? phraseFor(proofNames, task.proof) : "—"],
          [t.dispatches, `${task.dispatch_count} / ${task.max_dispatch}`],
          [t.scope, task.scope.join(", ") || "—"],
        ]}
      />
      {task.gave_up && <p className="finding warn">{t.gaveUp({ reason: task.gave_up })}</p>}
      {task.outcome === "pass" && <small>{t.evidence}</small>}
      {question && (
        <section className="card decision stack">
          <h2>{t.decide}</h2>
          <Findings findings={question.findings} />
          <Patch text={question.diff} />
          <div className="row">
            <small className="grow">{t.decideBody}</small>
            <Button look="primary" onClick={() => decide("approve", { questionId: question.id })}>
              {common.approve}
            </Button>
          </div>
        </section>
      )}
      <Findings findings={findings.filter((finding) => !isAsked(finding))} />
      <section className="card stack tight">
        <h2>{t.changes}</h2>
        {files.length === 0 && <p className="muted">{t.noChanges}</p>}
        <div>
          {files.map(({ path: file, change, inScope, diff }) => (
            <Fold
              key={file}
              startsOpen={!question && files.length <= FEW_FILES}
              title={
                <>
                  <span className="grow">
                    <code>{file}</code>
                  </span>
                  <Status status={change} />
                  <Badge tone={inScope ? "good" : "bad"}>
                    {inScope ? t.inScope : t.outOfScope}
                  </Badge>
                </>
              }
            >
              <Patch text={diff} />
            </Fold>
          ))}
        </div>
      </section>
      <TestMatrix tests={tests} witnesses={task.witnesses ?? []} />
      <Technical value={task} />
    </div>
  );
}
