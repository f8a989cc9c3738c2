import { useState } from "react";
import { useWholeList } from "@/api/query";
import type { CfDraft, CfVersion } from "@/api/types";
import { copyOfCapability } from "@/flow/revisions";
import { StepTile } from "@/flow/StepTile";
import { refTo, STEP_ICONS, stepNames, type StepType } from "@/flow/stepTypes";
import { common } from "@/i18n/common";
import { formatVersion } from "@/i18n/format";
import { matches } from "@/lib/search";
import { SearchField } from "@/ui/fields";
import { Failure } from "@/ui/Findings";
import { type NewStep, newStep, stepCalling } from "./newStep";
import { stepHints, t } from "./text";
import { useAddStep } from "./useAddStep";

const MAX_SHOWN = 50;

interface Entry {
  type: StepType;
  name: string;
  hint: string;
  create: () => NewStep;
}

const builtIn = (type: StepType): Entry => ({
  type,
  name: stepNames[type],
  hint: stepHints[type],
  create: () => newStep(type),
});

const published = ({ draft, version }: CfVersion): Entry => ({
  type: "agent",
  name: `${draft.name} ${formatVersion(version)}`,
  hint: draft.does,
  create: () => ({ node: { kind: "cf-call", name: draft.name, cfRef: refTo(draft) } }),
});

// A draft is copied, so that editing it here does not change the flow that it came from.
const drafted = (draft: CfDraft): Entry => ({
  type: "agent",
  name: draft.name,
  hint: draft.does,
  create: () => stepCalling(copyOfCapability(draft)),
});

export function Library() {
  const [query, setQuery] = useState("");
  const { data: versions = [], error } = useWholeList<CfVersion>("/cfs");
  const { data: drafts = [], error: draftsError } = useWholeList<CfDraft>("/cf-drafts");
  const found = (entries: Entry[]) =>
    entries.filter(({ name, hint }) => matches(query, name, hint));
  return (
    <div className="scroll padded stack">
      <SearchField label={t.search} value={query} onChange={setQuery} />
      <small>{t.hint}</small>
      <Failure error={error ?? draftsError} />
      <Shelf
        title={t.builtIn}
        entries={found((Object.keys(STEP_ICONS) as StepType[]).map(builtIn))}
      />
      <Shelf
        title={t.published}
        entries={found(versions.filter(({ draft }) => !draft.execution).map(published))}
      />
      <Shelf title={t.drafts} entries={found(drafts.map(drafted))} />
    </div>
  );
}

function Shelf({ title, entries }: { title: string; entries: Entry[] }) {
  const add = useAddStep();
  if (entries.length === 0) return null;
  return (
    <section>
      <h2 className="eyebrow">{title}</h2>
      {entries.slice(0, MAX_SHOWN).map(({ type, name, hint, create }, index) => (
        <button
          key={index}
          type="button"
          className="list-item"
          title={hint}
          onClick={() => add(create())}
        >
          <StepTile type={type} />
          <span className="grow lines">
            <strong className="clip">{name}</strong>
            <small className="clip">{hint}</small>
          </span>
        </button>
      ))}
      {entries.length > MAX_SHOWN && <small>{common.firstOnly({ count: MAX_SHOWN })}</small>}
    </section>
  );
}
