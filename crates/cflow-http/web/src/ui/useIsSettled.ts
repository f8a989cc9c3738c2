import { useEffect, useState } from "react";

/** Longer than the slowest double click. */
const SETTLE_MS = 1000;

/**
 * False for a moment after `question` changes. A button that waits for it cannot take a click that
 * was meant for whatever stood in its place.
 */
export function useIsSettled(question: string): boolean {
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(question), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [question]);
  return settled === question;
}
