import { useSyncExternalStore } from "react";

const narrow = matchMedia("(width < 1100px)");

function onChange(listener: () => void) {
  narrow.addEventListener("change", listener);
  return () => narrow.removeEventListener("change", listener);
}

/** Whether the window has room for only one panel beside the canvas. */
export const useIsNarrow = () => useSyncExternalStore(onChange, () => narrow.matches);
