import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import {
  confirm,
  downloaded,
  expectAccessible,
  expectInView,
  field,
  follow,
  importFlow,
  openTab,
  press,
  runIs,
  see,
  startTest,
  step,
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
  expect(await page.locator(".run").innerText()).not.toMatch(/run-[0-9a-f]{12}/);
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
    steps: [
      { id: "due", value: ["Ada"] },
      { id: "pay", each: "due", run: "echo paid >> ledger; echo Sent; sleep 60" },
    ],
  });
  await startTest(page);
  await page.locator(".steps summary", { hasText: "pay [0]" }).click();
  await see(page.locator(".printed"), "Sent");
  await project.kill();
  await see(page, "cannot reach cflow");

  await page.goto(await project.serve());
  await follow(page, "Runs");
  await runIs(page, "needs-reconciliation");
  await see(page.locator(".decision"), "echo paid >> ledger");
  await see(page.locator(".decision"), "Ada");
  await see(page.locator(".decision .printed"), "Sent");
  await press(page, "Mark it as done");
  await field(page, "Its output (JSON)").fill('{"receipt": "R-17"}');
  await confirm(page, "Mark it as done");
  await see(page.getByRole("region", { name: "Result" }), "R-17");
  await see(page, "with an output that a person gave");
  expect(project.read("ledger")).toBe("paid\n");
});

test("a command's output is shown as it is printed, with its end in view", async ({
  page,
  project,
}) => {
  const wait = (file: string) => `until test -e ${file}; do sleep 0.2; done`;
  const run = `seq 100; ${wait("more")}; seq 101 200; ${wait("done")}`;
  await page.goto(await project.serve());
  await importFlow(page, { name: "count", steps: [{ id: "count", run }] });
  await startTest(page);
  await page.locator(".steps summary", { hasText: "count" }).click();
  const printed = page.locator(".printed");
  await see(printed, "100");
  project.write("more", "");
  await see(printed, "200");
  expect(
    await printed.evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight),
  ).toBeLessThan(2);
  project.write("done", "");
  await runIs(page, "completed");
});

test("a flow from the canvas lists its steps in order, and keeps Approve in view", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await press(page, "Start from blank");
  await press(page, "Add: Command");
  await field(page, "Shell command").fill(String.raw`printf '\033[32mok\033[0m\rdone\n'; seq 30`);
  await press(page, "Add: Approval");
  await startTest(page);
  await runIs(page, "waiting");
  await expectInView(page.getByRole("button", { name: "Approve" }));
  expect(await page.locator(".decision .block").textContent()).toMatch(/^ok\ndone\n1/);
  expect(await page.locator(".steps summary .clip").allInnerTexts()).toEqual([
    "Command",
    "Approval",
    "Result",
  ]);
  await page.setViewportSize({ width: 700, height: 800 });
  const offCentre = async () => {
    const [canvas, node] = [
      await page.locator(".react-flow").boundingBox(),
      await step(page, "Result").boundingBox(),
    ];
    return canvas && node && Math.abs(node.x + node.width / 2 - canvas.x - canvas.width / 2);
  };
  await expect.poll(offCentre).toBeLessThan(5);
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

test("at 700 px, one click answers one question, and the answer is shown", async ({
  page,
  project,
}) => {
  const steps = [
    { id: "first", approval: "First?" },
    { id: "second", approval: "Second?" },
    { id: "slow", needs: [], run: "until test -e done; do sleep 0.2; done", effects: [] },
  ];
  await page.setViewportSize({ width: 700, height: 800 });
  await page.goto(await project.serve());
  await importFlow(page, { name: "twice", steps });
  await startTest(page);
  const approve = page.getByRole("button", { name: "Approve" });
  await expectInView(approve);
  await follow(page, "Runs");
  await field(page, "Status").selectOption("failed");
  await see(page, "No run has this status.");
  await field(page, "Status").selectOption("waiting");
  await see(page.locator(".index a"), "Waiting for you");
  await expectInView(approve);

  // The second click of a double click, at the worst moment: as the next card appears.
  await page.evaluate(() => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector(".decision")?.textContent?.includes("Second?")) return;
      observer.disconnect();
      document.querySelector<HTMLElement>(".decision .primary")?.click();
    });
    observer.observe(document.body, { childList: true, subtree: true });
  });
  await field(page, "Note (optional)").fill("Looks right");
  await approve.click();
  await see(page.locator(".decision"), "Second?");
  await field(page, "Note (optional)").fill("Too soon");
  await expect.poll(() => approve.isEnabled()).toBe(true);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  const answers = page.getByRole("region", { name: "What people decided" });
  await see(answers, "Looks right");
  await see(answers, "Too soon");
  project.write("done", "");
  await runIs(page, "failed");
});

