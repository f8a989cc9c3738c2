import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import {
  confirm,
  expectAccessible,
  field,
  follow,
  importFlow,
  openTab,
  press,
  runIs,
  see,
  startTest,
} from "./support/actions";
import { test } from "./support/fixtures";

const SHIP = {
  name: "ship",
  steps: [
    { id: "ask", approval: "Ship it?" },
    { id: "ship", run: "echo shipped" },
  ],
};

test("a run waits for an approval, and can be rejected or cancelled", async ({ page, project }) => {
  await page.goto(await project.serve());
  await importFlow(page, SHIP);
  for (const [answer, ending] of [
    ["Approve", "completed"],
    ["Reject", "failed"],
  ] as const) {
    await startTest(page);
    await see(page.locator(".decision"), "Ship it?");
    await press(page, answer);
    await runIs(page, ending);
  }
  await startTest(page);
  await runIs(page, "waiting");
  await press(page, "Cancel the run");
  await confirm(page, "Cancel the run");
  await runIs(page, "cancelled");
});

test("a run from the command line appears by itself", async ({ page, project }) => {
  await page.goto(await project.serve());
  await follow(page, "Runs");
  await see(page, "No runs here yet");
  project.cli("flow", "run", project.write("ship.json", JSON.stringify(SHIP)), "--json");
  await runIs(page, "waiting");
  await expectAccessible(page);
  await press(page, "Approve");
  await see(page.getByRole("region", { name: "Result" }), "shipped");
  await page.locator("summary", { hasText: "ship" }).click();
  await see(page.locator(".steps"), "shipped");
  await openTab(page, "Timeline");
  await see(page.getByRole("group", { name: "Timeline" }), "Run completed");
  await expectAccessible(page);
});

test("a step that the server's death interrupted is reconciled", async ({ page, project }) => {
  await page.goto(await project.serve());
  await importFlow(page, {
    name: "pay",
    steps: [{ id: "pay", run: "echo paid >> ledger; sleep 60" }],
  });
  await startTest(page);
  await expect.poll(() => existsSync(join(project.root, "ledger"))).toBe(true);
  await project.kill();
  await see(page, "cannot reach cflow");

  await page.goto(await project.serve());
  await follow(page, "Runs");
  await runIs(page, "needs-reconciliation");
  await press(page, "Mark it as done");
  await field(page, "Its output (JSON)").fill('{"receipt": "R-17"}');
  await confirm(page, "Mark it as done");
  await see(page.getByRole("region", { name: "Result" }), "R-17");
  expect(project.read("ledger")).toBe("paid\n");
});

test("a summary of some of the documents names those that were not read", async ({
  page,
  project,
}) => {
  project.scriptAgent([{ when: "Fine words.", say: { summary: "All is well." } }]);
  project.write("papers/good.txt", "Fine words.");
  project.write("papers/broken.pdf", "not a PDF");
  await page.goto(await project.serve());
  await importFlow(page, {
    name: "read",
    steps: [
      { id: "read", extract: ["papers"] },
      { id: "sum", agent: "scripted", does: "Summarise them." },
    ],
  });
  await startTest(page);
  await see(page.getByRole("region", { name: "Result" }), "All is well.");
  await see(page.getByRole("alert"), "Read 1 of 2 documents");
  await see(page.getByRole("alert"), "broken.pdf");
  await page.locator(".steps summary", { hasText: "read" }).click();
  await page.locator("summary", { hasText: "good.txt" }).click();
  await see(page.locator(".steps"), "Fine words.");
});

test("hostile names and output are shown as text", async ({ page, project }) => {
  const hostile = '<img src=x onerror="document.title=1">';
  await page.goto(await project.serve());
  await importFlow(page, {
    name: "hostile",
    steps: [
      { id: "constructor", value: { [hostile]: hostile } },
      { id: "ask", approval: hostile },
    ],
  });
  await field(page, "Name").fill(hostile);
  await startTest(page);
  await see(page.locator(".decision"), hostile);
  await press(page, "Approve");
  await see(page.getByRole("region", { name: "Result" }), hostile);
  await see(page.getByRole("heading", { level: 1 }), hostile);
  expect(await page.locator("main img").count()).toBe(0);
});
