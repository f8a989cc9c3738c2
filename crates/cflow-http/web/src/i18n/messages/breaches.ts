/** Why a value breaks its contract, field by field. */

import { keysOf } from "@/lib/json";
import { dictionary } from "../locale";

const t = dictionary({
  required: ["Fill this in.", "请填写此项。"],
  minimum: ["It must be at least {limit}.", "不能小于 {limit}。"],
  maximum: ["It must be at most {limit}.", "不能大于 {limit}。"],
  above: ["It must be more than {limit}.", "必须大于 {limit}。"],
  below: ["It must be less than {limit}.", "必须小于 {limit}。"],
  short: ["It needs at least {limit} characters.", "至少需要 {limit} 个字符。"],
  long: ["It may have at most {limit} characters.", "最多 {limit} 个字符。"],
  few: ["It needs at least {limit} items.", "至少需要 {limit} 项。"],
  many: ["It may have at most {limit} items.", "最多 {limit} 项。"],
  pattern: ["It must match {limit}.", "必须匹配 {limit}。"],
  type: ["It must be of the type {limit}.", "类型必须为 {limit}。"],
  unfit: ["It does not fit: {limit}", "不符合要求：{limit}"],
});

/** How the server's validator ends each kind of complaint. */
const COMPLAINTS = [
  ["minimum", / is less than the minimum of (\S+)$/],
  ["maximum", / is greater than the maximum of (\S+)$/],
  ["above", / is less than or equal to the minimum of (\S+)$/],
  ["below", / is greater than or equal to the maximum of (\S+)$/],
  ["short", / is shorter than (\d+) characters?$/],
  ["long", / is longer than (\d+) characters?$/],
  ["few", / has less than (\d+) items?$/],
  ["many", / has more than (\d+) items?$/],
  ["pattern", / does not match "(.*)"$/],
  ["type", / is not of type "(\w+)"$/],
] as const;

function inWords(complaint: string): string {
  for (const [kind, pattern] of COMPLAINTS) {
    const limit = pattern.exec(complaint)?.[1];
    if (limit !== undefined) return t[kind]({ limit });
  }
  return t.unfit({ limit: complaint });
}

/** The complaints in a `BAD_FLOW_INPUT` message, by the top-level field that each is about. */
export function breachesOf(message: string): Map<string, string> {
  const breaches = new Map<string, string>();
  const list = message.slice(message.indexOf(": ") + 2).replace(/\.$/, "");
  for (const breach of list.split(/; (?=at `|"[^"]*" is a required property)/)) {
    const missing = /^"([^"]*)" is a required property/.exec(breach)?.[1];
    const [, pointer = "", complaint = ""] = /^at `([^`]*)`, (.*)$/s.exec(breach) ?? [];
    const [name, ...inner] = keysOf(pointer);
    if (missing !== undefined) breaches.set(missing, t.required);
    else if (name !== undefined) breaches.set(name, [...inner, inWords(complaint)].join(": "));
  }
  return breaches;
}
