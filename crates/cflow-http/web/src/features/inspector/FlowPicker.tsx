import { useWholeList } from "@/api/query";
import type { FlowSource, FlowVersion } from "@/api/types";
import { useEditor } from "@/features/editor/context";
import { freeFlowId, openAsNewDraft } from "@/flow/drafts";
import { copiesIn, replaceCopy } from "@/flow/subflows";
import { formatVersion } from "@/i18n/format";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { Button } from "@/ui/Button";
import { type Option, SelectField } from "@/ui/fields";
import { Failure } from "@/ui/Findings";
import { t } from "./text";

const numberOf = (version: string) => version.replace(/\.0\.0$/, "");

/** Chooses a published flow and its version, or a copy that the draft keeps. */
export function FlowPicker({
  value,
  onChange,
}: {
  value: string;
  onChange: (flow: string) => void;
}) {
  const { source } = useEditor();
  const { data: all = [], error } = useWholeList<FlowVersion>("/flows");
  // A flow cannot run itself.
  const published = all.filter(({ flowId }) => flowId !== source.flowDraft.flowId);
  const copies = copiesIn(source);
  const copy = copies.get(value);
  const [name = "", version = ""] = copy ? [value] : value.split("@");

  // A copy comes before a published flow of the same name, as it does when the flow runs.
  const labels = new Map([...copies.keys()].map((key) => [key, t.keptCopy({ name: key })]));
  for (const { flowId, name: title } of published) {
    if (!labels.has(flowId)) labels.set(flowId, title === flowId ? title : `${title} (${flowId})`);
  }
  const versions = published
    .filter(({ flowId }) => flowId === name)
    .map(({ flowVersion }): Option => [numberOf(flowVersion), formatVersion(flowVersion)]);
  return (
    <>
      <SelectField
        label={fieldLabels.flow}
        hint={labels.size === 0 ? t.nonePublished : undefined}
        value={name}
        options={[["", t.chooseFlow], ...labels]}
        onChange={onChange}
      />
      <Failure error={error} />
      {copy && <KeptCopy name={value} copy={copy} published={published} />}
      {name && !copy && (
        <SelectField
          label={t.version}
          hint={t.versionHint}
          value={numberOf(version)}
          options={[["", t.latest], ...versions]}
          onChange={(number) => onChange(number ? `${name}@${number}` : name)}
        />
      )}
    </>
  );
}

interface CopyProps {
  name: string;
  copy: FlowSource;
  published: FlowVersion[];
}

function KeptCopy({ name, copy, published }: CopyProps) {
  const { draft } = useEditor();
  const { flowId } = copy.flowDraft;
  const isPublished = published.some((it) => it.flowId === flowId);
  return (
    <div className="record">
      <small>{isPublished ? t.copyOfPublished({ id: flowId }) : t.copyOnly({ id: flowId })}</small>
      {isPublished && (
        <Button onClick={() => draft.edit(replaceCopy(name, flowId))}>{t.dropCopy}</Button>
      )}
      <Button onClick={async () => openAsNewDraft(copy, await freeFlowId(flowId || "flow"))}>
        {t.openCopy}
      </Button>
    </div>
  );
}
