/** The task of a flow's step on the Gate page. It is a real one, with other fields put in. */

import type { Page } from "playwright-core";
import { expect } from "vitest";
import type { TaskDetail, TaskOverview } from "@/api/types";
import { press, see } from "./support/actions";
import { test } from "./support/fixtures";
import type { Project } from "./support/project";

/** Opens the task of a refused step. */
async function openTask(page: Page, project: Project, fields: Partial<TaskOverview>) {
  const gate = { scope: ["notes.md"], kind: "docs", verify: "true" };
  const steps = [{ id: "note", run: "echo Noted > other.md", gate }];
  const file = project.write("../flow.json", JSON.stringify({ name: "diary", steps }));
  project.cli("flow", "run", file, "--json");
  await page.route("**/api/gate/tasks?*", async (route) => {
    const tasks: TaskOverview[] = await (await route.fetch()).json();
    await route.fulfill({ json: tasks.map((task) => ({ ...task, ...fields })) });
  });
  await page.route("**/api/gate/task?*", async (route) => {
    const detail: TaskDetail = await (await route.fetch()).json();
    await route.fulfill({ json: { ...detail, task: { ...detail.task, ...fields } } });
  });
  await page.goto(`${await project.serve()}#/gate`);
}

const pruneRuns = (page: Page) =>
  page.route("**/api/runs/run-*", (route) => route.fulfill({ status: 404, json: {} }));

async function expectStanding(page: Page, word: string) {
  await see(page.locator(".index"), word);
  await see(page.locator(".facts"), word);
  expect(await page.locator(".columns").innerText()).not.toMatch(/Cancelled|已取消/);
}

test("a tester's task says that its tests were written", async ({ page, project }) => {
  await openTask(page, project, { closing: "tests-written" });
  await expectStanding(page, "Tests written");
  await press(page, "中文");
  await expectStanding(page, "测试已写好");
  await see(page, "这些测试如预期在旧代码上失败");
});

test("a failed step's task says so after its run is pruned", async ({ page, project }) => {
  await pruneRuns(page);
  await openTask(page, project, { closing: "step-failed" });
  await expectStanding(page, "Did not pass");
  await see(page, "Its step failed.");
});

test("without a recorded reason the run tells, while it is kept", async ({ page, project }) => {
  await openTask(page, project, { closing: "by-flow" });
  await expectStanding(page, "Did not pass");
  await pruneRuns(page);
  await page.reload();
  await expectStanding(page, "Closed");
  await see(page, "Its flow closed the task.");
});

test("a step's task is titled in the chosen language, around its author's words", async ({
  page,
  project,
}) => {
  await openTask(page, project, {
    step: { flow: "diary", id: "note", part: "tests", does: "Note it." },
  });
  await see(page.locator("h1"), "Tests for step note of the flow diary. Note it.");
  await press(page, "中文");
  for (const place of ["h1", ".index"])
    await see(page.locator(place), "为流程 diary 的步骤 note 编写测试。Note it.");
});

test("a task that names no step keeps its goal", async ({ page, project }) => {
  await openTask(page, project, { step: undefined });
  await press(page, "中文");
  await see(page.locator("h1"), "Step note of the flow diary.");
});
