import type { TaskOverview } from "@/api/types";
import { formatMoment } from "@/i18n/format";
import { goalOf } from "./goal";
import { Ruling } from "./Ruling";
import { useTaskRun } from "./useTaskRun";

/** An earlier release did not record why a flow closed a task, so only the run can tell. */
function RulingFromRun({ task }: { task: TaskOverview }) {
  return <Ruling task={task} hasFailed={Boolean(useTaskRun(task).failedStep)} />;
}

/** What the list shows of a task. */
export function TaskRow({ task }: { task: TaskOverview }) {
  const goal = goalOf(task);
  return (
    <span className="grow lines">
      <strong className="clip" title={goal}>
        {goal}
      </strong>
      <span className="row wrap">
        {task.closing === "by-flow" ? <RulingFromRun task={task} /> : <Ruling task={task} />}
        {task.dispatchedAt != null && <small>{formatMoment(task.dispatchedAt)}</small>}
      </span>
    </span>
  );
}
