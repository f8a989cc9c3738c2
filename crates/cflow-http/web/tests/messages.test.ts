import { afterEach, expect, test } from "vitest";
import { formFieldsOf } from "@/flow/schema";
import { CHINESE } from "@/i18n/codes";
import { locale } from "@/i18n/locale";
import { inOneLine, wordingOf } from "@/i18n/messages";
import { advice } from "@/i18n/messages/advice";
import { breachesByField, breachLines } from "@/i18n/messages/breaches";
import { gateAdvice } from "@/i18n/messages/gateAdvice";
import { reports } from "@/i18n/messages/reports";
import { NEVER_QUOTED, QUOTED_WHOLE } from "@/i18n/messages/unworded";

afterEach(() => locale.set("en"));

const NAMES = new Map([["step-3", "Deploy"]]);

test("advice is only for codes that there are, and names no command or flag", () => {
  const codes = Object.keys({ ...advice, ...gateAdvice, ...reports });
  const all = [...codes, ...QUOTED_WHOLE, ...NEVER_QUOTED];
  expect(all.filter((code) => !(code in CHINESE))).toEqual([]);
  expect(
    Object.values({ ...advice, ...gateAdvice }).filter((text) => /cflow-cli|--|flow_/.test(text)),
  ).toEqual([]);
  const held = { code: "NEWER", message: "", next: "Run `cflow-cli approve`.", approval: "a" };
  expect(wordingOf(held).next).toBe("Read the change, and approve it if it is right.");
});

test("a finding names the step and the field as the screen does, and leaves output alone", () => {
  const finding = {
    code: "TOOL_INPUT_INVALID",
    nodeId: "step-3",
    pointer: "/flowDraft/nodes/2/toolInput/command",
    message: "`step-3` has no `command`.\nIt printed `step-3`.",
    next: "",
  };
  expect(wordingOf(finding, NAMES)).toMatchObject({
    place: "Deploy · Shell command",
    message: "“Deploy” has no `command`.\nIt printed `step-3`.",
  });
});

test("a finding about the reviewer or the start uses the screen's words for them", () => {
  const pointer = "/flowDraft/nodes/2/gate/review/agent";
  const review = { code: "AGENT_NOT_READY", nodeId: "step-3", pointer, message: "", next: "" };
  expect(wordingOf(review, NAMES).place).toBe("Deploy · Reviewer");
  const entry = { code: "FLOW_NO_ENTRY", message: "", next: "Add an edge from `$entry`." };
  expect(wordingOf(entry).next).toBe("Connect Start to the first step.");
});

test.each([
  ["TEST_FAILED", "It fails: AssertionError: 190 != 180", [], "AssertionError: 190 != 180"],
  ["BASE_MOVED", "A pull has changed 3 paths since the dispatch.", [], ""],
  ["EXIT_CODE_ONLY", "Only its exit code is known. It shows no tests.", [], ""],
  ["APPROVED", "A person released REFACTOR: It is a refactor.", [], ""],
  ["UNKNOWN_KEY", "There is no key `a: b`.", ["`a: b`"], ""],
  ["NON_TERMINATING_PATH", "There is a cycle through `step-3`, `x`.", ["“Deploy” `x`"], ""],
  ["ROUNDS_EXHAUSTED", "Round 3 was the last.", [], "Round 3 was the last."],
  ["FLOW_EMPTY", "The flow has no steps.", [], ""],
])("in Chinese, %s without fields keeps its facts", (code, message, details, quote) => {
  locale.set("zh-CN");
  expect(wordingOf({ code, message, next: "" }, NAMES)).toMatchObject({
    message: CHINESE[code]?.[0],
    details,
    quote,
  });
});

test("a refusal that failed a step is about its own subject", () => {
  locale.set("zh-CN");
  const message = "a.py: It has changed in the work tree too.";
  const error = { code: "MERGE_CONFLICT", message, next: "", fields: { subject: "a.py" } };
  expect(wordingOf(error)).toMatchObject({ subject: "a.py", quote: "" });
  expect(inOneLine(error)).toBe(`\`a.py\` ${CHINESE.MERGE_CONFLICT?.[0]}`);
});

test("a refused input is told field by field", () => {
  const breaches = [
    { at: "/qty", keyword: "minimum", limit: 1 },
    { at: "", keyword: "required", limit: "to" },
    { at: "/a~1b/0", keyword: "enum", limit: null, said: '"x" is odd' },
  ];
  expect(Object.fromEntries(breachesByField(breaches))).toEqual({
    qty: "It must be at least 1.",
    to: "Fill this in.",
    "a/b": '0: It does not fit: "x" is odd',
  });
  expect(breachLines(breaches.slice(0, 2))).toEqual([
    "`qty` It must be at least 1.",
    "`to` It is missing.",
  ]);
});

test("a form finds a field's type through references and choices", () => {
  const properties = {
    count: { $ref: "#/$defs/count" },
    note: { anyOf: [{ type: "string" }, { type: "null" }] },
    size: { oneOf: [{ const: 1 }, { const: 2 }] },
    either: { anyOf: [{ type: "string" }, { type: "integer" }] },
    loop: { $ref: "#/$defs/loop" },
  };
  const $defs = { order: { properties }, count: { type: "integer" }, loop: properties.loop };
  expect(
    formFieldsOf({ $ref: "#/$defs/order", $defs }).map(({ schema }) => schema.enum ?? schema.type),
  ).toEqual(["integer", "string", [1, 2], ["string", "integer"], undefined]);
});
