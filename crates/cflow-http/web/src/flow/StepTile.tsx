import { STEP_ICONS, type StepType } from "./stepTypes";

export function StepTile({ type }: { type: StepType }) {
  const Icon = STEP_ICONS[type];
  return (
    <span className="tile" data-type={type}>
      <Icon />
    </span>
  );
}
