import type { RunEvent, Trace } from "@/api/types";
import { asProblem, inOneLine, withoutBackticks } from "@/i18n/messages";
import { asList, asRecord, asString } from "@/lib/json";
import { t } from "./text";
import { titleOf } from "./traceWords";

/** The fields that sum an event up, the most telling first. */
const TELLING = [
  "question",
  "path",
  "message",
  "caseId",
  "reason",
  "branch",
  "step",
  "worker",
  "queue",
  "agent",
];

/** What the timeline shows of an event, beside its name. */
export function gistOf(event: RunEvent): string {
  if (event.type === "step.trace") return titleOf(event.data as Trace);
  const data = asRecord(event.data);
  if (typeof data.round === "number") return t.round({ number: data.round });
  const finding = [data, data.error, asList(data.findings)[0]]
    .map(asProblem)
    .find(({ code, message }) => code && message);
  // A missed document is known by its path.
  if (finding && !data.path) return withoutBackticks(inOneLine(finding));
  return TELLING.map((name) => asString(data[name])).find(Boolean) ?? "";
}
