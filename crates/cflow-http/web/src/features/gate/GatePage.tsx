import { ScrollText, ShieldCheck, SlidersHorizontal } from "lucide-react";
import { useCallback, useEffect } from "react";
import { api } from "@/api/client";
import { POLL_MS, useLoaded } from "@/api/query";
import type { TaskOverview } from "@/api/types";
import { linkTo } from "@/app/routes";
import { common } from "@/i18n/common";
import { Button } from "@/ui/Button";
import { Empty, Loaded } from "@/ui/Loaded";
import { useLimit } from "@/ui/useLimit";
import { AuditTrail } from "./AuditTrail";
import { Rules } from "./Rules";
import { TaskRow } from "./TaskRow";
import { TaskView } from "./TaskView";
import { t } from "./text";

const TASKS_AT_A_TIME = 20;

export function GatePage({ view = "tasks", sessionId }: { view?: string; sessionId?: string }) {
  const [limit, showMore] = useLimit(TASKS_AT_A_TIME);
  // The limit is no part of the route, so that the list stays in place while more is loaded.
  const tasks = useLoaded(
    "/gate/tasks",
    useCallback((route: string) => api.get<TaskOverview[]>(`${route}?limit=${limit}`), [limit]),
    POLL_MS,
  );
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
            <TaskRow task={task} />
          </a>
        ))}
        {(tasks.data?.length ?? 0) >= limit && (
          <div>
            <Button onClick={showMore}>{common.more}</Button>
          </div>
        )}
      </nav>
      <div className="scroll">
        {view === "audit" && <AuditTrail />}
        {view === "rules" && <Rules />}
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
