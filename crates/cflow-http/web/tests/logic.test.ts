import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventParser } from "@/api/eventParser";
import type { CfDraft, FlowSource } from "@/api/types";
import { historyOf, record, redo, undo } from "@/features/editor/history";
import { difference } from "@/flow/difference";
import { addStep, move, patchCapability, remove, setCases } from "@/flow/edits";
import { copyOf, numbered } from "@/flow/revisions";
import { defaultsOf, fieldsOf, withFields } from "@/flow/schema";
import { refTo } from "@/flow/stepTypes";
import { CHINESE } from "@/i18n/codes";
import { REPOSITORY } from "./support/project";

const task: CfDraft = { cfId: "task", revision: 1, name: "Write", does: "Write it.", effects: [] };
const flow: FlowSource = {
  flowDraft: {
    flowId: "flow",
    revision: 1,
    name: "Flow",
    objective: "",
    limits: { maxNodeDispatches: 2 },
    nodes: [
      { id: "write", kind: "cf-call", cfRef: refTo(task) },
      { id: "output", kind: "output" },
    ],
    edges: [
      { id: "a", from: "$entry", to: "write" },
      { id: "b", from: "write", to: "output" },
    ],
  },
  cfDrafts: [task],
};
const branch = { id: "choose", kind: "branch" as const, cases: ["yes", "no"] };
const routes = ({ flowDraft }: FlowSource) =>
  flowDraft.edges.map(({ from, to, when }) => [from, when?.caseId, to].filter(Boolean).join(" "));

test("every diagnostic code has its Chinese, and no other has", () => {
  const registry = readFileSync(join(REPOSITORY, "crates/cflow-core/src/code.rs"), "utf8");
  const codes = [...registry.matchAll(/ = "([A-Z_]+)":/g)].map(([, code]) => code);
  expect(Object.keys(CHINESE).sort()).toEqual(codes.sort());
});

test("a new step is wired in and counted, and removing it closes the gap", () => {
  const added = addStep(branch, undefined, null)(flow);
  expect(routes(added)).toEqual([
    "$entry write",
    "write choose",
    "choose yes output",
    "choose no output",
  ]);
  expect(added.flowDraft.limits.maxNodeDispatches).toBe(3);
  expect(routes(remove({ kind: "node", id: "choose" })(added))).toEqual(routes(flow));
  expect(remove({ kind: "node", id: "write" })(flow).cfDrafts).toEqual([]);
});

test("edges follow a renamed case and go with a removed one", () => {
  const changed = setCases(branch, [{ id: "sure", was: "yes", condition: "" }])(
    addStep(branch, undefined, null)(flow),
  );
  expect(routes(changed).slice(2)).toEqual(["choose sure output"]);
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
