import { ScrollText, ShieldCheck, SlidersHorizontal } from "lucide-react";
import { useEffect } from "react";
import { refresh, useQuery } from "@/api/query";
import type { TaskOverview } from "@/api/types";
import { linkTo } from "@/app/routes";
import { common } from "@/i18n/common";
import { Status } from "@/ui/Badge";
import { Empty, Loaded } from "@/ui/Loaded";
import { AuditTrail } from "./AuditTrail";
import { RuleFile } from "./RuleFile";
import { TaskView } from "./TaskView";
import { t } from "./text";

export function GatePage({ view = "tasks", sessionId }: { view?: string; sessionId?: string }) {
  const tasks = useQuery<TaskOverview[]>("/gate/tasks");
  const shownId = view === "tasks" ? (sessionId ?? tasks.data?.[0]?.sessionId) : undefined;
  const current = (isCurrent: boolean) => (isCurrent ? "page" : undefined);

  // Agents work in other windows, and nothing announces their edits.
  useEffect(() => {
    const reload = () => refresh("/gate");
    addEventListener("focus", reload);
    return () => removeEventListener("focus", reload);
  }, []);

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
        {tasks.data?.map((task) => (
          <a
            key={task.sessionId}
            className="list-item"
            href={linkTo("gate", "tasks", task.sessionId)}
            aria-current={current(task.sessionId === shownId)}
          >
            <strong className="grow clip">{task.goal}</strong>
            <Status
              status={task.state === "open" && task.outcome === "hold" ? "hold" : task.state}
            />
          </a>
        ))}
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
            />
          </div>
        )}
        {shownId && <TaskView key={shownId} sessionId={shownId} />}
        {view === "tasks" && !shownId && (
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
