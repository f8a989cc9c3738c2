import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventParser } from "@/api/eventParser";
import { historyOf, record, redo, undo } from "@/features/editor/history";
import { gistOf } from "@/features/gate/AuditRecord";
import { recordNames } from "@/features/gate/recordNames";
import { difference } from "@/flow/difference";
import { move, patchCapability, patchFlow, patchNode } from "@/flow/edits";
import { copyOf, numbered } from "@/flow/revisions";
import { defaultsOf, fieldsOf, withFields } from "@/flow/schema";
import { CHINESE } from "@/i18n/codes";
import { parseJson, printJson } from "@/lib/json";
import { flow, flowOf, plain, task } from "./support/flows";
import { REPOSITORY } from "./support/project";

test("every diagnostic code has its Chinese, and no other has", () => {
  const registry = readFileSync(join(REPOSITORY, "crates/cflow-core/src/code.rs"), "utf8");
  const codes = [...registry.matchAll(/ = "([A-Z_]+)":/g)].map(([, code]) => code);
  expect(Object.keys(CHINESE).sort()).toEqual(codes.sort());
});

test("every kind of audit record has a name", () => {
  const read = (file: string) => readFileSync(join(REPOSITORY, "crates", file), "utf8");
  const all = (text: string, pattern: RegExp) =>
    [...text.matchAll(pattern)].map(([, name = ""]) => name);
  const records = ["records.rs", "turns/records.rs", "turns/leftovers.rs"].flatMap((file) =>
    all(read(`cflow/src/gate/${file}`), /const KIND: &str = "(\w+)"/g),
  );
  const [events = ""] = all(
    read("cflow-gate/src/session/event.rs"),
    /pub enum Event \{(.*?)\n\}/gs,
  );
  const inSnakeCase = (name: string) => name.replace(/\B[A-Z]/g, "_$&").toLowerCase();
  const kinds = [...records, ...all(events, /^ {4}([A-Z]\w+)/gm).map(inSnakeCase)];
  expect(kinds).toEqual(expect.arrayContaining(["evidence", "gave_up"]));
  expect(kinds.filter((kind) => !(kind in recordNames))).toEqual([]);
});

test("an audit record is summed up in words, and not by the server's names", () => {
  expect(gistOf({ verdict: "PASS" })).toBe("Passes");
  expect(gistOf({ verdict: "LOCAL" })).toBe("One defect remains");
  expect(gistOf({ runs: [{ stage: "undone" }] })).toBe("With one edit undone");
  expect(gistOf({ closing: "step-failed" })).toBe("Its step failed.");
  const step = { flow: "shop", id: "fix", part: "merge", does: "" };
  expect(gistOf({ card: { goal: "English", env: { step } } })).toBe(
    "The merge of step fix of the flow shop.",
  );
});

test("a save renumbers only the capabilities that changed, with the steps that call them", () => {
  const saved = new Map([["task", { ...task, revision: 4 }]]);
  expect(numbered(flow, 5, saved).flowDraft.nodes[0]?.cfRef?.version).toBe("4.0.0");
  const edited = numbered(patchCapability("task", { does: "Other." })(flow), 5, saved);
  expect(edited).toMatchObject({
    flowDraft: { revision: 5, nodes: [{ cfRef: { version: "5.0.0" } }, {}] },
    cfDrafts: [{ revision: 5 }],
  });
});

test("a difference shows content, and ignores ids and positions", () => {
  expect(difference(flow, move({ write: [9, 9] })(copyOf(flow, "copy", "Flow")))).toEqual([]);
  expect(difference(flow, patchCapability("task", { does: "Other." })(flow))).toMatchObject([
    { kind: "changed", title: "Write", patch: "- Task: Write it.\n+ Task: Other." },
  ]);
});

test("a difference misses no change of a value, however slight", () => {
  const values = [
    undefined,
    null,
    [],
    {},
    "",
    " ",
    1,
    "1",
    "a",
    "a ",
    "null",
    { "a.b": 1 },
    { a: { b: 1 } },
  ];
  const flows = values.map((value) => patchNode("write", { toolInput: { value } })(flow));
  for (const before of flows)
    expect(flows.filter((after) => difference(before, after).length === 0)).toEqual([before]);
  expect(difference(flow, patchNode("write", { effects: [] })(flow))).toMatchObject([
    { patch: "+ May: Nothing" },
  ]);
});

test("a difference goes field by field, in words, and names the field of a changed line", () => {
  const edited = (does: string, limits: object) =>
    patchFlow({ limits })(patchCapability("task", { does })(flow));
  const before = edited("One.\nTwo.\nThree.", { maxNodeDispatches: 32 });
  const after = patchCapability("task", {
    effects: [{ type: "file-write", scope: "workspace", description: "Notes" }],
  })(edited("One.\nTwo.\nFour.", { maxConcurrency: 3, maxNodeDispatches: 40 }));
  expect(difference(before, after).map(({ patch }) => patch.split("\n"))).toEqual([
    ["- Steps and items in all: 32", "+ Steps and items in all: 40", "+ Steps at the same time: 3"],
    ["  Task: One.", "- Three.", "+ Four.", "- May: Nothing", "+ May: Change files (Notes)"],
  ]);
});

test("a difference has the steps before the routes", () => {
  const [before, after] = [flowOf([], "$entry output"), flowOf([plain("a")], "$entry a")];
  expect(difference(before, after).map(({ title }) => title)).toEqual([
    "a",
    "Start → Result",
    "Start → a",
  ]);
});

test("integers of any size are read and written unchanged", () => {
  const text = String.raw`{"id":9007199254740993,"text":"\"9007199254740993\\","list":[-123456789012345678901234567890,0.12345678901234568,7]}`;
  expect(printJson(parseJson(text))).toBe(text);
  const fromServer = '[{"$integer":"18446744073709551616"},{"$integer":"7"}]';
  expect(printJson(parseJson(fromServer))).toBe('[18446744073709551616,{"$integer":"7"}]');
  expect(() => parseJson("{9007199254740993: 1}")).toThrow();
});

test("typing undoes as one edit, and a new edit ends redo", () => {
  const typed = record(record(historyOf(""), "a", "name"), "ab", "name");
  expect(undo(typed).present).toBe("");
  expect(redo(undo(typed)).present).toBe("ab");
  expect(record(undo(typed), "c").future).toEqual([]);
});

test("a schema survives being edited as fields, and gives a form its defaults", () => {
  const schema = {
    type: "object",
    additionalProperties: false,
    properties: { count: { default: 0 }, loud: { type: "boolean" } },
    required: ["loud"],
  };
  expect(withFields(schema, fieldsOf(schema))).toEqual(schema);
  expect(defaultsOf(schema)).toEqual({ count: 0, loud: false });
});

test("server-sent events are read across any split", () => {
  const parse = eventParser();
  expect([...':\n\nid: 1\ndata: {"a":1}\n\ndata: 2\n\n'].flatMap(parse)).toEqual([
    { id: "1", data: '{"a":1}' },
    { data: "2" },
  ]);
});
