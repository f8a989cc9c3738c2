import { useState } from "react";

/** How many items of a long list to show, and how to show `atATime` more. */
export function useLimit(atATime: number) {
  const [limit, setLimit] = useState(atATime);
  return [limit, () => setLimit(limit + atATime)] as const;
}
