import type { KeyboardEvent } from "react";
import type { Option } from "./fields";

interface Props<Name extends string> {
  tabs: readonly Option<Name>[];
  current: Name | null;
  onChange: (name: Name) => void;
}

export function Tabs<Name extends string>({ tabs, current, onChange }: Props<Name>) {
  return (
    <div role="tablist" className="tabs" onKeyDown={moveFocus}>
      {tabs.map(([name, label]) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === current}
          onClick={() => onChange(name)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

function moveFocus({ key, target }: KeyboardEvent) {
  if (!(target instanceof Element)) return;
  const neighbour = {
    ArrowLeft: target.previousElementSibling,
    ArrowRight: target.nextElementSibling,
  }[key];
  if (neighbour instanceof HTMLElement) neighbour.focus();
}
