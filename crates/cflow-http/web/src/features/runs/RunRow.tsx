import type { RunSummary } from "@/api/types";
import { formatMoment, formatVersion } from "@/i18n/format";
import { Status } from "@/ui/Badge";
import { statusOf } from "./standing";
import { t } from "./text";

export function originOf({ mode, flowVersion }: Pick<RunSummary, "mode" | "flowVersion">): string {
  if (mode === "test") return t.test;
  return flowVersion === "0.0.0" ? t.file : formatVersion(flowVersion);
}

export function RunRow({ run, name }: { run: RunSummary; name: string }) {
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
