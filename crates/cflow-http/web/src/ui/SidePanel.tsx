import { PanelLeft, PanelRight } from "lucide-react";
import type { PointerEvent, ReactNode } from "react";
import { common } from "@/i18n/common";
import { createStore, keptStore, patchStore, useStore } from "@/lib/store";
import { IconButton } from "./Button";
import { useIsNarrow } from "./useIsNarrow";

const MIN_WIDTH = 240;
const MAX_WIDTH = 520;
const KEY_STEPS: Record<string, number> = { ArrowLeft: -16, ArrowRight: 16 };

const panels = {
  left: keptStore("panel.left", { width: 310, isOpen: true }),
  right: keptStore("panel.right", { width: 330, isOpen: true }),
};

type Side = keyof typeof panels;

/** The panel that is open in a narrow window. */
const onlyOpenSide = createStore<Side | null>("left");

export function useIsPanelOpen(side: Side): boolean {
  const [{ isOpen }, openSide] = [useStore(panels[side]), useStore(onlyOpenSide)];
  return useIsNarrow() ? openSide === side : isOpen;
}

/** Gives `side` the one place of a narrow window. A wide one stays as it is. */
export const preferPanel = (side: Side) => onlyOpenSide.set(side);

export function openPanel(side: Side) {
  onlyOpenSide.set(side);
  patchStore(panels[side], { isOpen: true });
}

interface Props {
  side: Side;
  label: string;
  header: ReactNode;
  children: ReactNode;
}

export function SidePanel({ side, label, header, children }: Props) {
  const store = panels[side];
  const { width } = useStore(store);
  const [isNarrow, isOpen] = [useIsNarrow(), useIsPanelOpen(side)];

  function toggle() {
    if (isNarrow) onlyOpenSide.set(isOpen ? null : side);
    else patchStore(store, { isOpen: !isOpen });
  }

  function moveEdge(distance: number) {
    const wanted = width + (side === "left" ? distance : -distance);
    patchStore(store, { width: Math.round(Math.min(MAX_WIDTH, Math.max(MIN_WIDTH, wanted))) });
  }

  function drag({ currentTarget: grip, pointerId, clientX }: PointerEvent) {
    if (grip.hasPointerCapture(pointerId))
      moveEdge(clientX - grip.getBoundingClientRect().x - grip.clientWidth / 2);
  }

  return (
    <aside
      className={`side-panel ${side}`}
      aria-label={label}
      style={isOpen ? { width } : undefined}
    >
      <div className="panel-head">
        {isOpen && header}
        <IconButton
          icon={side === "left" ? PanelLeft : PanelRight}
          label={(isOpen ? common.collapse : common.expand)({ panel: label })}
          onClick={toggle}
        />
      </div>
      <div className="panel-body" hidden={!isOpen}>
        {children}
      </div>
      <div
        className="grip"
        hidden={!isOpen}
        role="separator"
        tabIndex={0}
        aria-orientation="vertical"
        aria-label={common.resize({ panel: label })}
        aria-valuemin={MIN_WIDTH}
        aria-valuemax={MAX_WIDTH}
        aria-valuenow={width}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={drag}
        onKeyDown={(event) => moveEdge(KEY_STEPS[event.key] ?? 0)}
      />
    </aside>
  );
}
