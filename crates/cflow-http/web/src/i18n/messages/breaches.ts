/** Why a value breaks its contract, field by field. */

import { asList, asRecord, asString, asText, keysOf } from "@/lib/json";
import { dictionary, phraseWith } from "../locale";

/** By the keyword of JSON Schema that is broken. */
const demands = dictionary({
  required: ["Fill this in.", "请填写此项。"],
  minimum: ["It must be at least {limit}.", "不能小于 {limit}。"],
  maximum: ["It must be at most {limit}.", "不能大于 {limit}。"],
  exclusiveMinimum: ["It must be more than {limit}.", "必须大于 {limit}。"],
  exclusiveMaximum: ["It must be less than {limit}.", "必须小于 {limit}。"],
  minLength: ["It needs at least {limit} characters.", "至少需要 {limit} 个字符。"],
  maxLength: ["It may have at most {limit} characters.", "最多 {limit} 个字符。"],
  minItems: ["It needs at least {limit} items.", "至少需要 {limit} 项。"],
  maxItems: ["It may have at most {limit} items.", "最多 {limit} 项。"],
  pattern: ["It must match {limit}.", "必须匹配 {limit}。"],
  type: ["It must be of the type {limit}.", "类型必须为 {limit}。"],
});

const t = dictionary({
  missing: ["It is missing.", "缺少此项。"],
  unfit: ["It does not fit: {said}", "不符合要求：{said}"],
});

function read(breach: unknown) {
  const { at, keyword, limit, said } = asRecord(breach);
  const keys = keysOf(asString(at));
  const isMissing = keyword === "required";
  if (isMissing) keys.push(asString(limit));
  const demand = limit != null && phraseWith(demands, asString(keyword), { limit: asText(limit) });
  return { keys, isMissing, demand: demand || t.unfit({ said: asString(said) }) };
}

/** A line for each of a finding's `breaches`. */
export function breachLines(breaches: unknown): string[] {
  return asList(breaches).map((breach) => {
    const { keys, isMissing, demand } = read(breach);
    const place = keys.length > 0 ? `\`${keys.join(".")}\` ` : "";
    return place + (isMissing ? t.missing : demand);
  });
}

/** A finding's `breaches`, by the top-level field of a form that each is about. */
export function breachesByField(breaches: unknown): Map<string, string> {
  const byField = new Map<string, string>();
  for (const { keys, demand } of asList(breaches).map(read)) {
    const [name, ...inner] = keys;
    if (name !== undefined) byField.set(name, [...inner, demand].join(": "));
  }
  return byField;
}
