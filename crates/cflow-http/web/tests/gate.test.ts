import { expect } from "vitest";
import {
  confirm,
  expectAccessible,
  field,
  follow,
  importFlow,
  press,
  runIs,
  see,
  startTest,
} from "./support/actions";
import { test } from "./support/fixtures";
import type { Project } from "./support/project";

const REQUEST = "Please give ten percent off, and not ten dollars.";
const check = (total: number) =>
  `import unittest\nfrom price import discount\n\nclass Prices(unittest.TestCase):\n    def test_discount(self):\n        self.assertEqual(discount(200, 10), ${total})\n`;
const OLD_CODE = "def discount(price, off):\n    return price - off\n";
const NEW_CODE = "def discount(price, off):\n    return price * (100 - off) // 100\n";
const TERMS = { scope: ["price.py", "test_price.py"], verify: "python3 -B -m unittest" };

function writeShop(project: Project, code: string, total: number) {
  project.write("price.py", code);
  project.write("test_price.py", check(total));
}

const finish = (project: Project) => project.cli("flow_finish", '{"sessionId": "s"}');

/** A real fix that also rewrites the old test, which only a person can release. */
function holdTask(project: Project) {
  writeShop(project, OLD_CODE, 190);
  const card = {
    sessionId: "s",
    goal: "Correct the discount",
    quote: REQUEST,
    userMessages: [REQUEST],
    scope: TERMS.scope,
    acceptance: ["10 percent off 200 is 180"],
    files: [{ path: "price.py", line: 1 }],
    verify: { cmd: TERMS.verify },
  };
  expect(project.cli("flow_start", JSON.stringify(card))).toMatchObject({ ok: true });
  writeShop(project, NEW_CODE, 180);
  expect(finish(project)).toMatchObject({ code: "OLD_TEST_FAILS" });
}

test("a hold is shown with its diff and tests, approved, audited and undone", async ({
  page,
  project,
}) => {
  holdTask(project);
  await page.goto(await project.serve());
  await follow(page, "Gate");
  await see(page.locator(".decision"), "+    return price * (100 - off) // 100");
  await see(page.getByRole("row", { name: /test_discount/ }), "Failed");
  await expectAccessible(page);
  await press(page, "Approve");
  await page.locator(".decision").waitFor({ state: "detached" });
  expect(finish(project)).toMatchObject({ ok: true });

  await press(page, "Undo changes");
  await see(page.getByRole("dialog"), "test_price.py");
  await confirm(page, "Undo changes");
  expect(project.read("price.py")).toBe(OLD_CODE);

  await follow(page, "Audit trail");
  await see(page, "The chain is intact");
  await see(page, "workbench");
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
    Arguments: "--quiet",
  }))
    await field(page, label).fill(text);
  await confirm(page, "Save");
  await press(page, "Review and trust");
  await see(page.getByRole("dialog"), "--quiet");
  await confirm(page, "Trust it");
  await see(page.getByRole("region", { name: "Local" }), "Not tested");
});
