import { createStore, useStore } from "@/lib/store";

const query = matchMedia("(width < 1100px)");

// One listener tells all at once, so that the canvas measures its room after the panels have moved.
const isNarrow = createStore(query.matches);
query.addEventListener("change", () => isNarrow.set(query.matches));

/** Whether the window has room for only one panel beside the canvas. */
export const useIsNarrow = () => useStore(isNarrow);
