import { useMemo, useState } from "react";
import type { RunEvent, StepState } from "@/api/types";
import { formatClock, formatCount } from "@/i18n/format";
import { phraseFor } from "@/i18n/locale";
import { matches } from "@/lib/search";
import { toneOf } from "@/ui/Badge";
import { SearchField } from "@/ui/fields";
import { Code } from "@/ui/Fold";
import { VirtualList } from "@/ui/VirtualList";
import { gistOf } from "./gist";
import { eventNames, t } from "./text";

export function Timeline({ steps, events }: { steps: StepState[]; events: RunEvent[] }) {
  const [query, setQuery] = useState("");
  const [opened, setOpened] = useState<RunEvent>();

  const rows = useMemo(() => {
    const names = new Map(
      steps.filter((step) => step.item == null).map((step) => [step.node, step.name]),
    );
    return events
      .map((event) => ({
        event,
        what: phraseFor(eventNames, event.type),
        gist: gistOf(event),
        step: (names.get(event.node ?? -1) ?? "") + (event.item == null ? "" : ` [${event.item}]`),
      }))
      .filter(({ event, what, step, gist }) => matches(query, what, step, gist, event.type));
  }, [steps, events, query]);

  return (
    <>
      <div className="row">
        <small className="grow">{t.events({ count: formatCount(rows.length) })}</small>
        <div>
          <SearchField label={t.filter} value={query} onChange={setQuery} />
        </div>
      </div>
      <VirtualList label={t.timeline} items={rows}>
        {({ event, what, step, gist }) => (
          <button
            type="button"
            className="event"
            aria-pressed={event === opened}
            onClick={() => setOpened(event === opened ? undefined : event)}
          >
            <small>{formatClock(event.at)}</small>
            <span className={`dot ${toneOf(event.type.split(".").at(-1) ?? "")}`} />
            <span className="clip">{what}</span>
            <strong className="clip">{step}</strong>
            <small className="clip">{gist}</small>
          </button>
        )}
      </VirtualList>
      {opened && <Code value={opened} />}
    </>
  );
}
