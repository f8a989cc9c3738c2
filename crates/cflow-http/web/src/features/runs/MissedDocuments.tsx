import type { RunEvent } from "@/api/types";
import { asProblem, inOneLine } from "@/i18n/messages";
import { asRecord, asString } from "@/lib/json";
import { t } from "./text";

/** Why a document was not read. */
export const reasonOf = (error: unknown) => inOneLine(asProblem(error));

/** A run can complete on a part of its documents, so each miss is named beside the result. */
export function MissedDocuments({ events }: { events: RunEvent[] }) {
  const missed = events
    .filter(({ type }) => type === "tool.file.failed")
    .map(({ data }) => asRecord(data));
  if (missed.length === 0) return null;
  const read = events.filter(({ type }) => type === "tool.file.completed").length;
  return (
    <div className="finding warn" role="alert">
      <div className="stack tight">
        <strong>{t.read({ read, total: read + missed.length })}</strong>
        <ul>
          {missed.map((miss, index) => (
            <li key={index}>
              <code>{asString(miss.path)}</code> {reasonOf(miss.error)}
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
