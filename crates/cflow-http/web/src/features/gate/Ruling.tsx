import type { TaskOverview } from "@/api/types";
import { Status } from "@/ui/Badge";
import { markOf, standingOf } from "./standing";

/** The same in the list and on the task's page. `hasFailed` if its run says that its step did. */
export function Ruling({ task, hasFailed }: { task: TaskOverview; hasFailed?: boolean }) {
  const mark = markOf(task);
  return (
    <span className="row wrap">
      <Status status={hasFailed ? "not-passed" : standingOf(task)} />
      {mark && <Status status={mark} />}
    </span>
  );
}
