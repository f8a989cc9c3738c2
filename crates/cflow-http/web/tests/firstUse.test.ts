/** Nothing is lost, skipped or left on screen without a word. */

import { expect } from "vitest";
import {
  confirm,
  field,
  follow,
  importFlow,
  openTab,
  press,
  runIs,
  see,
  startTest,
  step,
  unfold,
} from "./support/actions";
import { test } from "./support/fixtures";

const ONE_STEP = { name: "one", steps: [{ id: "first", value: 1 }] };

test("marking a gated step as done says that it has no proof", async ({ page, project }) => {
  await page.goto(await project.serve());
  const gate = { scope: ["a.py"], verify: "true" };
  await importFlow(page, {
    name: "fix",
    steps: [{ id: "fix", run: "echo Begun; sleep 600", gate }],
  });
  await startTest(page);
  await page.locator(".steps summary", { hasText: "fix" }).click();
  await see(page.locator(".printed"), "Begun");
  await project.kill();
  await see(page, "cannot reach cflow");
  await page.goto(await project.serve());
  await follow(page, "Runs");
  await runIs(page, "needs-reconciliation");
  await press(page, "Mark it as done");
  await see(page.getByRole("dialog"), "kept without a proof");
  await confirm(page, "Mark it as done");
  await unfold(page, "No proof");
  await see(page.locator(".steps"), "were kept without a proof");
});

test("the run form keeps an input that started nothing", async ({ page, project }) => {
  await page.goto(await project.serve());
  await importFlow(page, ONE_STEP);
  await press(page, "Test");
  await unfold(page, "Give the input as JSON");
  await field(page, "Input (JSON)").fill('"mine"');
  await confirm(page, "Cancel");
  await press(page, "Test");
  await unfold(page, "Give the input as JSON");
  expect(await field(page, "Input (JSON)").inputValue()).toBe('"mine"');
});

test("the run form keeps its resource profile until that is deleted", async ({ page, project }) => {
  let profiles = [{ id: "staging", name: "Staging", bindings: [] }];
  await page.route(/\/api\/resources\b/, (route) => route.fulfill({ json: profiles }));
  await page.goto(await project.serve());
  const resources = [{ id: "db", type: "database", required: false }];
  await importFlow(page, { ...ONE_STEP, resources });
  await press(page, "Test");
  await field(page, "Resource profile").selectOption("Staging");
  await confirm(page, "Cancel");
  await press(page, "Test");
  await expect.poll(() => field(page, "Resource profile").inputValue()).toBe("staging");
  await confirm(page, "Cancel");

  profiles = [];
  // The server would refuse a profile that it does not have.
  await startTest(page);
  await runIs(page, "completed");
});

test("Settings tells of a broken manifest, and guards an agent's edits", async ({
  page,
  project,
}) => {
  project.write("../config/cflow/agents.d/broken.json", "{");
  await page.goto(`${await project.serve()}#/settings`);
  await see(page, "manifest is not JSON");
  await press(page, "Add an agent");
  await press(page, "Add an argument");
  await page.keyboard.type("--quiet");
  await page.keyboard.press("Escape");
  await see(page.getByRole("dialog"), "Press Escape again");
  expect(await field(page, "Argument 1").inputValue()).toBe("--quiet");
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
});

test("a failure goes when its action succeeds, or its page is left", async ({ page, project }) => {
  await page.goto(`${await project.serve()}#/settings`);
  const toast = page.locator(".toast");
  async function fail() {
    await page.route("**/runtimes/discover", (route) => route.abort());
    await press(page, "Look again");
    await toast.waitFor();
    await page.unrouteAll();
  }
  await fail();
  await press(page, "Look again");
  await toast.waitFor({ state: "detached" });
  await fail();
  await follow(page, "Runs");
  await toast.waitFor({ state: "detached" });
});

test("a policy that is refused is only to be corrected", async ({ page, project }) => {
  await page.goto(`${await project.serve()}#/gate`);
  await follow(page, "Policy and trigger");
  await field(page, "cflow.toml").fill('verfy = "x"');
  await press(page.getByRole("region", { name: "Policy" }), "Save");
  await see(page, "Nothing was saved. Correct that line");
});

test("a saved policy warns of an auditor that is no agent", async ({ page, project }) => {
  project.scriptAgent([]);
  await page.goto(`${await project.serve()}#/gate`);
  await follow(page, "Policy and trigger");
  const policy = page.getByRole("region", { name: "Policy" });
  await field(page, "cflow.toml").fill(`"auditor" = 'nobody' # Who?`);
  await press(policy, "Save");
  await see(policy.getByRole("alert"), "The auditor nobody is not among the agents");
  await policy.getByText("Not saved yet").waitFor({ state: "detached" });
  await field(page, "cflow.toml").fill('# auditor = "nobody"\nauditor = "scripted"');
  await press(policy, "Save");
  await policy.getByRole("alert").waitFor({ state: "detached" });
});

test("a click opens a step in a narrow window, and a new language keeps the view", async ({
  page,
  project,
}) => {
  await page.setViewportSize({ width: 700, height: 800 });
  await page.goto(await project.serve());
  await importFlow(page, ONE_STEP);
  await press(page, "Expand the assistant");
  await step(page, "first").click();
  await field(page, "Value (JSON)").waitFor();
  await openTab(page, "Check result");
  await press(page, "中文");
  await field(page, "值（JSON）").waitFor();
  await page.locator(".drawer.open").waitFor();
});

test("a variable that is no text is named by its field", async ({ page, project }) => {
  await page.goto(await project.serve());
  await importFlow(page, { name: "env", steps: [{ id: "first", run: "true" }] });
  await step(page, "first").click();
  await field(page, "Environment variables (JSON)").fill('{"A": 1}');
  await press(page, "Check");
  await see(page.locator(".drawer"), "“Environment variables (JSON)” must give each name a text");
});

test("a step's card names the field of its problem, once", async ({ page, project }) => {
  await page.goto(await project.serve());
  const gate = { scope: ["a.py"], verify: "true", attempts: 50 };
  const steps = [
    { id: "first", run: "true", gate },
    { id: "second", run: "true" },
  ];
  await importFlow(page, { name: "two", steps });
  await step(page, "second").click();
  await field(page, "Shell command").fill("");
  await press(page, "Check");
  await see(step(page, "first"), "Tries · 50 is out of range.");
  await step(page, "second").getByText("“Shell command” is blank.", { exact: true }).waitFor();
});

test("hidden tests inside the project are warned of", async ({ page, project }) => {
  await page.goto(`${await project.serve()}#/gate`);
  await follow(page, "Policy and trigger");
  const policy = page.getByRole("region", { name: "Policy" });
  await field(page, "cflow.toml").fill('hidden_tests = "tests"');
  await press(policy, "Save");
  await see(policy.getByRole("alert"), "tests seems to be inside it");
  await policy.getByText("Not saved yet").waitFor({ state: "detached" });
  await field(page, "cflow.toml").fill('hidden_tests = "../hidden"');
  await press(policy, "Save");
  await policy.getByRole("alert").waitFor({ state: "detached" });
});
