import { useReactFlow } from "@xyflow/react";
import { Network, Plus, Redo2, Undo2 } from "lucide-react";
import { useEditor } from "@/features/editor/context";
import { newStep } from "@/features/library/newStep";
import { useAddStep } from "@/features/library/useAddStep";
import { arranged } from "@/flow/layout";
import { STEP_ICONS, stepNames } from "@/flow/stepTypes";
import { useStore } from "@/lib/store";
import { Button, IconButton } from "@/ui/Button";
import { t } from "./text";

/** Shows the whole flow, clear of the tools. */
export const WHOLE_VIEW = {
  maxZoom: 1,
  padding: { top: "64px", bottom: "20px", x: "24px" },
} as const;

const OTHER_STEPS = ["command", "approval", "extract", "branch", "join", "output"] as const;

export function CanvasTools() {
  const { draft } = useEditor();
  const { past, future } = useStore(draft.state).history;
  const { fitView } = useReactFlow();
  const add = useAddStep();

  function arrange() {
    draft.edit(arranged);
    requestAnimationFrame(() => void fitView(WHOLE_VIEW));
  }

  return (
    <div className="canvas-tools" role="group" aria-label={t.tools}>
      <Button look="quiet" icon={Plus} onClick={() => add(newStep("agent"))}>
        {stepNames.agent}
      </Button>
      {OTHER_STEPS.map((type) => (
        <IconButton
          key={type}
          icon={STEP_ICONS[type]}
          label={t.add({ step: stepNames[type] })}
          onClick={() => add(newStep(type))}
        />
      ))}
      <hr />
      <IconButton icon={Undo2} label={t.undo} disabled={past.length === 0} onClick={draft.undo} />
      <IconButton icon={Redo2} label={t.redo} disabled={future.length === 0} onClick={draft.redo} />
      <IconButton icon={Network} label={t.arrange} onClick={arrange} />
    </div>
  );
}
