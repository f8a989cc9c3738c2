import { uniqueId } from "./ids";

/** Stands before the digits of a large integer while JSON's own functions take it for a string. */
const MARK = uniqueId("integer");
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

/** An integer that a JavaScript number would round. Unlike a `bigint`, it can be stringified. */
export class LargeInteger {
  constructor(readonly digits: string) {}

  toJSON() {
    return MARK + this.digits;
  }
}

/** `JSON.parse`, except that no integer is rounded. */
export function parseJson<Value = unknown>(text: string): Value {
  const rounded = JSON.parse(text) as Value;
  if (!/\d{16}/.test(text)) return rounded;
  let isInString = false;
  const marked = text.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') isInString = !isInString;
    const isLarge = !isInString && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
    return isLarge ? `"${MARK}${token}"` : token;
  });
  return JSON.parse(marked, (_key, value: unknown) => {
    if (typeof value === "string" && value.startsWith(MARK))
      return new LargeInteger(value.slice(MARK.length));
    const digits = digitsFromServer(value);
    return digits ? new LargeInteger(digits) : value;
  }) as Value;
}

/** The server gives an integer beyond 64 bits as `{"$integer": "DIGITS"}`. */
function digitsFromServer(value: unknown): string | undefined {
  if (!isRecord(value) || Object.keys(value).length !== 1) return undefined;
  const digits = value["$integer"];
  if (typeof digits !== "string" || !/^-?[1-9]\d*$/.test(digits)) return undefined;
  return BigInt(digits) >= 2n ** 64n || BigInt(digits) < -(2n ** 63n) ? digits : undefined;
}

/** `JSON.stringify` for what `parseJson` gives. */
export function printJson(value: unknown, indent?: number): string {
  return JSON.stringify(value ?? null, null, indent).replace(MARKED, "$1");
}

export const isNumber = (value: unknown) =>
  typeof value === "number" || value instanceof LargeInteger;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);
}

export const asRecord = (value: unknown) => (isRecord(value) ? value : {});
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asString = (value: unknown) => (typeof value === "string" ? value : "");
export const pretty = (value: unknown) => printJson(value, 2);
export const asText = (value: unknown) => (typeof value === "string" ? value : pretty(value));

/** JSON with sorted keys, so that equal values give equal text. */
export function canonical(value: unknown): string {
  const sortKeys = (_key: string, inner: unknown) =>
    isRecord(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner;
  return JSON.stringify(value ?? null, sortKeys).replace(MARKED, "$1");
}

/** The keys that a JSON Pointer goes through. */
export function keysOf(pointer: string): string[] {
  const keys = pointer.split("/").slice(1);
  return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** What a JSON Pointer points at. */
export function valueAt(root: unknown, pointer: string): unknown {
  let value = root;
  for (const key of keysOf(pointer))
    value = Array.isArray(value) ? value[Number(key)] : asRecord(value)[key];
  return value;
}
