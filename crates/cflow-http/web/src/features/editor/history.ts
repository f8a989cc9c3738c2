const MAX_STEPS = 200;

export interface History<Value> {
  past: Value[];
  present: Value;
  future: Value[];
  /** What the last edit was to. Edits in a row to the same thing, such as typing, undo as one. */
  subject?: string;
}

export const historyOf = <Value>(present: Value): History<Value> => ({
  past: [],
  present,
  future: [],
});

export function record<Value>(
  history: History<Value>,
  present: Value,
  subject?: string,
): History<Value> {
  if (present === history.present) return history;
  const continues = subject !== undefined && subject === history.subject;
  const past = continues ? history.past : [...history.past, history.present].slice(-MAX_STEPS);
  return { past, present, future: [], subject };
}

export function undo<Value>(history: History<Value>): History<Value> {
  const { past, present, future } = history;
  const previous = past.at(-1);
  return previous === undefined
    ? history
    : { past: past.slice(0, -1), present: previous, future: [present, ...future] };
}

export function redo<Value>(history: History<Value>): History<Value> {
  const [next, ...future] = history.future;
  return next === undefined
    ? history
    : { past: [...history.past, history.present], present: next, future };
}
