import type { ReadingList } from "@/api/types";
import { phraseFor } from "@/i18n/locale";
import { Badge } from "@/ui/Badge";
import { readReasons, t } from "./text";

/** What the tests leave for a person to read. */
export function ToRead({ list: { behaviourEdits, proved, places } }: { list: ReadingList }) {
  if (behaviourEdits === 0 && places.length === 0) return null;
  return (
    <section className="card stack tight">
      <h2>{t.toRead}</h2>
      {behaviourEdits > 0 && <p>{t.editsProved({ proved, all: behaviourEdits })}</p>}
      {places.map(({ reason, path, line, name }, index) => (
        <div key={index} className="row">
          <span className="grow">
            <code>{line ? `${path}:${line}` : path}</code> {name}
          </span>
          <Badge tone={reason === "unrun" ? "warn" : "neutral"}>
            {phraseFor(readReasons, reason)}
          </Badge>
        </div>
      ))}
    </section>
  );
}
