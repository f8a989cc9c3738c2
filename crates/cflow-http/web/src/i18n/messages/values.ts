/** A finding's fields as they stand in a sentence. */

import { asRecord, asText, isNumber } from "@/lib/json";
import { formatCount, formatDuration } from "../format";
import { dictionary, phraseFor, phraseWith } from "../locale";
import { CHOICES } from "./choices";

/** What the screen calls the steps, agents and profiles, by their ids. */
export type Names = ReadonlyMap<string, string>;

const t = dictionary({
  comma: [", ", "、"],
  andMore: ["{first} and {more} more", "{first}，以及另外 {more} 项"],
  none: ["none", "无"],
});

/** What stands for a field that is null. When it is not, such a field is shown as code. */
const whenNull = dictionary({
  definition: ["The code", "这段代码"],
  now: ["the default", "默认命令"],
  was: ["the default", "默认命令"],
  worker: ["The step's worker", "此步骤的工作机"],
});

/** The fields that are labels, exit codes and ids, whose digits are not grouped. */
const UNGROUPED = ["item", "line", "status", "undo"];

/** The fields that are values of the setting that a finding points at, and so share its unit. */
const AMOUNTS = ["max", "min", "number"];

export const nameOf = (id: string, names: Names) =>
  names.has(id) ? `“${names.get(id)}”` : `\`${id}\``;

/** A list is an array, or its `first` few items and how many `more` there are. */
export function itemsOf(value: unknown): unknown[] | undefined {
  const items = Array.isArray(value) ? value : asRecord(value).first;
  return Array.isArray(items) ? items : undefined;
}

function listed(items: unknown[], more: number, names: Names): string {
  const first = items.map((item) => nameOf(asText(item), names)).join(t.comma);
  return more > 0 ? t.andMore({ first, more: formatCount(more) }) : first || t.none;
}

function inWords(name: string, value: unknown, names: Names): string {
  const items = itemsOf(value);
  if (items)
    return listed(items, Number(asRecord(value).more), name === "steps" ? names : new Map());
  if (typeof value === "number" && !UNGROUPED.includes(name))
    return name === "duration" ? formatDuration(value) : formatCount(value);
  const text = asText(value);
  const absent = phraseWith(whenNull, name, {});
  if (absent) return value === null ? absent : `\`${text}\``;
  const choices = CHOICES.get(name);
  if (choices) return phraseFor(choices, text);
  return name === "step" ? nameOf(text, names) : text;
}

/** `scale` is that of the setting that the finding points at, if the editor has another unit. */
export function valuesOf(fields: Record<string, unknown>, names: Names, scale?: number) {
  const values: Record<string, string> = {};
  for (const [name, value] of Object.entries(fields)) {
    const isScaled = scale && AMOUNTS.includes(name) && isNumber(value);
    values[name] = inWords(name, isScaled ? Number(asText(value)) / scale : value, names);
  }
  return values;
}
