import { useState } from "react";
import { Button } from "@/ui/Button";
import { type Option, SelectField } from "@/ui/fields";
import { t } from "./text";

interface Props {
  label: string;
  action: string;
  steps: Option[];
  onPick: (id: string) => void;
}

/** A list of steps with a button. The list alone would act on each step that an arrow key passes. */
export function StepPicker({ label, action, steps, onPick }: Props) {
  const [chosen, setChosen] = useState("");
  const id = steps.some(([offered]) => offered === chosen) ? chosen : "";
  if (steps.length === 0) return null;
  return (
    <div className="row bottom">
      <div className="grow">
        <SelectField
          label={label}
          value={id}
          options={[["", t.choose], ...steps]}
          onChange={setChosen}
        />
      </div>
      <Button disabled={!id} onClick={() => onPick(id)}>
        {action}
      </Button>
    </div>
  );
}
