import { X } from "lucide-react";
import type { FlowEdge, FlowSource } from "@/api/types";
import { useEditor } from "@/features/editor/context";
import { connect, patchEdge } from "@/flow/edits";
import { ENTRY, stepNames, titleById, titleOf } from "@/flow/stepTypes";
import { common } from "@/i18n/common";
import { IconButton } from "@/ui/Button";
import { CheckField, type Option, SelectField } from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { WaitField } from "./RoutingFields";
import { t } from "./text";
import { type NodeProps, useNodeEdit } from "./useNodeEdit";

const CASE = "case:";

function stepOptions(source: FlowSource, except: string[]): Option[] {
  return source.flowDraft.nodes
    .filter(({ id }) => !except.includes(id))
    .map((node) => [node.id, titleOf(source, node)]);
}

/** A step's connections, and a way to make one without a mouse. */
export function Connections({ node }: NodeProps) {
  const { draft, source, select } = useEditor();
  const edit = useNodeEdit(node);
  const { id, uses = [] } = node;
  const choices = (except: string[]): Option[] => [
    ["", t.choose],
    ...stepOptions(source, [id, ...except]),
  ];
  return (
    <Fold title={t.connections}>
      <div>
        {source.flowDraft.edges
          .filter(({ from, to }) => from === id || to === id)
          .map((edge) => (
            <button
              key={edge.id}
              type="button"
              className="list-item"
              onClick={() => select({ kind: "edge", id: edge.id })}
            >
              {titleById(source, edge.from)} → {titleById(source, edge.to)}
            </button>
          ))}
      </div>
      {node.kind !== "join" && source.flowDraft.edges.filter(({ to }) => to === id).length > 1 && (
        <WaitField node={node} />
      )}
      {node.kind !== "output" && (
        <SelectField
          label={t.connectTo}
          value=""
          options={choices([])}
          onChange={(to) => draft.edit(connect(id, to))}
        />
      )}
      <SelectField
        label={t.uses}
        value=""
        options={choices(uses)}
        onChange={(used) => edit({ uses: [...uses, used] })}
      />
      {uses.map((used) => (
        <p key={used} className="row">
          <span className="grow">{titleById(source, used)}</span>
          <IconButton
            icon={X}
            label={common.remove}
            onClick={() => edit({ uses: uses.filter((other) => other !== used) })}
          />
        </p>
      ))}
    </Fold>
  );
}

export function EdgeFields({ edge }: { edge: FlowEdge }) {
  const { draft, source } = useEditor();
  const { from, to, when } = edge;
  const edit = (patch: Partial<FlowEdge>) => draft.edit(patchEdge(edge.id, patch));
  const cases = source.flowDraft.nodes.find(({ id }) => id === from)?.cases ?? [];
  const outcomes: Option[] = [
    ["completed", t.whenCompleted],
    ...cases.map((id): Option => [CASE + id, t.whenCase({ id })]),
    ["failed", t.whenFailed],
  ];

  function setOutcome(choice: string) {
    const guard = when?.guard;
    if (choice.startsWith(CASE))
      edit({ when: { outcome: "branch-case", caseId: choice.slice(CASE.length), guard } });
    else edit({ when: choice === "failed" ? { outcome: "failed", guard } : undefined });
  }

  return (
    <>
      <SelectField
        label={t.from}
        value={from}
        options={[[ENTRY, stepNames.entry], ...stepOptions(source, [to])]}
        onChange={(id) => edit({ from: id })}
      />
      <SelectField
        label={t.to}
        value={to}
        options={stepOptions(source, [from])}
        onChange={(id) => edit({ to: id })}
      />
      <SelectField
        label={t.when}
        value={
          when?.outcome === "branch-case" ? CASE + when.caseId : (when?.outcome ?? "completed")
        }
        options={outcomes}
        onChange={setOutcome}
      />
      {when && (
        <CheckField
          label={t.guard}
          value={when.guard}
          onChange={(guard) => edit({ when: { ...when, guard } })}
        />
      )}
    </>
  );
}
