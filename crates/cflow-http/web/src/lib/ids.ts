/** An id that no other draft has. `crypto.randomUUID` is absent when `HOST` is not loopback. */
export function uniqueId(prefix: string): string {
  const bytes = crypto.getRandomValues(new Uint8Array(5));
  return `${prefix}-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/** The first of `prefix-1`, `prefix-2` and so on that is not taken. */
export function freeId(prefix: string, taken: readonly string[]): string {
  const used = new Set(taken);
  let count = 1;
  while (used.has(`${prefix}-${count}`)) count += 1;
  return `${prefix}-${count}`;
}

/** `name`, or if that is taken the first of `name 2`, `name 3` and so on that is not. */
export function freeName(name: string, taken: readonly string[]): string {
  let free = name;
  for (let count = 2; taken.includes(free); count += 1) free = `${name} ${count}`;
  return free;
}
