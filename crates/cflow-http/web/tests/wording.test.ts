/** What the server really sends for a failed run or a refusal is enough to word it in Chinese. */

import type { Page } from "playwright-core";
import { expect } from "vitest";
import { follow, press, see } from "./support/actions";
import { test } from "./support/fixtures";
import type { Project } from "./support/project";

async function openInChinese(page: Page, project: Project, steps: object[]) {
  const file = project.write("../flow.json", JSON.stringify({ name: "flow", steps }));
  const { runId } = project.cli("flow", "run", file, "--json");
  await page.goto(`${await project.serve()}#/runs/${runId}`);
  await press(page, "中文");
}

const quotes = (page: Page) => page.locator(".finding blockquote").allInnerTexts();

test("a failure is worded at each depth, and only the command is quoted", async ({
  page,
  project,
}) => {
  const steps = [{ id: "send", run: "echo No such host; exit 3" }];
  project.write("../leaf.json", JSON.stringify({ name: "leaf", steps }));
  await openInChinese(page, project, [
    { id: "names", value: ["Ada"] },
    { id: "items", flow: "./leaf.json", each: "names" },
  ]);
  for (const text of ["条目 0 失败。", "其子流程在 send 处失败。", "命令以状态 3 结束。"])
    await see(page, text);
  expect(new Set(await quotes(page))).toEqual(new Set(["No such host"]));
});

test("the last round says what it found", async ({ page, project }) => {
  const steps = [{ id: "try", value: { done: false } }];
  project.write("../leaf.json", JSON.stringify({ name: "leaf", steps }));
  await openInChinese(page, project, [
    { id: "loop", flow: "./leaf.json", repeat: { until: "done", max: 3 } },
  ]);
  await see(page, "第 3 轮已是最后一轮，而 done 为 false，不是 true。");
  expect(await quotes(page)).toEqual([]);
});

test("a refusal gives the gate's findings, and where the edits are", async ({ page, project }) => {
  const gate = { scope: ["notes.md"], kind: "docs", verify: "true" };
  await openInChinese(page, project, [{ id: "note", run: "echo Noted > other.md", gate }]);
  await see(page, "门禁在第 1 次尝试（共 1 次）时拒绝了此改动。");
  await see(page.locator(".cause"), "此路径被新增，而它不在范围之内。");
  await see(page, "它对 1 个路径的改动已从工作区移除");
  expect(await quotes(page)).toEqual([]);
});

test("a refused policy is worded, and only the parser is quoted", async ({ page, project }) => {
  await page.goto(await project.serve());
  await follow(page, "Gate");
  await follow(page, "Policy and trigger");
  await press(page, "中文");
  const policy = page.getByRole("region", { name: "策略", exact: true });
  await policy.getByRole("textbox").fill('# Ours\ntimeout = "soon"\n');
  await press(policy, "保存");
  for (const text of ["策略的第 2 行有误", "时限应写成 90s 或 20m 的形式。", "该处的值：soon"])
    await see(policy, text);
  expect(await quotes(page)).toEqual([]);

  await policy.getByRole("textbox").fill("speed = 1\n");
  await press(policy, "保存");
  await see(policy, "它不是有效的 TOML");
  expect(await quotes(page)).toEqual([expect.stringMatching(/^unknown field `speed`/)]);
});
