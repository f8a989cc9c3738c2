/** The settings of a step, and of its flow, that are folded away. */

import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import type { FlowSource } from "@/api/types";
import { field, importFlow, press, see, step, unfold, watchSaves } from "./support/actions";
import { test } from "./support/fixtures";
import type { Project } from "./support/project";

/** Opens a draft with the gated command "Fix", and gives that step as it was last saved. */
async function openFix(page: Page, project: Project) {
  await page.goto(await project.serve());
  const lastSave = watchSaves(page);
  const fix = { id: "fix", name: "Fix", run: "true", gate: { scope: ["src"] } };
  await importFlow(page, { name: "mend", steps: [fix] });
  return () =>
    (JSON.parse(lastSave()) as FlowSource).flowDraft.nodes.find(({ id }) => id === "fix");
}

/** Fails unless the field takes each number of `good`, and refuses each of `bad` with `message`. */
async function expectRange(
  page: Page,
  control: Locator,
  good: number[],
  bad: number[],
  message: string,
) {
  for (const number of [...bad, ...good]) {
    await control.fill(String(number));
    const isBad = bad.includes(number);
    expect(await control.getAttribute("aria-invalid"), String(number)).toBe(String(isBad));
    expect(await page.getByText(message).count(), String(number)).toBe(Number(isBad));
  }
}

test("a step's numbers are refused at their fields when out of range", async ({
  page,
  project,
}) => {
  await openFix(page, project);
  await step(page, "Fix").click();
  await expectRange(page, field(page, "Tries"), [1, 10], [0, 11], "Give a number from 1 to 10.");
  await unfold(page, "Retries and time");
  const retries = page.locator("details", { hasText: "Retries and time" }).last();
  await expectRange(page, field(retries, "Tries"), [1, 100], [101], "Give a number from 1 to 100.");
  const [backoff, timeout] = [
    field(page, "Seconds before the second try"),
    field(page, "Seconds for one try"),
  ];
  await expectRange(page, backoff, [0, 2_592_000], [2_592_001], "from 0 to 2,592,000.");
  await expectRange(page, timeout, [0.001, 2_592_000], [0, 2_592_001], "from 0.001 to 2,592,000.");
});

test("a flow's limits are refused at their fields when out of range", async ({ page, project }) => {
  await openFix(page, project);
  await unfold(page, "Limits");
  const [atOnce, inAll] = [
    field(page, "Steps at the same time"),
    field(page, "Steps and items in all"),
  ];
  await expectRange(page, atOnce, [1, 1024], [0, 1025], "Give a number from 1 to 1,024.");
  await expectRange(page, inAll, [1, 1_000_000], [0], "Give a number of 1 or more.");
  await press(page, "中文");
  await unfold(page, "限制");
  await expectRange(page, field(page, "步骤与条目总数"), [5], [0], "请填写不小于 1 的数字。");
});

test("a gate gets a tester beside its reviewer, and loses it again", async ({ page, project }) => {
  project.scriptAgent([]);
  const saved = await openFix(page, project);
  await step(page, "Fix").click();
  await field(page, "Have a second agent review it").check();
  await field(page, "Reviewer").selectOption("scripted");
  await field(page, "Have a second agent write its tests").check();
  await press(page, "Check");
  await see(page.locator(".finding"), "Fix · Tester");

  await field(page, "Tester").selectOption("scripted");
  await field(page, "What to test").fill("Negative prices");
  const review = { agent: "scripted", does: "" };
  const tester = { agent: "scripted", does: "Negative prices" };
  await expect.poll(() => saved()?.gate).toEqual({ scope: ["src"], review, tester });
  await field(page, "Have a second agent write its tests").uncheck();
  await expect.poll(() => saved()?.gate).toEqual({ scope: ["src"], review });
});

test("a step's queue outlasts other edits, and goes when it is blank", async ({
  page,
  project,
}) => {
  const saved = await openFix(page, project);
  await step(page, "Fix").click();
  await unfold(page, "Workers");
  await field(page, "Queue of workers").fill("gpu");
  await field(page, "Shell command").fill("make");
  await expect.poll(saved).toMatchObject({ queue: "gpu", toolInput: { command: "make" } });
  await field(page, "Queue of workers").fill("");
  await expect.poll(saved).not.toHaveProperty("queue");
});
