import { ArrowLeft, Trash2 } from "lucide-react";
import type { ComponentType } from "react";
import { useEditor } from "@/features/editor/context";
import { KeepInvalidText } from "@/features/editor/InvalidTexts";
import { waysToRemove } from "@/flow/choices";
import { routesOf } from "@/flow/routes";
import {
  capabilityOf,
  nodeById,
  stepNames,
  type StepType,
  stepTypeOf,
  titleOf,
} from "@/flow/stepTypes";
import { common } from "@/i18n/common";
import { IconButton } from "@/ui/Button";
import { TextField } from "@/ui/fields";
import { Findings } from "@/ui/Findings";
import { Technical } from "@/ui/Fold";
import { AgentTaskFields } from "./AgentTaskFields";
import { Connections, RouteFields } from "./Connections";
import { FlowFields } from "./FlowFields";
import { BranchFields, JoinFields, OutputFields } from "./RoutingFields";
import { StepOptions } from "./StepOptions";
import { SubflowFields } from "./SubflowFields";
import { t } from "./text";
import { ApprovalFields, CommandFields, ExtractFields, ValueFields } from "./ToolFields";
import { type NodeProps, useNodeEdit } from "./useNodeEdit";

const FIELDS: Record<StepType, ComponentType<NodeProps>> = {
  agent: AgentTaskFields,
  command: CommandFields,
  approval: ApprovalFields,
  extract: ExtractFields,
  value: ValueFields,
  flow: SubflowFields,
  branch: BranchFields,
  join: JoinFields,
  output: OutputFields,
};

/** Edits the selected step or connection, or else the flow. */
export function Inspector() {
  const { source, selection } = useEditor();
  const node = selection?.kind === "node" ? nodeById(source, selection.id) : undefined;
  const route =
    selection?.kind === "edge" ? routesOf(source).find(({ id }) => id === selection.id) : undefined;
  return (
    <KeepInvalidText key={`${selection?.kind} ${selection?.id}`} nodeId={node?.id}>
      <div className="scroll padded stack">
        {node && <StepFields node={node} />}
        {route && (
          <>
            <Heading title={t.edge} removeLabel={t.removeEdge} />
            <RouteFields route={route} />
          </>
        )}
        {!node && !route && <FlowFields />}
      </div>
    </KeepInvalidText>
  );
}

function Heading({ title, removeLabel }: { title: string; removeLabel: string }) {
  const { source, selection, select, reshape } = useEditor();

  function removeSelection() {
    if (selection) reshape(waysToRemove(source, selection), () => select(null));
  }

  return (
    <div className="row">
      <IconButton icon={ArrowLeft} label={t.backToFlow} onClick={() => select(null)} />
      <h2 className="grow">{title}</h2>
      <IconButton icon={Trash2} label={removeLabel} onClick={removeSelection} />
    </div>
  );
}

function StepFields({ node }: NodeProps) {
  const { source, release } = useEditor();
  const edit = useNodeEdit(node);
  const type = stepTypeOf(node);
  const Fields = FIELDS[type];
  return (
    <>
      <Heading title={stepNames[type]} removeLabel={t.removeStep} />
      <Findings
        findings={release.lastCheck?.findings.filter(({ nodeId }) => nodeId === node.id) ?? []}
      />
      {!capabilityOf(source, node) && (
        <TextField
          label={common.name}
          value={node.name}
          placeholder={titleOf(source, node)}
          onChange={(name) => edit({ name: name || undefined })}
        />
      )}
      <Fields node={node} />
      <div>
        <StepOptions node={node} />
        <Connections node={node} />
      </div>
      <Technical value={node} />
    </>
  );
}
