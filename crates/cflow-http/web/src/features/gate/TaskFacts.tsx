import type { ReactNode } from "react";
import type { TaskOverview } from "@/api/types";
import { phraseFor } from "@/i18n/locale";
import { Status } from "@/ui/Badge";
import { Facts } from "@/ui/Table";
import { Ruling } from "./Ruling";
import { stepOfSession } from "./sessions";
import { proofNames, t } from "./text";

export function TaskFacts({ task, hasFailed }: { task: TaskOverview; hasFailed: boolean }) {
  const facts: [string, ReactNode][] = [
    [t.state, <Status key="state" status={task.closing ? "closed" : task.state} />],
    [t.ruling, <Ruling key="ruling" task={task} hasFailed={hasFailed} />],
    [t.proof, task.proof ? phraseFor(proofNames, task.proof) : "—"],
  ];
  // A step makes all its tries within one dispatch.
  if (!stepOfSession(task.sessionId))
    facts.push([t.dispatches, `${task.dispatch_count} / ${task.max_dispatch}`]);
  facts.push([t.scope, task.scope.join(", ") || "—"]);
  return <Facts facts={facts} />;
}
