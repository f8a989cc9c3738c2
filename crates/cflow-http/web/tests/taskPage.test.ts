/** What the Gate page says of a task, and what it lets a person do to it. */

import type { Page } from "playwright-core";
import { expect } from "vitest";
import { gistOf } from "@/features/gate/AuditRecord";
import { goalOf } from "@/features/gate/goal";
import { confirm, expectAccessible, follow, press, runIs, see, unfold } from "./support/actions";
import { test } from "./support/fixtures";
import type { Project } from "./support/project";

const TERMS = { scope: ["price.py", "test_price.py"], verify: "python3 -B -m unittest" };
const TESTS = `import unittest
from price import PRICE

class Prices(unittest.TestCase):
    def test_one(self):
        self.assertEqual(PRICE, 11)
    def test_two(self):
        self.assertEqual(PRICE + PRICE, 11 + 11)
`;
const BREAK = "echo 'PRICE = 222' > price.py";
/** It rewrites the old tests too, which only a person can release. */
const REWRITE = "sed -i s/11/222/g price.py test_price.py";

function writeShop(project: Project) {
  project.write("price.py", "PRICE = 11\n");
  project.write("test_price.py", TESTS);
}

function runStep(project: Project, run: string) {
  writeShop(project);
  const steps = [{ id: "step-3", name: "Fix", run, gate: TERMS }];
  const file = project.write("../flow.json", JSON.stringify({ name: "shop", steps }));
  project.cli("flow", "run", file, "--json");
}

function startTask(project: Project, sessionId = "s") {
  writeShop(project);
  const quote = "Please raise the price of the bread.";
  const card = {
    sessionId,
    goal: `Raise the price for ${sessionId}`,
    quote,
    userMessages: [quote],
    scope: TERMS.scope,
    acceptance: ["The price is 222"],
    files: [{ path: "price.py", line: 1 }],
    verify: { cmd: TERMS.verify },
  };
  expect(project.cli("flow_start", JSON.stringify(card))).toMatchObject({ ok: true });
}

function failTask(project: Project) {
  startTask(project);
  project.write("price.py", "PRICE = 222\n");
  project.cli("flow_finish", '{"sessionId": "s"}');
}

const openGate = async (page: Page, project: Project) =>
  page.goto(`${await project.serve()}#/gate`);
const decisions = (page: Page) =>
  page.getByRole("button", { name: /^(Approve|Undo changes|Close the task)$/ });

test("a waiting run's task is decided in the run, unless that is gone", async ({
  page,
  project,
}) => {
  runStep(project, REWRITE);
  await openGate(page, project);
  await see(page, "belongs to a run that has not ended");
  await see(page.locator(".decision"), "+PRICE = 222");
  expect(await decisions(page).count()).toBe(0);
  await expectAccessible(page);
  await follow(page, "Open the run");
  await runIs(page, "waiting");
  await unfold(page, "Fix");
  await follow(page, "Open its task on the Gate page");
  await see(page, "belongs to a run that has not ended");

  await page.route("**/api/runs/run-*", (route) => route.fulfill({ status: 404, json: {} }));
  await page.reload();
  await press(page, "Close the task");
  await confirm(page, "Close the task");
  await see(page.locator(".facts"), "Cancelled");
});

test("a failed step's task says where its edits went, and offers no undo", async ({
  page,
  project,
}) => {
  runStep(project, BREAK);
  project.write("later.txt", "Mine.");
  await openGate(page, project);
  await see(page.locator(".finding"), "222 != 11");
  await page.locator(".finding", { hasText: "EDITS_SET_ASIDE" }).waitFor();
  expect(await decisions(page).count()).toBe(0);
  expect(await page.locator(".page").innerText()).not.toMatch(
    /Dispatches|changed nothing|No run has/,
  );
});

test("a failed step's task keeps its refused diff and its tests", async ({ page, project }) => {
  runStep(project, BREAK);
  await openGate(page, project);
  await see(page.locator(".patch"), "+PRICE = 222");
  await see(page.getByRole("row", { name: /test_one/ }), "Failed");
});

