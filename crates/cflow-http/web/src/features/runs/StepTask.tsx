/** What a run shows of the task that the gate keeps for a step. */

import { POLL_MS, useQuery } from "@/api/query";
import type { RunReport, TaskDetail } from "@/api/types";
import { linkTo } from "@/app/routes";
import { taskRoute } from "@/features/gate/sessions";
import { asRecord, asString } from "@/lib/json";
import { Patch } from "@/ui/Patch";
import { t } from "./text";

/** Only a step that has passed names its task. Until then it has that of its own work. */
const sessionOf = ({ runId, proofs }: RunReport, stepId: string) =>
  asString(asRecord(proofs[stepId]).sessionId) || `${runId}/${stepId}`;

/** Leads to the task of a step, if the Gate page can show one. */
export function TaskLink({ run, stepId }: { run: RunReport; stepId: string }) {
  const sessionId = sessionOf(run, stepId);
  const { data } = useQuery<TaskDetail>(taskRoute(sessionId));
  return data ? <a href={linkTo("gate", "tasks", sessionId)}>{t.openTask}</a> : null;
}

/** The change of a held step whose holds were released elsewhere, so that no question shows it. */
export function HeldChange({ run, stepId }: { run: RunReport; stepId: string }) {
  const { data } = useQuery<TaskDetail>(taskRoute(sessionOf(run, stepId)), POLL_MS);
  return <Patch text={data?.files.map(({ diff }) => diff).join("") ?? ""} />;
}
