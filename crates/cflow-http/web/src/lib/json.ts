export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const asRecord = (value: unknown) => (isRecord(value) ? value : {});
export const asString = (value: unknown) => (typeof value === "string" ? value : "");
export const pretty = (value: unknown) => JSON.stringify(value ?? null, null, 2);
export const asText = (value: unknown) => (typeof value === "string" ? value : pretty(value));

/** JSON with sorted keys, so that equal values give equal text. */
export function canonical(value: unknown): string {
  const sortKeys = (_key: string, inner: unknown) =>
    isRecord(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner;
  return JSON.stringify(value, sortKeys, 2);
}
