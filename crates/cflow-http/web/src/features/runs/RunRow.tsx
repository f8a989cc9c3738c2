import { POLL_MS, useQuery } from "@/api/query";
import type { RunDetail, RunSummary } from "@/api/types";
import { formatMoment, formatVersion } from "@/i18n/format";
import { Status } from "@/ui/Badge";
import { isDriven, statusOf } from "./standing";
import { t } from "./text";
import { runRoute } from "./useRun";

export function originOf({ mode, flowVersion }: Pick<RunSummary, "mode" | "flowVersion">): string {
  if (mode === "test") return t.test;
  return flowVersion === "0.0.0" ? t.file : formatVersion(flowVersion);
}

export function RunRow({ run, name }: { run: RunSummary; name: string }) {
  // A list does not tell that a step waits while others run.
  const { data } = useQuery<RunDetail>(isDriven(run) ? runRoute(run.runId) : null, POLL_MS);
  return (
    <>
      <span className="grow lines">
        <strong className="clip">{name}</strong>
        <small className="clip">
          {originOf(run)} · {formatMoment(run.createdAt)}
        </small>
      </span>
      <Status status={statusOf(run, data?.run.steps)} />
    </>
  );
}
