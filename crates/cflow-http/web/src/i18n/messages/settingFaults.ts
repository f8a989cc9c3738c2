/** The server points at a built-in step's settings as a whole, and names the faulty one in words. */

import { dictionary } from "../locale";
import { fieldLabels } from "./fieldLabels";

const t = dictionary({
  blank: ["“{field}” is blank.", "“{field}”未填写。"],
  outOfRange: ["“{field}” is out of range.", "“{field}”超出了允许的范围。"],
  notAName: ["“{field}” takes a name, not a comparison.", "“{field}”应填写字段名，而非比较式。"],
});

const FAULTS = [
  ["the command is blank.", "command", "blank"],
  ["the question is blank.", "question", "blank"],
  ["it names no flow.", "flow", "blank"],
  ["no file is listed.", "paths", "blank"],
  ["missing field `max`", "maxRounds", "blank"],
  ["`max` must be from", "maxRounds", "outOfRange"],
  ["`until` names a field", "until", "notAName"],
] as const;

/** What `message` says of a setting, with the label that its field has in the form. */
export function settingFaultIn(message: string): string | undefined {
  const found = FAULTS.find(([words]) => message.includes(words));
  if (!found) return undefined;
  const [, key, fault] = found;
  return t[fault]({ field: fieldLabels[key] });
}
