/** A finding's fields as they stand in a sentence. */

import { asText } from "@/lib/json";
import { formatCount, formatDuration } from "../format";
import { dictionary, phraseFor } from "../locale";
import { fieldLabels } from "./fieldLabels";

/** What the screen calls the steps, agents and profiles, by their ids. */
export type Names = ReadonlyMap<string, string>;

const t = dictionary({ comma: [", ", "、"] });

/** The fields that are labels, exit codes and ids, whose digits are not grouped. */
const UNGROUPED = ["item", "status", "undo"];

export const nameOf = (id: string, names: Names) =>
  names.has(id) ? `“${names.get(id)}”` : `\`${id}\``;

function inWords(name: string, value: unknown, names: Names): string {
  if (Array.isArray(value)) {
    const named = name === "steps" ? names : new Map();
    return value.map((item) => nameOf(asText(item), named)).join(t.comma);
  }
  if (typeof value === "number" && !UNGROUPED.includes(name))
    return name === "duration" ? formatDuration(value) : formatCount(value);
  const text = asText(value);
  if (name === "setting") return phraseFor(fieldLabels, text);
  return name === "step" ? nameOf(text, names) : text;
}

export function valuesOf(fields: Record<string, unknown>, names: Names): Record<string, string> {
  const entries = Object.entries(fields);
  return Object.fromEntries(entries.map(([name, value]) => [name, inWords(name, value, names)]));
}
