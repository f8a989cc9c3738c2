import type { Audit } from "@/api/types";
import { explain } from "@/i18n/codes";
import { channelNames, statusWords } from "@/i18n/common";
import { formatClock } from "@/i18n/format";
import { phraseFor } from "@/i18n/locale";
import { asString, valueAt } from "@/lib/json";
import { Badge, Status } from "@/ui/Badge";
import { Code, Fold } from "@/ui/Fold";
import { goalOf } from "./goal";
import { mapStageNames, recordNames, roleNames, verdictNames } from "./recordNames";
import { closingReasons, stageNames } from "./text";

/** The session id that is recorded when the agent gave none. */
const NO_SESSION = "unknown";

/** A record lists a finding as one line: `FILE:LINE: ` if it has a place, its code, and the rest. */
const FINDING_LINE = /^(?:.+?:\d+: )??([A-Z_]+)(?: (.*))?$/s;

function findingInWords(line: string): string {
  const [, code = "", message = line] = FINDING_LINE.exec(line) ?? [];
  return explain({ code, message: message || code, next: "" }).message;
}

/** What sums a record up, from the fields that `cflow-cli audit show` takes it from. */
export function gistOf(record: unknown): string {
  const at = (pointer: string) => asString(valueAt(record, pointer));
  return (
    phraseFor(verdictNames, at("/verdict"), "") ||
    phraseFor(statusWords, at("/verdict").toLowerCase() || at("/outcome")) ||
    phraseFor(closingReasons, at("/closing")) ||
    goalOf({ goal: at("/card/goal"), step: valueAt(record, "/card/env/step") }) ||
    at("/text") ||
    at("/reason") ||
    findingInWords(at("/findings/0") || at("/findings/0/code")) ||
    phraseFor({ ...stageNames, ...mapStageNames }, at("/runs/0/stage")) ||
    phraseFor(roleNames, at("/role"))
  );
}

export function AuditRecord({
  record,
  chain,
}: {
  record: Record<string, unknown>;
  chain: Audit["chain"];
}) {
  const { seq, ts, kind, sessionID, by } = record;
  const session = sessionID === NO_SESSION ? "" : asString(sessionID);
  // A break's position counts the records that are left, so it is not always the record's number.
  const isDamaged = chain.brokenAt.some((place) => place.ts === ts && place.kind === kind);
  const title = (
    <>
      <small className="figure">
        #{String(seq)} · {formatClock(asString(ts))}
      </small>
      <span className="grow lines">
        <span className="clip">{phraseFor(recordNames, asString(kind))}</span>
        <small className="clip">{[session, gistOf(record)].filter(Boolean).join(" · ")}</small>
      </span>
      {isDamaged && <Status status="damaged" />}
      {asString(by) && <Badge>{phraseFor(channelNames, asString(by))}</Badge>}
    </>
  );
  return (
    <Fold title={title}>
      <Code value={record} />
    </Fold>
  );
}
