/** The sentences that are made from a finding's fields. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { gistOf } from "@/features/runs/gist";
import { locale, phraseWith } from "@/i18n/locale";
import { inOneLine, wordingOf } from "@/i18n/messages";
import { SENTENCES } from "@/i18n/messages/variants";
import { remedies } from "@/i18n/messages/variants/remedies";
import { REPOSITORY } from "./support/project";

afterEach(() => locale.set("en"));

const NAMES = new Map([["step-3", "Deploy"]]);
const VARIANTS = SENTENCES.flatMap(Object.keys);

const finding = (code: string, fields: Record<string, unknown>) => ({
  code,
  message: "The server's English.",
  next: "The server's advice.",
  fields,
});

/** For each variant that the server sets, the fields that are set in the same source file. */
function serverVariants(): Map<string, string[]> {
  const variants = new Map<string, string[]>();
  for (const crate of ["cflow", "cflow-acp", "cflow-compiler", "cflow-engine"]) {
    const folder = join(REPOSITORY, "crates", crate, "src");
    for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
      if (!file.endsWith(".rs")) continue;
      const source = readFileSync(join(folder, file), "utf8");
      const all = (pattern: RegExp) => [...source.matchAll(pattern)].map(([, name = ""]) => name);
      const fields = all(/with_field\(\s*"(\w+)"/g);
      for (const variant of all(/with_variant\(\s*"([\w-]+)"/g))
        variants.set(variant, variants.get(variant)?.filter((it) => fields.includes(it)) ?? fields);
    }
  }
  return variants;
}

test("each of the server's variants has one sentence, and there is no other", () => {
  expect(VARIANTS.toSorted()).toEqual([...serverVariants().keys()].sort());
  expect(VARIANTS).toEqual(expect.arrayContaining(Object.keys(remedies)));
});

test.each(["en", "zh-CN"] as const)("in %s, a sentence needs only fields that are set", (lang) => {
  locale.set(lang);
  for (const [variant, fields] of serverVariants()) {
    const values = Object.fromEntries(fields.map((name) => [name, name]));
    const texts = [...SENTENCES, remedies].flatMap((it) => phraseWith(it, variant, values) ?? []);
    expect.soft(texts.join(" "), variant).not.toMatch(/undefined|[{}]/);
  }
});

test.each([
  [
    { variant: "rounds-unmet", round: 3, until: "done", found: "false", wanted: "true" },
    "Round 3 was the last, and `done` is `false`, not `true`.",
    "第 3 轮已是最后一轮，而 `done` 为 `false`，不是 `true`。",
  ],
  [
    { variant: "cycle", steps: ["step-3", "x"] },
    "These steps form a loop: “Deploy”, `x`.",
    "这些步骤形成了循环：“Deploy”、`x`。",
  ],
  [
    { variant: "setting-out-of-range", setting: "max", min: 1, max: 10000 },
    "“Most rounds” must be from 1 to 10,000.",
    "“最多轮数”应在 1 到 10,000 之间。",
  ],
  [
    { variant: "timed-out", duration: 1500 },
    "The step was stopped after its time limit of 1.5 sec.",
    "此步骤超出了 1.5秒的时限，已被停止。",
  ],
  [
    {
      variant: "item-failed",
      item: 1200,
      causes: [
        { code: "COMMAND_FAILED", fields: { variant: "command-ended", status: 2, said: "boom" } },
      ],
    },
    "Item 1200 failed. The command ended with status 2. boom",
    "条目 1200 失败。 命令以状态 2 结束。 boom",
  ],
])("%j is worded in both languages", (fields, english, chinese) => {
  expect(inOneLine(finding("STEP_FAILED", fields), NAMES)).toBe(english);
  locale.set("zh-CN");
  expect(inOneLine(finding("STEP_FAILED", fields), NAMES)).toBe(chinese);
});

test("a variant may have its own advice, and one that is unknown leaves the server's words", () => {
  const undone = finding("EDITS_SET_ASIDE", { variant: "edits-undone", undo: 1234 });
  expect(wordingOf(undone).next).toContain("`cflow-cli undo --revert --id 1234`");
  expect(wordingOf(finding("COMMAND_FAILED", { variant: "newer" }))).toMatchObject({
    message: "The server's English.",
    next: "The server's advice.",
  });
});

test("the timeline words an event's error, notice or wait as a finding", () => {
  locale.set("zh-CN");
  const spent = finding("BUDGET_EXCEEDED", { variant: "time-spent" });
  for (const data of [spent, { error: spent }, { findings: [spent] }])
    expect(gistOf({ seq: 1, type: "notice", at: 0, data })).toBe("此运行已用完时间预算。");
});
