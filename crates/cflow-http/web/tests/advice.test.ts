/** What a finding or a trace tells a person who has only the screen. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import type { PlanNode } from "@/api/types";
import { turnsIn } from "@/features/runs/turns";
import { runs } from "@/i18n/codes/runs";
import { formatDuration } from "@/i18n/format";
import { locale } from "@/i18n/locale";
import { wordingOf } from "@/i18n/messages";
import { REPOSITORY } from "./support/project";

afterEach(() => locale.set("en"));

const worded = (code: string, fields = {}, more = {}) =>
  wordingOf({ code, message: "English.", next: "Run `cflow-cli`.", fields, ...more });

/** The lines around each place where the server names its command line. */
function passagesWithCommands(): string[] {
  return ["cflow/src/flows", "cflow-engine/src", "cflow-acp/src"].flatMap((name) => {
    const folder = join(REPOSITORY, "crates", name);
    const lines = readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".rs"))
      .flatMap((file) => readFileSync(join(folder, file), "utf8").split("\n"));
    return lines.flatMap((line, at) =>
      /^[^/]*`cflow-cli /.test(line) ? [lines.slice(Math.max(0, at - 4), at + 5).join("\n")] : [],
    );
  });
}

test("no code of a run passes on the server's advice to use a terminal", () => {
  const met = new Set<string>();
  for (const passage of passagesWithCommands()) {
    const variant = /with_variant\("([\w-]+)"/.exec(passage)?.[1];
    for (const [, name = ""] of passage.matchAll(/Code::(\w+)/g)) {
      const code = name.replace(/\B(?=[A-Z])/g, "_").toUpperCase();
      if (!(code in runs)) continue;
      met.add(code);
      expect.soft(worded(code, { variant }).next, passage).not.toBe("Run `cflow-cli`.");
    }
  }
  expect(met).toContain("GATE_REFUSED");
});

test.each([
  ["gate/attempts", "Tries"],
  ["onError/maxAttempts", "Tries"],
  ["onError/backoffMs", "Seconds before the second try"],
  ["timeoutMs", "Seconds for one try"],
])("a number out of range at %s names its field", (key, label) => {
  expect(worded("BAD_VALUE", {}, { pointer: `/flowDraft/nodes/0/${key}` }).place).toBe(label);
});

test.each([
  ["timeoutMs", [0, 1, 2_592_000_000], "0 is out of range. It must be from 0.001 to 2,592,000."],
  ["onError/backoffMs", [9500, 0, 9000], "9.5 is out of range. It must be from 0 to 9."],
  ["gate/attempts", [50, 1, 10], "50 is out of range. It must be from 1 to 10."],
])("a number out of range at %s is in the unit of its label", (key, [number, min, max], text) => {
  const fields = { variant: "number-out-of-range", number, min, max };
  expect(worded("BAD_VALUE", fields, { pointer: `/flowDraft/nodes/0/${key}` }).message).toBe(text);
});

test("advice calls a profile by its name", () => {
  const next = "Correct the resource profile `profile-9a`.";
  const names = new Map([["profile-9a", "Staging"]]);
  expect(wordingOf({ code: "RESOURCE_TYPE_MISMATCH", message: "", next }, names).next).toBe(
    "Correct the resource profile “Staging”.",
  );
});

test.each([
  ["TEST_FAILED", "does-not-load"],
  ["TEST_FAILED", "fails-with-change"],
  ["VERIFY_FAILED", "fails-with-change"],
])("%s, as %s, may come of the code or of a missing package", (code, variant) => {
  expect(worded(code, { variant }).next).toMatch(/code fixed, or install/);
});

test("a clash of wrap and sandbox, or an unusable answer, speaks of no step", () => {
  expect(worded("BAD_POLICY", { variant: "wrap-and-sandbox" }).message).not.toContain("step");
  locale.set("zh-CN");
  expect(worded("RUNTIME_PROPOSAL_INVALID").message).not.toContain("步骤");
});

test("Chinese sets code and numbers apart, and not its own words", () => {
  locale.set("zh-CN");
  const stopped = (worker: string | null) =>
    worded("WORKER_LOST", { variant: "worker-lost", worker }).message;
  expect(stopped("w1")).toContain("`w1` 不再");
  expect(stopped(null)).toContain("工作机不再");
  expect(formatDuration(1000)).toBe("1 秒");
});

test("the tester's tests are quoted", () => {
  const fields = { variant: "testers-test-fails", testSource: "assert 1" };
  expect(worded("TESTER_DISAGREES", fields).quotations).toEqual([
    { label: "The tester's tests:", text: "assert 1" },
  ]);
});

test.each([
  ["a", "b", "c"],
  ["b", "b", "b"],
])("a trace is told apart by role, with the agents %s, %s and %s", (tester, author, reviewer) => {
  const node = { gate: { tester: { agent: tester } }, executorProfile: { id: author } };
  const turn = (agent: string, ending: string) =>
    ["agent.invocation", "step.trace", ending].map((type) => ({ type, data: { agent } }));
  const events = [
    ...turn(tester, "gate.tester"),
    ...turn(author, "gate.run"),
    ...turn(reviewer, "gate.reviewed"),
  ].map((event, seq) => ({ ...event, seq, at: 0 }));
  expect(turnsIn(node as PlanNode, events)).toMatchObject([
    { agent: tester, role: "tester" },
    { agent: author, role: "author" },
    { agent: reviewer, role: "reviewer" },
  ]);
});
