import { ScrollText, ShieldCheck, SlidersHorizontal } from "lucide-react";
import { useEffect } from "react";
import { POLL_MS, useQuery } from "@/api/query";
import type { TaskOverview } from "@/api/types";
import { linkTo } from "@/app/routes";
import { common } from "@/i18n/common";
import { Status } from "@/ui/Badge";
import { Empty, Loaded } from "@/ui/Loaded";
import { AuditTrail } from "./AuditTrail";
import { goalOf } from "./goal";
import { RuleFile } from "./RuleFile";
import { standingOf } from "./standing";
import { TaskView } from "./TaskView";
import { t } from "./text";
import { useFailedStep } from "./useFailedStep";

/** The server lists no more than this. */
const MAX_TASKS = 20;

/** An earlier release did not record why a flow closed a task, so only the run can tell. */
function StandingFromRun({ task }: { task: TaskOverview }) {
  return <Status status={useFailedStep(task) ? "not-passed" : standingOf(task)} />;
}

export function GatePage({ view = "tasks", sessionId }: { view?: string; sessionId?: string }) {
  const tasks = useQuery<TaskOverview[]>("/gate/tasks", POLL_MS);
  const shownId = view === "tasks" ? sessionId : undefined;
  const current = (isCurrent: boolean) => (isCurrent ? "page" : undefined);

  // The newest task is opened by its address, so that a newer one cannot take its place mid-answer.
  const newest = view === "tasks" && !sessionId ? tasks.data?.[0]?.sessionId : undefined;
  useEffect(() => {
    if (newest) location.replace(linkTo("gate", "tasks", newest));
  }, [newest]);

  return (
    <div className="columns">
      <nav className="index scroll" aria-label={common.gate}>
        <a
          className="list-item"
          href={linkTo("gate", "audit")}
          aria-current={current(view === "audit")}
        >
          <ScrollText />
          {t.audit}
        </a>
        <a
          className="list-item"
          href={linkTo("gate", "rules")}
          aria-current={current(view === "rules")}
        >
          <SlidersHorizontal />
          {t.rules}
        </a>
        <h2 className="eyebrow">{t.tasks}</h2>
        {Boolean(tasks.error) && <small role="alert">{t.tasksUnread}</small>}
        {tasks.data?.map((task) => (
          <a
            key={task.sessionId}
            className="list-item"
            href={linkTo("gate", "tasks", task.sessionId)}
            aria-current={current(task.sessionId === shownId)}
          >
            <strong className="grow clip">{goalOf(task)}</strong>
            {task.closing === "by-flow" ? (
              <StandingFromRun task={task} />
            ) : (
              <Status status={standingOf(task)} />
            )}
          </a>
        ))}
        {tasks.data?.length === MAX_TASKS && <small>{t.latestOnly({ count: MAX_TASKS })}</small>}
      </nav>
      <div className="scroll">
        {view === "audit" && <AuditTrail />}
        {view === "rules" && (
          <div className="page">
            <h1>{t.rules}</h1>
            <RuleFile
              route="/gate/policy"
              title={t.policy}
              hint={t.policyHint}
              example={'verify = "npm test"\ntimeout = "10m"'}
            />
            <RuleFile
              route="/gate/trigger"
              title={t.trigger}
              hint={t.triggerHint}
              example={'{ "triggerThreshold": 15 }'}
              blank={"{}\n"}
            />
          </div>
        )}
        {shownId && <TaskView key={shownId} sessionId={shownId} />}
        {view === "tasks" && !shownId && !newest && (
          <Loaded query={tasks}>
            {() => (
              <Empty icon={ShieldCheck} title={t.noTasks}>
                <p>{t.noTasksBody}</p>
              </Empty>
            )}
          </Loaded>
        )}
      </div>
    </div>
  );
}