test("a form's refusal is at its field, and a large integer passes unchanged", async ({
  page,
  project,
}) => {
  const notes = Array.from({ length: 15 }, (_, index) => [`note${index}`, { type: "string" }]);
  const properties = {
    qty: { $ref: "#/$defs/count", title: "Quantity" },
    ...Object.fromEntries(notes),
  };
  const input = { type: "object", properties, $defs: { count: { type: "integer", minimum: 1 } } };
  await page.goto(await project.serve());
  await importFlow(page, { name: "order", input, steps: [{ id: "echo", run: "cat" }] });
  await press(page, "Test");
  await field(page, "Quantity").fill("0");
  await field(page, "note14").fill("Last");
  await press(page, "Start the test");
  await expectInView(page.getByText("Correct these: Quantity"));
  await expectInView(page.getByText("It must be at least 1."));
  await field(page, "Quantity").fill("123456789012345678901234567890");
  await confirm(page, "Start the test");
  const button = page
    .getByRole("region", { name: "Result" })
    .getByRole("button", { name: "Download" });
  expect(await downloaded(page, button.first())).toContain('"qty": 123456789012345678901234567890');
});

test("a killed batch is seen as one, resumed and cancelled", async ({ page, project }) => {
  const steps = [
    { id: "wait", run: "touch begun; until test -e go; do sleep 0.2; done", effects: [] },
    { id: "ask", approval: "Send?" },
  ];
  const flow = project.write("send.json", JSON.stringify({ name: "send", steps }));
  const inputs = project.write("to.jsonl", '{"to": "Ada"}\n{"to": "Bob"}\n');
  await page.goto(await project.serve());
  await follow(page, "Runs");
  const driver = project.start("flow", "run", flow, "--each", inputs, "--jobs", "1");
  try {
    await expect.poll(() => existsSync(join(project.root, "begun"))).toBe(true);
    await see(page.locator(".index a"), "Running");
  } finally {
    driver.kill("SIGKILL");
  }
  await see(page.locator(".index a"), "Interrupted");
  expect(await page.locator(".index a").count()).toBe(1);
  await see(page.getByRole("link", { name: /Bob/ }), "Queued");
  await expectAccessible(page);
  await press(page, "Resume the batch");
  await field(page, "Runs at a time").fill("0");
  await see(page.getByRole("dialog"), "Give a number of 1 or more.");
  await field(page, "Runs at a time").fill("2");
  await confirm(page, "Resume");
  // The server drives it, so it needs no open page.
  await page.reload();
  await see(page.getByRole("link", { name: /Ada/ }), "Running");
  await see(page.getByRole("link", { name: /Bob/ }), "Running");
  project.write("go", "");
  await see(page.getByRole("link", { name: /Bob/ }), "Waiting for you");
  await press(page, "Cancel the batch");
  await confirm(page, "Cancel the batch");
  await see(page.getByRole("link", { name: /Ada/ }), "Cancelled");
  await see(page.getByRole("link", { name: /Bob/ }), "Cancelled");
});

test("a run that waits is noticed from any page, and a batch says why a run failed", async ({
  page,
  project,
}) => {
  const steps = [
    { id: "look", run: "if grep -q Bob; then echo Nobody is home >&2; exit 1; fi" },
    { id: "ask", approval: "Send?" },
  ];
  const flow = project.write("send.json", JSON.stringify({ name: "send", steps }));
  const inputs = project.write("to.jsonl", '{"to": "Ada"}\n{"to": "Bob"}\n');
  await page.goto(await project.serve());
  await expect.poll(() => page.title()).toBe("shop · cflow");
  project.cli("flow", "run", flow, "--each", inputs, "--json");
  await page.getByTitle("A run waits for you").waitFor();
  await expect.poll(() => page.title()).toBe("A run waits for you · shop · cflow");

  await follow(page, "Runs");
  await see(page.getByRole("link", { name: /Bob/ }), "Nobody is home");
  const time = page.locator(".index a small");
  expect(await time.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  await press(page, "Cancel the batch");
  await see(page.getByRole("dialog"), "also those that wait or are queued");
  await confirm(page, "Keep it");
  await press(page, "Cancel the batch");
  await confirm(page, "Cancel the batch");
  await page.getByTitle("A run waits for you").waitFor({ state: "detached" });
});

test("a published flow's runs keep its name without a draft", async ({ page, project }) => {
  const nodes = [{ id: "done", kind: "output" }];
  const edges = [{ id: "only", from: "$entry", to: "done" }];
  const flowDraft = { flowId: "flow-1", name: "Weekly report", nodes, edges };
  const file = project.write("flow.json", JSON.stringify({ flowDraft }));
  project.cli("flow", "publish", file, "--untested", "--json");
  expect(project.cli("flow", "run", "flow-1", "--json")).toMatchObject({ ok: true });
  await page.goto(`${await project.serve()}#/runs`);
  await see(page.locator(".index a"), "Weekly report");
});
