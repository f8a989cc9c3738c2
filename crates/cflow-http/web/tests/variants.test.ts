/** The sentences that are made from a finding's fields. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { gistOf } from "@/features/runs/gist";
import { locale, phraseWith } from "@/i18n/locale";
import { inOneLine, wordingOf } from "@/i18n/messages";
import { notes, quoteLabels } from "@/i18n/messages/additions";
import { manifestRules } from "@/i18n/messages/manifestRules";
import { WITHOUT_SUBJECT } from "@/i18n/messages/subject";
import { REMEDIES, SENTENCES } from "@/i18n/messages/variants";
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

/** The Rust files of every crate, without their tests. */
const SOURCES = readdirSync(join(REPOSITORY, "crates")).flatMap((crate) => {
  const folder = join(REPOSITORY, "crates", crate, "src");
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".rs"))
    .map((file) => readFileSync(join(folder, file), "utf8").replace(/\nmod tests \{.*/s, ""));
});

const namesIn = (source: string, pattern: RegExp) =>
  [...source.matchAll(pattern)].map(([, name = ""]) => name);

/** For each variant that the server sets, the fields that are set in the same source file. */
function serverVariants(): Map<string, string[]> {
  const variants = new Map<string, string[]>();
  for (const source of SOURCES) {
    const fields = namesIn(source, /with_field\(\s*"(\w+)"/g);
    for (const variant of namesIn(source, /with_variant\(\s*"([\w-]+)"/g))
      variants.set(variant, variants.get(variant)?.filter((it) => fields.includes(it)) ?? fields);
  }
  return variants;
}

test("each of the server's variants has one sentence, and there is no other", () => {
  expect(VARIANTS.toSorted()).toEqual([...serverVariants().keys()].sort());
  const named = [...REMEDIES.flatMap(Object.keys), ...WITHOUT_SUBJECT];
  expect(named.filter((variant) => !VARIANTS.includes(variant))).toEqual([]);
});

test("each rule of a manifest has its words", () => {
  const source = readFileSync(join(REPOSITORY, "crates/cflow-acp/src/manifest.rs"), "utf8");
  const [rules = ""] = /let rules = \[.*?\n {8}\];/s.exec(source) ?? [];
  const keys = namesIn(rules, /^ {12}\(\s*"(\w+)"/gm);
  expect(Object.keys(manifestRules).sort()).toEqual(keys.sort());
});

test("each field that adds a line is one that the server sets", () => {
  const set = new Set(
    SOURCES.flatMap((source) => namesIn(source, /(?:with_field|insert)\(\s*"(\w+)"/g)),
  );
  expect([notes, quoteLabels].flatMap(Object.keys).filter((name) => !set.has(name))).toEqual([]);
});

test.each(["en", "zh-CN"] as const)("in %s, a sentence needs only fields that are set", (lang) => {
  locale.set(lang);
  for (const [variant, fields] of serverVariants()) {
    const values = Object.fromEntries(fields.map((name) => [name, name]));
    const texts = [...SENTENCES, ...REMEDIES].flatMap(
      (it) => phraseWith(it, variant, values) ?? [],
    );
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
    "此步骤超出了 1.5 秒的时限，已被停止。",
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
  [
    { variant: "tests-write", paths: { first: ["a", "b"], more: 1200 } },
    "The tests write these files, so they do not count as changes: `a`, `b` and 1,200 more.",
    "这些文件由测试写出，因此不算作改动：`a`、`b`，以及另外 1,200 项。",
  ],
  [
    { variant: "kind-is-another", declared: "docs", actual: "change" },
    "The kind of change is given as “Documents only”, but it is “Behaviour”.",
    "声明的改动类型是“仅文档”，实际却是“行为改动”。",
  ],
  [
    { variant: "command-differs", was: null, wasIn: ".", now: "make", nowIn: "app" },
    "The test command was the default in `.`, and is now `make` in `app`.",
    "测试命令原为默认命令（在 `.` 中运行），现为 `make`（在 `app` 中运行）。",
  ],
  [
    { variant: "survives-gutting", behaviour: { first: [], more: 0 } },
    expect.stringMatching(/prove the change\. No edit changes behaviour\.$/),
    expect.stringMatching(/此改动。 没有任何改动改变了行为。$/),
  ],
  [
    {
      variant: "policy-refused",
      line: 1200,
      givenValue: "soon",
      causes: [{ code: "BAD_POLICY", fields: { variant: "time-unreadable" } }],
    },
    "The policy cannot be used, because of line 1200. A time limit reads like `90s` or `20m`. The value there: `soon`",
    "策略的第 1200 行有误，因此无法使用。 时限应写成 `90s` 或 `20m` 的形式。 该处的值：`soon`",
  ],
])("%j is worded in both languages", (fields, english, chinese) => {
  expect(inOneLine(finding("STEP_FAILED", fields), NAMES)).toEqual(english);
  locale.set("zh-CN");
  expect(inOneLine(finding("STEP_FAILED", fields), NAMES)).toEqual(chinese);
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

test("a second quotation and further tests follow the first", () => {
  const sameFor = { first: ["b"], more: 0 };
  const fields = { variant: "failed-otherwise", said: "1 != 2", saidBefore: "0 != 2", sameFor };
  expect(wordingOf(finding("ALREADY_FAILING", fields))).toMatchObject({
    quote: "1 != 2",
    quotations: [{ label: "On the old code it said:", text: "0 != 2" }],
    notes: ["The same goes for `b`."],
  });
});

test("a subject is named once, with its line, and not if it is only a label", () => {
  const about = (subject: string, variant: string, more = {}) => ({
    ...finding("TEST_FAILED", { variant, ...more }),
    subject,
  });
  const causes = [about("a.py::t", "fails")];
  expect(wordingOf(about("a.py::t", "earlier-turn", { causes }))).toMatchObject({
    subject: "a.py::t",
    causes: [{ subject: "" }],
  });
  expect(wordingOf(about("a.py::t", "released", { causes }))).toMatchObject({
    subject: "",
    causes: [{ subject: "a.py::t" }],
  });
  expect(wordingOf(about("work tree", "nothing-changed")).subject).toBe("");
  const placed = (subject: string) =>
    wordingOf({ ...about(subject, "fails"), file: "a.py", line: 3 });
  expect([placed("lint").subject, placed("a.py:3").subject]).toEqual(["lint · a.py:3", "a.py:3"]);
});

test("a change that only git has is explained, and cured, by its gap", () => {
  const fields = { variant: "staged-untested", gap: "submodule-shallow" };
  const { message, next } = wordingOf(finding("UNTESTED_CHANGE", fields));
  expect(message).toContain("lacks its old commit");
  expect(next).toContain("git fetch --unshallow");
});