test("a closed task keeps its tests", async ({ page, project }) => {
  failTask(project);
  await openGate(page, project);
  await press(page, "Close the task");
  await confirm(page, "Close the task");
  await see(page, "As they were when the task ended.");
  await see(page.getByRole("row", { name: /test_one/ }), "Failed");
});

test("the list gives times, and goes on past twenty tasks", async ({ page, project }) => {
  for (let index = 0; index <= 20; index += 1) startTask(project, `s${index}`);
  await openGate(page, project);
  const list = page.locator(".index");
  await list
    .getByText(/\d:\d\d/)
    .first()
    .waitFor();
  await press(list, "Show more");
  await see(list, "Raise the price for s0");
});

test("an undo shows a file that changed under it anew, and leaves a mark", async ({
  page,
  project,
}) => {
  startTask(project);
  project.write("price.py", "PRICE = 222\n");
  await openGate(page, project);
  await press(page, "Close the task");
  await confirm(page, "Close the task");
  await see(page, "As they were when the task ended.");
  await press(page, "Undo changes");
  const dialog = page.getByRole("dialog");
  await see(dialog, "-PRICE = 222");
  project.write("price.py", "PRICE = 3333\n");
  await press(dialog, "Undo changes");
  await see(dialog, "-PRICE = 3333");
  await dialog.getByLabel("Take these back too").check();
  await confirm(page, "Undo changes");
  await see(page, "Nothing left to undo");
  expect(await decisions(page).count()).toBe(0);
  expect(project.read("price.py")).toBe("PRICE = 11\n");
});

test("the list and the page give one ruling, and mark a wait apart", async ({ page, project }) => {
  startTask(project);
  project.write("stray.py", "STRAY = 1\n");
  await openGate(page, project);
  for (const place of [".index", ".facts"])
    for (const word of ["Refused", "Waiting for you"]) await see(page.locator(place), word);
});

test("failing tests are counted, and their command is named", async ({ page, project }) => {
  failTask(project);
  await openGate(page, project);
  await see(page, "Tests that fail with the change: 2");
  await see(page, `Reported by ${TERMS.verify}`);
});

test("a wrapped line of a diff keeps clear of the gutter", async ({ page, project }) => {
  startTask(project);
  project.write("price.py", `PRICE = ${"1 + ".repeat(60)}1\n`);
  await page.setViewportSize({ width: 700, height: 900 });
  await openGate(page, project);
  const [first = 0, second = 0] = await page.locator(".patch .good").evaluate((line) => {
    const range = document.createRange();
    range.selectNodeContents(line);
    const boxes = [...range.getClientRects()];
    return [boxes[0]?.left, boxes.at(-1)?.left];
  });
  expect(second).toBeGreaterThan(first);
});

test("a record's finding is read past its place", () => {
  const rest = "a.py:3: It answers: 7.";
  for (const place of ["", "a.py:3: ", "README.md:3: "])
    expect(gistOf({ findings: [`${place}HARD_CODED ${rest}`] })).toBe(rest);
});

test("a step's task is titled with the step's name and item", () => {
  const step = { flow: "shop", id: "step-3[2]", name: "Fix", part: "work", does: "" };
  expect(goalOf({ goal: "", step })).toBe("Step Fix[2] of the flow shop.");
});

test("a run still shows a change whose holds were released elsewhere", async ({
  page,
  project,
}) => {
  runStep(project, REWRITE);
  await page.route("**/question?*", (route) => route.fulfill({ json: { question: null } }));
  await openGate(page, project);
  await follow(page, "Open the run");
  await runIs(page, "waiting");
  await see(page.locator(".decision"), "+PRICE = 222");
});

test("a run whose passed edits stay leads to their task", async ({ page, project }) => {
  const gate = { scope: ["notes.md"], kind: "docs", verify: "true" };
  const steps = [
    { id: "note", run: "echo Noted > notes.md", gate },
    { id: "stop", run: "false" },
  ];
  const file = project.write("../flow.json", JSON.stringify({ name: "diary", steps }));
  project.cli("flow", "run", file, "--json");
  await openGate(page, project);
  await follow(page, "Open the run");
  await follow(page, "Open its task on the Gate page");
  await press(page, "Undo changes");
  await see(page.getByRole("dialog"), "-Noted");
});
