import { afterEach, expect, test } from "vitest";
import { formFieldsOf } from "@/flow/schema";
import { CHINESE } from "@/i18n/codes";
import { locale } from "@/i18n/locale";
import { wordingOf } from "@/i18n/messages";
import { advice, headlines } from "@/i18n/messages/advice";
import { breachesOf } from "@/i18n/messages/breaches";

afterEach(() => locale.set("en"));

const NAMES = new Map([["step-3", "Deploy"]]);

test("advice is only for codes that there are, and names no command or flag", () => {
  expect(Object.keys({ ...advice, ...headlines }).filter((code) => !(code in CHINESE))).toEqual([]);
  expect(Object.values(advice).filter((text) => /cflow-cli|--|flow_/.test(text))).toEqual([]);
  const held = { code: "REFACTOR", message: "", next: "Run `cflow-cli approve`.", approval: "a" };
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
  ["TEST_FAILED", "It fails: AssertionError: 190 != 180", "AssertionError: 190 != 180"],
  ["UNKNOWN_KEY", "There is no key `a: b`.", "`a: b`"],
  ["NON_TERMINATING_PATH", "There is a cycle through `step-3`, `x`.", "“Deploy” `x`"],
  [
    "COMMAND_FAILED",
    "The command ended with status 2.\nboom",
    "The command ended with status 2.\nboom",
  ],
  ["APPROVAL_REJECTED", "A person said no. Too soon", "Too soon"],
  ["FLOW_EMPTY", "The flow has no steps.", ""],
])("in Chinese, %s keeps its facts", (code, message, facts) => {
  locale.set("zh-CN");
  expect(wordingOf({ code, message, next: "" }, NAMES)).toMatchObject({
    message: CHINESE[code]?.[0],
    facts,
  });
});

test("a refused input is told field by field", () => {
  const message =
    'The input breaks the flow\'s contract: at `/qty`, 0 is less than the minimum of 1; "to" is a required property; at `/a~1b/0`, "x; y" is odd.';
  expect(Object.fromEntries(breachesOf(message))).toEqual({
    qty: "It must be at least 1.",
    to: "Fill this in.",
    "a/b": '0: It does not fit: "x; y" is odd',
  });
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
