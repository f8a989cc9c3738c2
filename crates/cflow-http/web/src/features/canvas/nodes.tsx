import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { Play, Repeat, ShieldCheck } from "lucide-react";
import { memo } from "react";
import { StepTile } from "@/flow/StepTile";
import { stepNames } from "@/flow/stepTypes";
import { Status, toneOf } from "@/ui/Badge";
import { Prose } from "@/ui/Findings";
import type { StepData } from "./elements";
import { t } from "./text";

function StepNode({ data }: NodeProps<Node<StepData>>) {
  const { type, title, summary, status, problems } = data;
  const subtitle = problems[0] ? <Prose text={problems[0]} /> : summary;
  return (
    <div
      className="step"
      data-tone={problems.length > 0 ? "bad" : status && toneOf(status)}
      data-status={status}
    >
      <Handle type="target" position={Position.Top} />
      <StepTile type={type} />
      <div className="grow">
        <strong className="clip">{title}</strong>
        {subtitle !== title && <small className="clip">{subtitle}</small>}
      </div>
      {data.isRepeated && <Repeat role="img" aria-label={t.repeated} />}
      {data.isGated && <ShieldCheck role="img" aria-label={t.gated} />}
      <span className="flag">
        {problems.length > 0 ? (
          <span className="badge bad" title={problems.join("\n")}>
            {t.problems({ count: problems.length })}
          </span>
        ) : (
          status && status !== "pending" && <Status status={status} />
        )}
      </span>
      {type !== "output" && <Handle type="source" position={Position.Bottom} />}
    </div>
  );
}

function EntryNode() {
  return (
    <div className="entry">
      <Play />
      {stepNames.entry}
      <Handle type="source" position={Position.Bottom} />
    </div>
  );
}

export const NODE_TYPES = { step: memo(StepNode), entry: memo(EntryNode) };
