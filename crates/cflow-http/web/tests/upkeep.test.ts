import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import {
  confirm,
  field,
  follow,
  importFlow,
  press,
  runIs,
  saved,
  see,
  startTest,
} from "./support/actions";
import { test } from "./support/fixtures";

/** "你好" in GBK, as Notepad saves it on a Chinese Windows. */
const GBK = Buffer.from([0xc4, 0xe3, 0xba, 0xc3]);
const PAY = { name: "pay", steps: [{ id: "pay", run: "echo paid >> ledger; sleep 60" }] };
const textFile = (name: string, buffer: Buffer) => ({ name, mimeType: "text/plain", buffer });

test("a file that is not UTF-8 is refused, not garbled", async ({ page, project }) => {
  await page.goto(await project.serve());
  await page.locator("input[multiple]").setInputFiles(textFile("old.txt", GBK));
  await see(page, "old.txt is not UTF-8 text");
  const flow = Buffer.concat([Buffer.from("name: say\nsteps:\n  - id: ask\n    approval: "), GBK]);
  await page.locator('input[accept*=".yaml"]').setInputFiles(textFile("old.yaml", flow));
  await see(page, "old.yaml is not UTF-8 text");

  await page.locator("input[multiple]").setInputFiles(textFile("new.txt", Buffer.from("你好")));
  await page.getByRole("button", { name: "Remove new.txt" }).waitFor();
});

test("a profile needs a name of its own, and deleting the default leaves no default", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await follow(page, "Settings");
  await press(page, "Add a profile");
  await field(page, "Name").fill("Shop");
  await confirm(page, "Save");
  await press(page, "Add a profile");
  for (const name of [" ", "Shop "]) {
    await field(page, "Name").fill(name);
    await see(page, "Each profile needs a name of its own.");
  }
  await press(page, "Cancel");
  await field(page, "Default profile").selectOption({ label: "Shop" });
  await expect.poll(() => field(page, "Default profile").inputValue()).not.toBe("");
  await press(page, "Delete Shop");
  await confirm(page, "Delete Shop");
  await field(page, "Default profile").waitFor({ state: "detached" });
});

test("the page of a deleted draft leads back to the flows", async ({ page, project }) => {
  await page.goto(await project.serve());
  await press(page, "Try Hello World");
  await saved(page);
  await follow(page, "Flows");
  await press(page, "Delete Hello World");
  await confirm(page, "Delete Hello World");
  await page.goBack();
  await follow(page, "See your flows");
  await see(page, "Try Hello World");
});

test("an interrupted step is run again, and given up", async ({ page, project }) => {
  async function crashAndAnswer(answer: string) {
    await project.kill();
    await page.goto(await project.serve());
    await follow(page, "Runs");
    await press(page, answer);
  }
  await page.goto(await project.serve());
  await importFlow(page, PAY);
  await startTest(page);
  await expect.poll(() => existsSync(join(project.root, "ledger"))).toBe(true);
  await crashAndAnswer("Run it again");
  await expect.poll(() => project.read("ledger")).toBe("paid\npaid\n");
  await crashAndAnswer("Give it up");
  await runIs(page, "failed");
  expect(project.read("ledger")).toBe("paid\npaid\n");
});

test("a run whose process dies is shown as interrupted, and resumed", async ({ page, project }) => {
  await page.goto(await project.serve());
  await follow(page, "Runs");
  const driver = project.start("flow", "run", project.write("pay.json", JSON.stringify(PAY)));
  try {
    await see(page.locator(".steps"), "Running");
    await expect.poll(() => existsSync(join(project.root, "ledger"))).toBe(true);
  } finally {
    driver.kill("SIGKILL");
  }
  await runIs(page, "interrupted");
  await see(page.locator(".steps"), "Interrupted");
  await see(page, "Choose Resume to carry on.");
  expect(await page.getByText("cflow-cli runs resume").count()).toBe(0);
  await press(page, "Resume");
  await runIs(page, "needs-reconciliation");
});

test("a goal asks for an agent in plain words, and that agent gets the attachment", async ({
  page,
  project,
}) => {
  const stages = [
    {
      kind: "cf-call",
      name: "Count fruit",
      does: "Count the fruit.",
      sourceQuote: "Three pineapples",
    },
  ];
  await page.goto(await project.serve());
  await field(page, "Your goal").fill("Use my notes");
  await press(page, "Draft a flow");
  expect(await page.locator(".hero .finding").innerText()).toContain("takes an agent");

  project.scriptAgent([
    { when: "Three pineapples", say: { flowName: "Fruit", summary: "Done.", stages } },
  ]);
  await page.reload();
  await field(page, "Agent").selectOption("scripted");
  await page
    .locator("input[multiple]")
    .setInputFiles(textFile("notes.txt", Buffer.from("Three pineapples")));
  await see(page, "notes.txt");
  await field(page, "Your goal").fill("Use my notes");
  await press(page, "Draft a flow");
  await see(page, "Count fruit");
});
