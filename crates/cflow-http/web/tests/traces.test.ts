/** What cflow says in an agent's trace is worded here, and what the agent sent is not. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect } from "vitest";
import type { Trace } from "@/api/types";
import { denials, detailOf, titleOf, traceTitles } from "@/features/runs/traceWords";
import { locale } from "@/i18n/locale";
import { openTab, press, see, unfold } from "./support/actions";
import { test } from "./support/fixtures";
import { REPOSITORY } from "./support/project";

afterEach(() => locale.set("en"));

test("each title and denial that the server names is worded", () => {
  const source = ["trace.rs", "client/watch.rs", "client/permission.rs"]
    .map((file) => readFileSync(join(REPOSITORY, "crates/cflow-acp/src", file), "utf8"))
    .join("");
  const all = (pattern: RegExp) => [...source.matchAll(pattern)].map(([, name]) => name).sort();
  expect(Object.keys(traceTitles).sort()).toEqual(all(/\.variant\(\s*"([\w-]+)"/g));
  expect(Object.keys(denials).sort()).toEqual(all(/Objection::new\(\s*"([\w-]+)"/g));
});

test("a denial and a failure are worded, and the title of a tool or a step's own line is not", () => {
  locale.set("zh-CN");
  const words = (trace: Trace) => [titleOf(trace), detailOf(trace)];
  const denied: Trace = { kind: "tool", title: "Plan", variant: "no-path", detail: "English" };
  expect(words(denied)).toEqual(["Plan", "它没有指明路径。"]);
  expect(words({ kind: "notice", title: "Answer" })).toEqual(["Answer", ""]);
  const error: Trace["error"] = {
    code: "AGENT_CRASHED",
    message: "English",
    next: "",
    retryable: true,
    effectState: "none",
    fields: { variant: "session-not-opened" },
  };
  expect(words({ kind: "error", title: "English", error })).toEqual([
    expect.stringContaining("会话"),
    "",
  ]);
  expect(
    words({ kind: "stage", title: "English", variant: "repair", detail: "English", error }),
  ).toEqual(["要求修正答复", expect.stringContaining("会话")]);
});

test("a run's trace and its timeline are in Chinese", async ({ page, project }) => {
  const ask = { kind: "execute", title: "Run make", then: [], else: [] };
  project.scriptAgent([{ first: [{ ask }], say: {} }]);
  const steps = [{ id: "look", agent: "scripted", does: "Look.", effects: ["file-read"] }];
  const file = project.write("../flow.json", JSON.stringify({ name: "flow", steps }));
  const { runId } = project.cli("flow", "run", file, "--json");
  await page.goto(`${await project.serve()}#/runs/${runId}`);
  await press(page, "中文");
  await unfold(page, "look");
  for (const text of ["Run make", "已拒绝", "答复"]) await see(page.locator(".traces"), text);
  await openTab(page, "时间线");
  await see(page.locator(".event"), "答复");
});
