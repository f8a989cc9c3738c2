import { useEffect, useState } from "react";

const kept = new Map<string, unknown>();
addEventListener("hashchange", () => kept.clear());

/** As `useState`, but the value lasts until the page is left, and so through a change of language. */
export function usePageState<Value>(name: string, initial: Value) {
  const [key] = useState(() => `${location.hash} ${name}`);
  const [value, setValue] = useState(kept.has(key) ? (kept.get(key) as Value) : initial);
  useEffect(() => void kept.set(key, value), [key, value]);
  return [value, setValue] as const;
}
