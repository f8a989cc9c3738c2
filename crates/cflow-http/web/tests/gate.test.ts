import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import {
  confirm,
  expectAccessible,
  field,
  follow,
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

const REQUEST = "Please give ten percent off, and not ten dollars.";
const check = (total: number) =>
  `import unittest\nfrom price import discount\n\nclass Prices(unittest.TestCase):\n    def test_discount(self):\n        self.assertEqual(discount(200, 10), ${total})\n`;
const OLD_CODE = "def discount(price, off):\n    return price - off\n";
const NEW_CODE = "def discount(price, off):\n    return price * (100 - off) // 100\n";
const TERMS = { scope: ["price.py", "test_price.py"], verify: "python3 -B -m unittest" };

const DAMAGE = `import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as store:
    store.execute("UPDATE records SET line = replace(line, 'Correct the', 'Corrupt the')")`;

function writeShop(project: Project, code: string, total: number) {
  project.write("price.py", code);
  project.write("test_price.py", check(total));
}

const finish = (project: Project) => project.cli("flow_finish", '{"sessionId": "s"}');

function startTask(project: Project, goal = "Correct the discount") {
  writeShop(project, OLD_CODE, 190);
  const card = {
    sessionId: "s",
    goal,
    quote: REQUEST,
    userMessages: [REQUEST],
    scope: TERMS.scope,
    acceptance: ["10 percent off 200 is 180"],
    files: [{ path: "price.py", line: 1 }],
    verify: { cmd: TERMS.verify },
  };
  expect(project.cli("flow_start", JSON.stringify(card))).toMatchObject({ ok: true });
}

/** A real fix that also rewrites the old test, which only a person can release. */
function holdTask(project: Project) {
  startTask(project);
  writeShop(project, NEW_CODE, 180);
  expect(finish(project)).toMatchObject({ code: "OLD_TEST_FAILS" });
}

test("the page says what to read, and the diff's margin which lines no test runs", async ({
  page,
  project,
}) => {
  project.write("cflow.toml", 'map_time = "1h"');
  startTask(project);
  writeShop(project, `${NEW_CODE}\ndef refund(price):\n    return price * 2\n`, 180);
  finish(project);
  await page.goto(await project.serve());
  await follow(page, "Gate");
  await see(page.locator(".card", { hasText: "What to read" }), "price.py:5");
  await page.locator("summary", { hasText: /^price\.py/ }).click();
  await see(page.locator('[data-margin="not run"]'), "return price * 2");
  await see(page.locator('[data-margin="proved"]'), "(100 - off)");
});

test("a hold is shown with its diff and tests, approved, audited and undone", async ({
  page,
  project,
}) => {
  holdTask(project);
  await page.goto(await project.serve());
  await follow(page, "Gate");
  await see(page.locator(".decision"), "+    return price * (100 - off) // 100");
  await see(page.getByRole("row", { name: /test_discount/ }), "Failed");
  expect(await page.locator(".decision .finding").innerText()).toMatch(/^test_price.py::/);
  await expectAccessible(page);
  await press(page, "Approve");
  await page.locator(".decision").waitFor({ state: "detached" });
  expect(finish(project)).toMatchObject({ ok: true });

  await press(page, "Undo changes");
  await see(page.getByRole("dialog"), "+    return price - off");
  await confirm(page, "Undo changes");
  expect(project.read("price.py")).toBe(OLD_CODE);

  await follow(page, "Audit trail");
  await see(page, "The chain is intact");
  await see(page, "workbench");
  await see(page, "Undo done");
  await see(page, "Evidence kept");
  await expectAccessible(page);
});

test("a gated step's hold is approved from its run", async ({ page, project }) => {
  writeShop(project, OLD_CODE, 190);
  await page.goto(await project.serve());
  const run =
    "sed -i 's|price - off|price * (100 - off) // 100|; s|190|180|' price.py test_price.py";
  await importFlow(page, { name: "fix", steps: [{ id: "fix", run, gate: TERMS }] });
  await startTest(page);
  await see(page.locator(".decision"), "+    return price * (100 - off) // 100");
  await press(page, "Approve");
  await runIs(page, "completed");
});

test("a tester's hold shows what the tester wrote", async ({ page, project }) => {
  writeShop(project, OLD_CODE, 180);
  const wrong = "sed 's/180/181/' test_price.py > test_more.py";
  project.scriptAgent([{ first: [{ sh: wrong }], say: {} }]);
  const gate = { ...TERMS, scope: ["*.py"], tester: { agent: "scripted", does: "Try one." } };
  await page.goto(await project.serve());
  const run = `printf '${NEW_CODE}' > price.py`;
  await importFlow(page, { name: "fix", steps: [{ id: "fix", run, gate }] });
  await startTest(page);
  await see(page.locator(".decision"), "+    return price * (100 - off) // 100");
  await see(page.locator(".decision"), "+        self.assertEqual(discount(200, 10), 181)");
});

test("the task of a step that the gate refused says so, and why", async ({ page, project }) => {
  writeShop(project, OLD_CODE, 190);
  const steps = [{ id: "fix", run: "sed -i 's/- off/+ off/' price.py", gate: TERMS }];
  const file = project.write("../fix.json", JSON.stringify({ name: "fix", steps }));
  expect(project.cli("flow", "run", file, "--json")).toMatchObject({ code: "GATE_REFUSED" });
  await page.goto(`${await project.serve()}#/gate`);
  await see(page.getByRole("navigation", { name: "Gate" }), "Did not pass");
  await see(page.locator(".facts"), "Did not pass");
  await see(page.locator(".finding"), "210 != 190");
  await follow(page, "Open the run");
  await runIs(page, "failed");

  await follow(page, "Gate");
  await press(page, "中文");
  await see(page.locator("h1"), "流程 fix 的步骤 fix。");
  await follow(page, "审计记录");
  for (const text of ["流程 fix 的步骤 fix。", "其步骤失败了。"])
    await see(page.locator(".steps"), text);
});

test("a proved change is sent back with a reason, and then approved", async ({ page, project }) => {
  writeShop(project, OLD_CODE, 180);
  const fix = `printf '${NEW_CODE}' > price.py`;
  const gate = { ...TERMS, scope: [...TERMS.scope, "unnamed.py"], attempts: 2 };
  project.scriptAgent([
    { when: "Say why", first: [{ sh: 'echo "# In $UNIT." >> price.py' }], say: {} },
    { first: [{ sh: fix }], say: {} },
  ]);
  await page.goto(await project.serve());
  await importFlow(page, {
    name: "fix",
    steps: [
      { id: "triage", value: { files: TERMS.scope } },
      { id: "mend", agent: "scripted", does: "Fix it.", gate },
    ],
  });
  await step(page, "mend").click();
  await field(page, "Narrow it to the paths in").selectOption("triage");
  await field(page, "Field that lists the paths").fill("files");
  await field(page, "Have a person approve the proved change").check();
  await page.locator("summary", { hasText: "Sandbox" }).click();
  // A sandbox beside the wrap would not pass the check.
  await field(page, "Confine its processes with").selectOption("sandbox");
  await field(page, "Confine its processes with").selectOption("wrap");
  await field(page, "Wrapping command").fill("env UNIT=percent");
  await startTest(page);

  const card = page.locator(".decision");
  await see(card, "Keep this change?");
  await see(card.locator(".patch"), "+    return price * (100 - off) // 100");
  await see(card, "tries left: 1");
  expect(await card.locator(".finding").count()).toBe(0);
  expect(project.read("../agent/log")).toContain("test_price.py");
  expect(project.read("../agent/log")).not.toContain("unnamed.py");
  await field(card, "Note, or the reason to reject").fill("Say why");
  await press(card, "Reject");
  await see(card, "+# In percent.");
  await see(card, "last try");
  await press(card, "Approve");
  await runIs(page, "completed");
  await see(page.getByRole("region", { name: "What people decided" }), "Say why");
  await page.locator(".steps summary", { hasText: "mend" }).click();
  await see(page.locator(".steps"), "Try 1 of 2 was refused");
  await see(page.getByRole("region", { name: "Proof" }), "test_discount");
});

test("a batch that waits for the work tree is resumed", async ({ page, project }) => {
  startTask(project);
  project.write("price.py", NEW_CODE);
  const gate = { scope: ["notes.md"], kind: "docs", verify: TERMS.verify };
  const steps = [{ id: "note", run: "echo Noted > notes.md", gate }];
  const flow = project.write("../note.json", JSON.stringify({ name: "note", steps }));
  project.cli("flow", "run", flow, "--each", project.write("../one.jsonl", "{}\n"), "--json");
  await page.goto(`${await project.serve()}#/runs`);
  await page.getByRole("link", { name: /waits for the work tree/ }).click();
  await see(page, "close the task on the Gate page");
  expect(await isEnabled(page, "Resume")).toBe(true);
  expect(await page.locator(".decision").count()).toBe(0);

  project.write("price.py", OLD_CODE);
  await follow(page, "See the whole batch");
  await press(page, "Resume the batch");
  await confirm(page, "Resume");
  await see(page.locator(".page"), "Completed");
  expect(project.read("notes.md")).toBe("Noted\n");
});

test("the policy is validated before it is saved", async ({ page, project }) => {
  await page.goto(await project.serve());
  await follow(page, "Gate");
  await follow(page, "Policy and trigger");
  const policy = page.getByRole("region", { name: "Policy" });
  await policy.getByRole("textbox").fill("nonsense = 1");
  await press(policy, "Save");
  await policy.getByRole("alert").waitFor();
  await expectAccessible(page);
  await policy.getByRole("textbox").fill('timeout = "1m"');
  await press(policy, "Save");
  await see(page, "Saved");
  expect(project.read("cflow.toml")).toBe('timeout = "1m"');
});

test("a project's agent is shown before it is trusted", async ({ page, project }) => {
  await page.goto(await project.serve());
  await follow(page, "Settings");
  await press(page, "Add an agent");
  for (const [label, text] of Object.entries({
    Name: "Local",
    Id: "local",
    Program: "true",
  }))
    await field(page, label).fill(text);
  await press(page, "Add an argument");
  await field(page, "Argument 1").fill("--quiet");
  await confirm(page, "Save");
  await press(page, "Review and trust");
  await see(page.getByRole("dialog"), "--quiet");
  expect((await page.getByRole("dialog").innerText()).match(/\bHOME\b/g)).toHaveLength(1);
  await confirm(page, "Trust it");
  await see(page.getByRole("region", { name: "Local" }), "Not tested");
});

test("a rule file keeps its line ends and its unsaved text, and may be blank", async ({
  page,
  project,
}) => {
  project.write("cflow.toml", '# Ours\r\ntimeout = "1m"\r\n');
  project.write("trigger-config.json", '{"triggerThreshold": 20}');
  await page.goto(`${await project.serve()}#/gate/rules`);
  const [policy, trigger] = [
    page.getByRole("region", { name: "Policy" }),
    page.getByRole("region", { name: "Trigger" }),
  ];
  await policy.getByRole("textbox").fill('# Ours\ntimeout = "2m"\n');
  await press(page, "中文");
  await press(page, "English");
  await follow(page, "Audit trail");
  await follow(page, "Policy and trigger");
  await press(policy, "Save");
  await expect.poll(() => project.read("cflow.toml")).toBe('# Ours\r\ntimeout = "2m"\r\n');

  await trigger.getByRole("textbox").fill("[");
  await press(trigger, "Save");
  await see(trigger, "it is not a JSON object");
  expect(await trigger.innerText()).not.toContain("The defaults apply");
  await trigger.getByRole("textbox").fill("");
  await press(trigger, "Save");
  await expect.poll(() => project.read("trigger-config.json")).toBe("{}\n");
});

test("the page follows a task by itself, in the command line's words", async ({
  page,
  project,
}) => {
  const facts = page.locator(".facts");
  await page.goto(`${await project.serve()}#/gate`);
  await see(page, "No tasks yet");
  startTask(project);
  await see(facts, "Not proved yet");
  writeShop(project, NEW_CODE, 180);
  finish(project);
  await see(page.locator(".index"), "Held for you");
  project.write("price.py", `${NEW_CODE}# Later.\n`);
  await see(page, "The files have changed since the tests were run.");
  expect(await page.getByRole("table").count()).toBe(0);

  project.cli(
    "flow_bypass",
    '{"sessionId": "s", "on": true, "confirmed": true, "reason": "No way to test"}',
  );
  await see(page.locator(".decision"), "covers edits that the agent has not made yet");
  await see(page.locator(".index"), "Waiting for you");
});

test("of two projects in one home, Undo names, shows and changes its own", async ({
  page,
  project,
}) => {
  const other = project.neighbour("bakery");
  startTask(project);
  startTask(other, "Price the bread");
  for (const each of [project, other]) each.write("price.py", NEW_CODE);
  await page.goto(`${await project.serve()}#/gate`);
  await press(page, "Undo changes");
  await see(page.getByRole("dialog"), project.root);
  await see(page.getByRole("dialog"), "+    return price - off");
  expect(await page.getByText("Price the bread").count()).toBe(0);
  await confirm(page, "Undo changes");
  expect([project.read("price.py"), other.read("price.py")]).toEqual([OLD_CODE, NEW_CODE]);
});

test("changes that are not shown are counted", async ({ page, project }) => {
  startTask(project);
  for (let index = 0; index < 502; index += 1) project.write(`made/${index}.txt`, "");
  await page.goto(`${await project.serve()}#/gate`);
  await see(page, "More changed files, without their diffs: 2");
  await press(page, "中文");
  await page.locator("summary", { hasText: "made/0.txt" }).click();
  await see(page.locator(".patch"), "新增，权限");
  await press(page, "English");
  await press(page, "Close the task");
  await confirm(page, "Close the task");
  await see(page, "Only the first 500");
  await press(page, "Undo changes");
  await see(page.getByRole("dialog"), "More changed files, without their diffs: 2");
  expect(await isEnabled(page.getByRole("dialog"), "Undo changes")).toBe(false);
});

test("the undo of a closed task marks later work, and leaves later files", async ({
  page,
  project,
}) => {
  startTask(project);
  project.write("price.py", NEW_CODE);
  await page.goto(`${await project.serve()}#/gate`);
  await press(page, "Close the task");
  await confirm(page, "Close the task");
  await see(page, "As they were when the task ended.");
  project.write("price.py", `${NEW_CODE}# Later.\n`);
  project.write("notes.txt", "Mine.");

  await press(page, "Undo changes");
  const dialog = page.getByRole("dialog");
  await see(dialog.locator("summary", { hasText: "price.py" }), "Has later work");
  await see(dialog, "-# Later.");
  expect(await dialog.innerText()).not.toContain("notes.txt");
  expect(await isEnabled(dialog, "Undo changes")).toBe(false);
  await field(page, "Take these back too").check();
  await confirm(page, "Undo changes");
  expect([project.read("price.py"), project.read("notes.txt")]).toEqual([OLD_CODE, "Mine."]);
});

test("served from a subfolder, the policy that applies is the one edited", async ({
  page,
  project,
}) => {
  execFileSync("git", ["init", "-q"], { cwd: project.root, env: project.env });
  project.write("cflow.toml", 'timeout = "1m"');
  const subfolder = project.neighbour("shop/web");
  try {
    await page.goto(`${await subfolder.serve()}#/gate/rules`);
    expect(await field(page, "../cflow.toml").inputValue()).toBe('timeout = "1m"');
    await field(page, "../cflow.toml").fill('timeout = "2m"');
    await press(page.getByRole("region", { name: "Policy" }), "Save");
    await expect.poll(() => project.read("cflow.toml")).toBe('timeout = "2m"');
    expect(() => subfolder.read("cflow.toml")).toThrow();
  } finally {
    await subfolder.kill();
  }
});

test("away from UTC the audit opens on today, and a damaged record hides no failure", async ({
  page,
  project,
}) => {
  // Whichever of these is on another day than UTC now, with an hour to spare.
  project.env.TZ = new Date().getUTCHours() < 11 ? "Etc/GMT+12" : "Etc/GMT-14";
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Emulation.setTimezoneOverride", { timezoneId: project.env.TZ });
  startTask(project);
  await page.goto(`${await project.serve()}#/gate`);
  await see(page.locator(".facts"), "Open");
  execFileSync("python3", ["-c", DAMAGE, join(project.env.CFLOW_HOME, "gate.sqlite")]);
  await page.locator(".facts").waitFor({ state: "detached" });
  await page.locator(".columns > .scroll .finding.bad").waitFor();

  await follow(page, "Audit trail");
  const row = page.locator("summary", { hasText: "Damaged" });
  await see(row, "Corrupt the discount");
  expect(await row.innerText()).toMatch(/#\d+/);
  const today = new Date().toLocaleDateString("sv", { timeZone: project.env.TZ });
  expect(await field(page, "Day").inputValue()).toBe(today);
});
