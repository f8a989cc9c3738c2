import { useState } from "react";

/**
 * `value`, or else what it was before it went. An arrow key in a list makes each choice on its way,
 * so a form needs this to put back what was set under a choice.
 */
export function useLast<Value>(value: Value | null | undefined): Value | undefined {
  const [last, setLast] = useState<Value>();
  if (value != null && value !== last) setLast(value);
  return value ?? last;
}
