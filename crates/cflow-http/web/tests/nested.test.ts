/** What the forms and the run page do around a step that runs another flow. */

import { execFileSync } from "node:child_process";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import {
  field,
  importFlow,
  isEnabled,
  press,
  runIs,
  see,
  startTest,
  step,
} from "./support/actions";
import { test } from "./support/fixtures";
import type { Project } from "./support/project";

/** Opens a draft whose step "Send" runs a flow for Ada and for Bob, which asks about each. */
async function openSender(page: Page, project: Project, settings: object = {}) {
  const steps = [
    { id: "same", value: 1 },
    { id: "ask", approval: "Send it?" },
  ];
  const leaf = project.write("leaf.json", JSON.stringify({ name: "leaf", steps }));
  project.cli("flow", "publish", leaf, "--untested", "--json");
  await page.goto(await project.serve());
  await importFlow(page, {
    name: "outer",
    steps: [
      { id: "names", value: ["Ada", "Bob"] },
      { id: "items", name: "Send", flow: "leaf", each: "names", ...settings },
    ],
  });
}

test("a look at another choice loses nothing that was set", async ({ page, project }) => {
  await openSender(page, project, {
    repeat: { until: "state", is: "green", max: 12 },
    sandbox: { network: false, write: ["out"] },
  });
  await step(page, "Send").click();
  for (const label of ["Its input", "How it runs", "Confine its processes with"])
    for (const key of ["ArrowUp", "ArrowDown"]) await field(page, label).press(key);
  for (const text of ["", "tests"]) await field(page, "Field that ends the rounds").fill(text);

  for (const [label, value] of Object.entries({
    "Comes from": "names",
    "Most rounds": "12",
    "Value that ends them (JSON)": '"green"',
    "Who may reach the network": "false",
    "May also write": "out",
  }))
    expect.soft(await field(page, label).inputValue(), label).toBe(value);
});

test("a list waits when its items do, and each is told from the others", async ({
  page,
  project,
}) => {
  await openSender(page, project, { on_failure: "continue" });
  await startTest(page);
  await runIs(page, "waiting");
  const card = (item: number) => page.locator(".decision", { hasText: `Send [${item}] › ask` });
  await card(1).waitFor();
  expect.soft(await card(1).innerText()).toContain("Bob");
  expect.soft(await step(page, "Send").innerText()).toContain("Waiting for you");
  expect.soft(await page.locator(".steps").innerText()).not.toContain("Running");

  await press(card(1), "Reject");
  await press(card(0), "Approve");
  await runIs(page, "completed");
  expect(await page.locator(".run .finding strong").allInnerTexts()).toEqual(["Send [1]"]);
});

test("what went wrong inside reads as prose, in a batch and in its run", async ({
  page,
  project,
}) => {
  const fail = { id: "fail", run: "echo x > left; exit 1" };
  project.write("leaf.json", JSON.stringify({ steps: [fail] }));
  const steps = [{ id: "call", name: "Mend", flow: "leaf.json", isolate: true }];
  const outer = project.write("outer.json", JSON.stringify({ steps }));
  for (const command of ["init -q", "add .", "-c user.name=A -c user.email=a@b.c commit -qm A"])
    execFileSync("git", command.split(" "), { cwd: project.root, env: project.env });
  project.cli("flow", "run", outer, "--each", project.write("../items.jsonl", "1"), "--json");
  await page.setViewportSize({ width: 700, height: 900 });
  await page.goto(`${await project.serve()}#/runs`);

  const reason = page.locator("ol small", { hasText: "ended with status 1" });
  expect.soft(await reason.innerText()).not.toContain("`");
  expect.soft(await reason.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  await reason.click();
  await see(page, "are not in the work tree");
  expect(await page.locator(".finding.info").innerText()).toMatch(/^Mend › run-/);
});

test("the canvas marks a flow that is missing in plain words", async ({ page, project }) => {
  await openSender(page, project);
  project.cli("flow", "delete", "leaf", "--json");
  await press(page, "Check");
  await see(step(page, "Send"), "No flow");
  expect(await step(page, "Send").innerText()).toContain("No flow leaf is published");
});

test("invalid text goes with a field that a choice hides", async ({ page, project }) => {
  await openSender(page, project, { repeat: { until: "state", max: 2 } });
  await step(page, "Send").click();
  await field(page, "Value that ends them (JSON)").fill("green");
  expect(await isEnabled(page, "Check")).toBe(false);
  await field(page, "Field that ends the rounds").fill("");
  await expect.poll(() => isEnabled(page, "Check")).toBe(true);

  await field(page, "Field that ends the rounds").fill("state");
  await field(page, "Value that ends them (JSON)").fill("green");
  await field(page, "How it runs").selectOption("");
  await expect.poll(() => isEnabled(page, "Check")).toBe(true);
});

test("a number of rounds that cannot be is refused at its field", async ({ page, project }) => {
  await openSender(page, project, { repeat: { max: 2 } });
  await step(page, "Send").click();
  const rounds = field(page, "Most rounds");
  for (const [text, isInvalid] of [
    ["1", false],
    ["", true],
    ["10000", false],
    ["10001", true],
    ["0", true],
  ] as const) {
    await rounds.fill(text);
    expect(await rounds.getAttribute("aria-invalid"), text).toBe(String(isInvalid));
  }
  await see(page, "Give a number from 1 to 10,000.");
  await press(page, "中文");
  await step(page, "Send").click();
  await see(page, "请填写 1 到 10,000 之间的数字。");
  await press(page, "检查");
  await see(page, "“最多轮数”应在 1 到 10,000 之间。");
  await field(page, "最多轮数").fill("");
  await see(page, "“最多轮数”未填写。");
});

test("a question says which round asks it", async ({ page, project }) => {
  await openSender(page, project, { repeat: { max: 2 } });
  await startTest(page);
  await press(page.locator(".decision", { hasText: "Send [0] · Round 1 › ask" }), "Approve");
  await see(page.locator(".decision"), "Send [0] · Round 2 › ask");
});

test("Publish says that a called flow may have changed since the test", async ({
  page,
  project,
}) => {
  function publishLeaf(value: number) {
    const leaf = { name: "leaf", steps: [{ id: "same", value }] };
    const file = project.write("leaf.json", JSON.stringify(leaf));
    project.cli("flow", "publish", file, "--untested", "--json");
  }
  await openSender(page, project);
  publishLeaf(1);
  await startTest(page);
  await runIs(page, "completed");
  publishLeaf(2);
  await press(page, "Publish");
  const dialog = page.getByRole("dialog");
  await see(dialog, "a flow that it calls may have changed");
  await press(dialog, "Publish");
  await see(dialog.locator(".refusal"), "or a flow that it calls, has changed");
});
