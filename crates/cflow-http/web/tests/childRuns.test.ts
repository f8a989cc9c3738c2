/** What the run page tells of the runs that its steps are. */

import type { Page } from "playwright-core";
import { expect } from "vitest";
import { confirm, field, follow, press, runIs, see } from "./support/actions";
import { test } from "./support/fixtures";
import type { Project } from "./support/project";

/** Opens a run whose step "Send" has a run for Ada and for Bob. Each asks, one run further down. */
async function openRun(page: Page, project: Project) {
  const write = (name: string, ...steps: object[]) =>
    project.write(`${name}.json`, JSON.stringify({ name, steps }));
  write("leaf", { id: "ask", approval: "Send it?" });
  write("middle", { id: "check", flow: "leaf.json" });
  const outer = write(
    "outer",
    { id: "names", value: ["Ada", "Bob"] },
    { id: "items", name: "Send", flow: "middle.json", each: "names", on_failure: "continue" },
  );
  project.cli("flow", "run", outer, "--json");
  await page.goto(`${await project.serve()}#/runs`);
  await runIs(page, "waiting");
}

const decided = (page: Page) => page.getByRole("region", { name: "What people decided" });

test("what people decided in child runs shows on the outer run", async ({ page, project }) => {
  await openRun(page, project);
  const card = (item: number) => page.locator(".decision", { hasText: `Send [${item}]` });
  await field(card(1), "Note (optional)").fill("Bob has left");
  await press(card(1), "Reject");
  await see(decided(page), "Bob has left");
  await press(card(0), "Approve");
  await runIs(page, "completed");
  await page.reload();
  await expect
    .poll(() => decided(page).locator("li").allInnerTexts())
    .toEqual([
      expect.stringContaining("Send [1] › check › ask: Rejected"),
      expect.stringContaining("Send [0] › check › ask: Approved"),
    ]);
});

test("a child run that a person cancels is a decision, and those below it are not", async ({
  page,
  project,
}) => {
  await openRun(page, project);
  await follow(page, "Open its run");
  await follow(page, "Back to the outer run");
  await page.getByRole("heading", { name: "middle" }).waitFor();
  await press(page, "Cancel the run");
  await confirm(page, "Cancel the run");
  await runIs(page, "cancelled");
  await follow(page, "Back to the outer run");
  await see(decided(page), "Send [0]");
  expect(await decided(page).locator("li").allInnerTexts()).toEqual([
    expect.stringContaining("Send [0]: The run was cancelled"),
  ]);
});

test("an item was given what its run got, and no more", async ({ page, project }) => {
  await openRun(page, project);
  await page.locator(".steps summary", { hasText: "Send [1]" }).click();
  const given = page.locator(".steps details details", { hasText: "What it was given" });
  await given.locator("summary").click();
  await see(given, "Bob");
  expect(await given.innerText()).not.toMatch(/Ada|The flow's input/);
});

test("the list marks the top run while a run below it is open", async ({ page, project }) => {
  await openRun(page, project);
  await follow(page, "Open its run");
  await page.getByRole("heading", { name: "leaf" }).waitFor();
  await see(page.locator('.index [aria-current="page"]'), "outer");
});
