import type { RunSummary } from "@/api/types";
import { formatMoment, formatVersion } from "@/i18n/format";
import { Status } from "@/ui/Badge";
import { t } from "./text";

type Run = Pick<RunSummary, "mode" | "flowVersion" | "interrupted" | "status" | "createdAt">;

export const statusOf = (run: Run) => (run.interrupted ? "interrupted" : run.status);

export function originOf({ mode, flowVersion }: Run): string {
  if (mode === "test") return t.test;
  return flowVersion === "0.0.0" ? t.file : formatVersion(flowVersion);
}

export function RunRow({ run, name }: { run: Run; name: string }) {
  return (
    <>
      <span className="grow lines">
        <strong className="clip">{name}</strong>
        <small className="clip">
          {originOf(run)} · {formatMoment(run.createdAt)}
        </small>
      </span>
      <Status status={statusOf(run)} />
    </>
  );
}
