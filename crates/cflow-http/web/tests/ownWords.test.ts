/** Text that cflow itself writes, outside of findings, is shown in the chosen language. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { presetSignIns } from "@/features/settings/text";
import { openTab, press, see } from "./support/actions";
import { test } from "./support/fixtures";
import { type Project, REPOSITORY } from "./support/project";

async function openRunInChinese(page: Page, project: Project, step: object) {
  const file = project.write("../flow.json", JSON.stringify({ name: "flow", steps: [step] }));
  const { runId } = project.cli("flow", "run", file, "--json");
  await page.goto(`${await project.serve()}#/runs/${runId}`);
  await press(page, "中文");
}

test("the gate's question is worded, and the step's task is quoted", async ({ page, project }) => {
  project.scriptAgent([{ first: [{ sh: "echo 'timeout = \"5m\"' > cflow.toml" }], say: {} }]);
  const gate = { scope: ["cflow.toml"], kind: "chore", verify: "true" };
  await openRunInChinese(page, project, { id: "tune", agent: "scripted", does: "Tune it.", gate });
  const card = page.locator(".decision");
  await see(card, "+timeout");
  expect(await card.locator(".question").innerText()).toBe("门禁将此改动留待人工裁定。是否放行？");
  await see(card.locator(".quote"), "Tune it.");
  await openTab(page, "时间线");
  await see(page.locator(".event"), "等待人工处理");
  expect((await page.locator(".event").allInnerTexts()).join()).not.toContain("Release it?");
});

test("a change that is cut says so without the server's note", async ({ page, project }) => {
  const gate = { scope: ["notes.md"], kind: "docs", verify: "true", approval: "Keep it?" };
  const run = "seq -f %0999g 600 > notes.md";
  await openRunInChinese(page, project, { id: "note", run, gate });
  const card = page.locator(".decision");
  for (const text of ["Keep it?", "仅显示了改动的开头部分"]) await see(card, text);
  expect(await card.innerText()).not.toContain("more lines");
});

test("each known agent says how to sign in, as its preset does", async ({ page, project }) => {
  const file = join(REPOSITORY, "crates/cflow-acp/src/presets.json");
  const presets: { id: string; signIn: string }[] = JSON.parse(readFileSync(file, "utf8"));
  expect({ ...presetSignIns }).toEqual(
    Object.fromEntries(presets.map(({ id, signIn }) => [id, signIn])),
  );
  await page.goto(`${await project.serve()}#/settings`);
  await press(page, "中文");
  const card = page.getByRole("region", { name: "Codex" });
  await card.locator("summary").first().click();
  await see(card, "运行 codex-acp login。");
});
