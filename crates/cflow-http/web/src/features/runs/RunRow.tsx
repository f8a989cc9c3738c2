import type { RunSummary } from "@/api/types";
import { formatMoment, formatVersion } from "@/i18n/format";
import { Status } from "@/ui/Badge";
import { statusOf } from "./standing";
import { t } from "./text";

export function originOf({ mode, flowVersion }: Pick<RunSummary, "mode" | "flowVersion">): string {
  if (mode === "test") return t.test;
  return flowVersion === "0.0.0" ? t.file : formatVersion(flowVersion);
}

interface Props {
  name: string;
  origin: string;
  createdAt: RunSummary["createdAt"];
  status?: string;
}

/** What a list shows of a run or a batch. The time has a line to itself, so it is never cut. */
export function Row({ name, origin, createdAt, status }: Props) {
  return (
    <span className="grow lines">
      <span className="row wrap">
        <strong className="grow clip">{name}</strong>
        {status && <Status status={status} />}
      </span>
      <small>
        {origin} · {formatMoment(createdAt)}
      </small>
    </span>
  );
}

export function RunRow({ run, name }: { run: RunSummary; name: string }) {
  return (
    <Row name={name} origin={originOf(run)} createdAt={run.createdAt} status={statusOf(run)} />
  );
}
