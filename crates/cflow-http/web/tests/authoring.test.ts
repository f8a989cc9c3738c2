import { expect } from "vitest";
import {
  confirm,
  downloaded,
  drag,
  expectAccessible,
  field,
  follow,
  importFlow,
  openTab,
  press,
  runIs,
  saved,
  see,
  sleepingTab,
  startTest,
  step,
} from "./support/actions";
import { test } from "./support/fixtures";

test("Hello World goes from an empty folder through check, test and publish to a run", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await see(page, "No agent is ready yet.");
  expect(page.url()).not.toContain("token");
  await expectAccessible(page);

  await press(page, "Try Hello World");
  await press(page, "Check");
  await see(page, "No problems found");
  await press(page, "Publish");
  await press(page.getByRole("dialog"), "Publish");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  await expectAccessible(page);
  await press(page.getByRole("dialog"), "Cancel");

  await startTest(page);
  await runIs(page, "completed");
  await step(page, "Choose a theme").locator('.step[data-status="completed"]').waitFor();
  await press(page, "Publish");
  await confirm(page, "Publish");
  await see(page, "Published as v1");

  await press(page, "Run");
  await field(page.getByRole("dialog"), "Name").fill("Ada");
  await field(page, "Page style").selectOption("plain");
  await confirm(page, "Start the run");
  await see(page.getByRole("region", { name: "Result" }), "Ada");
  await step(page, "Choose a theme").click();
  await expectAccessible(page);

  await field(page, "What should it do?").fill("Choose a bold theme.");
  await openTab(page, "Versions");
  await press(page, "Compare");
  await see(page.getByRole("dialog"), "+ Task: Choose a bold theme.");
  await confirm(page, "Put v1 in the draft");
  await see(step(page, "Choose a theme"), "Choose a title");
  await saved(page);
});

test("a described goal becomes a flow that is edited, revised and run", async ({
  page,
  project,
}) => {
  const stages = [
    { kind: "cf-call", name: "Gather notes", does: "Gather the notes of the week." },
    { kind: "cf-call", name: "Write summary", does: "Summarise the notes." },
  ];
  project.scriptAgent([
    {
      when: "Also translate",
      say: {
        message: "I added a translation.",
        intent: "revise",
        stages: [...stages, { kind: "cf-call", name: "Translate", does: "Translate it." }],
      },
    },
    {
      when: "flowName",
      say: { flowName: "Weekly summary", summary: "Two steps will do.", stages },
    },
    { say: { text: "A quiet week." } },
  ]);
  project.write("notes.txt", "Nothing happened.");
  await page.goto(await project.serve());
  await follow(page, "Settings");
  await press(page.getByRole("region", { name: "Scripted" }), "Test");
  await page
    .getByRole("region", { name: "Scripted" })
    .locator('[data-status="available"]')
    .waitFor();
  await field(page, "Default agent").selectOption("scripted");
  await expectAccessible(page);

  await follow(page, "Flows");
  await field(page, "Your goal").fill("Summarise my week");
  await press(page, "Draft a flow");
  await see(page, "Two steps will do.");

  await field(page, "Message to the assistant").fill("Also translate it");
  await press(page, "Send");
  await see(page.getByRole("region", { name: "Proposed change" }), "Write summary → Translate");
  expect(await step(page, "Translate").count()).toBe(0);
  await expectAccessible(page);
  await press(page, "Accept");
  await step(page, "Translate").waitFor();
  await press(page, "Undo this change");
  await step(page, "Translate").waitFor({ state: "detached" });
  await press(page, "Accept");

  await step(page, "Gather notes").click();
  await field(page, "What should it do?").fill("Read @not");
  await press(page, "notes.txt");
  await press(page, "Agent task");
  await field(page, "Name").fill("Proofread");
  await press(page, "Check");
  await see(step(page, "Proofread"), "Problems: 1");
  await field(page, "What should it do?").fill("Correct the spelling.");
  await page.getByText("More guidance").click();
  await press(page, "Publish to the library");
  await see(page, "It is in the library now.");
  await openTab(page, "Library");
  await page.getByRole("button", { name: /^Proofread v/ }).click();
  await see(page, "uses a published capability");
  await startTest(page);
  await runIs(page, "completed");
  await see(page.getByRole("region", { name: "Result" }), "A quiet week.");

  await page.reload();
  await see(page, "I added a translation.");
  await see(step(page, "Gather notes"), "Read @{notes.txt}");
});

test("the canvas is worked by mouse and keyboard, and keeps its layout", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await importFlow(page, {
    name: "pair",
    steps: [
      { id: "first", value: 1 },
      { id: "second", value: 2 },
    ],
  });
  const placeOf = (title: string) => step(page, title).evaluate((node) => node.style.transform);
  const edges = page.locator(".react-flow__edge");

  const start = await placeOf("first");
  await drag(page, step(page, "first"), { x: 450, y: 260 });
  await expect.poll(() => placeOf("first")).not.toBe(start);
  await press(page, "Undo");
  await expect.poll(() => placeOf("first")).toBe(start);

  await step(page, "second").press("Enter");
  await page.keyboard.press("Delete");
  await expect.poll(() => edges.count()).toBe(2);
  await page.keyboard.press("Control+z");
  await expect.poll(() => edges.count()).toBe(3);

  await page
    .locator(".react-flow__node-entry .source")
    .dragTo(step(page, "second").locator(".target"));
  await expect.poll(() => edges.count()).toBe(4);

  await step(page, "first").press("Enter");
  await page.keyboard.press("ArrowRight");
  await expect.poll(() => placeOf("first")).not.toBe(start);
  const moved = await placeOf("first");
  await page.getByRole("separator", { name: "Resize the side panel" }).press("ArrowRight");
  await press(page, "Collapse the assistant");
  await saved(page);
  await page.reload();
  expect(await placeOf("first")).toBe(moved);
  expect(await field(page, "the side panel").boundingBox()).toMatchObject({ width: 326 });
  await press(page, "Expand the assistant");

  await press(page, "Export");
  const button = page.getByRole("button", { name: "Download" });
  expect(await downloaded(page, button)).toContain("second");
});

test("every kind of step can be set up from blank, and compiles", async ({ page, project }) => {
  await page.goto(await project.serve());
  await press(page, "Start from blank");
  await press(page, "Add: Command");
  await field(page, "Shell command").fill("echo hello");
  for (const title of ["Gate", "Retries and time", "Contracts", "Repeat and isolate"])
    await page.locator("summary", { hasText: title }).click();
  await field(page, "Tries").fill("3");
  await press(page.getByRole("group", { name: "The output must have" }), "Add a field");
  await field(page, "Accept the change only if tests prove it").check();
  await field(page, "What may change").fill("src\ntests");
  await expectAccessible(page);
  await press(page, "Add: Read documents");
  await field(page, "Files, folders or patterns").fill("*.txt");
  await press(page, "Add: Approval");
  await openTab(page, "Library");
  await page.getByRole("button", { name: /^Fixed value/ }).click();
  await press(page, "Add: Join");
  await press(page, "Add: Branch");
  await field(page, "Field that names the case").fill("size");
  await field(page, "Case").first().fill("large");
  await press(page, "Check");
  await see(page, "No problems found");
});

test("two tabs that edit one draft get a conflict, and neither edit is lost", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await press(page, "Try Hello World");
  await saved(page);
  const other = await sleepingTab(page);

  await field(page, "Name").fill("Mine");
  await saved(page);
  await field(other, "Name").fill("Theirs");
  await see(other, "changed elsewhere");
  await press(other, "Save mine as a copy");
  await other.getByRole("heading", { name: "Theirs (copy)" }).waitFor();
  await follow(other, "Flows");
  await see(other, "Mine");
  await expectAccessible(other);
});

test("a step's route is asked for, and the run keeps to the picture", async ({ page, project }) => {
  await page.goto(await project.serve());
  await importFlow(page, {
    name: "fork",
    limits: { maxNodeDispatches: 20 },
    steps: [
      { id: "try", run: "exit 1", on_failure: "continue" },
      { id: "pick", branch: { on: "input.go", cases: ["yes", "no"], default: "yes" } },
      { id: "ask", when: "yes", approval: "Go?" },
    ],
  });
  await see(page.locator(".canvas"), "even on failure");
  expect(await page.locator(".on-failure").count()).toBe(0);
  await press(page, "Add: Command");
  await expectAccessible(page);
  await press(page.getByRole("dialog"), "ask → Result");
  await field(page, "Name").fill("Deploy");
  await press(page, "Check");
  await see(page.locator(".drawer"), "“Shell command” is blank.");
  await see(page.locator(".drawer"), "Deploy");
  await field(page, "Shell command").fill("echo deployed");

  await page.locator("summary", { hasText: "Repeat and isolate" }).click();
  await field(page, "Run once for each item of a list").check();
  await see(page, "A run stops after 20 steps");
  await field(page, "Run once for each item of a list").uncheck();
  await startTest(page);
  await runIs(page, "waiting");
  expect(await step(page, "Deploy").locator(".step").getAttribute("data-status")).toBe("pending");
});

test("Check does not call a flow ready while its agent is missing", async ({ page, project }) => {
  await page.goto(await project.serve());
  await importFlow(page, { name: "ask", steps: [{ id: "ask", agent: "nobody", does: "Answer." }] });
  await press(page, "Check");
  await see(page.locator(".drawer"), "set this one up in Settings");
  expect(await page.locator(".drawer").innerText()).not.toMatch(/ready to test|cflow-cli/);
});

test("versions are compared from the older to the newer", async ({ page, project }) => {
  for (const effects of [undefined, []]) {
    const flow = { name: "list", steps: [{ id: "list", run: "ls", effects }] };
    project.cli(
      "flow",
      "publish",
      project.write("list.json", JSON.stringify(flow)),
      "--untested",
      "--json",
    );
  }
  await page.goto(await project.serve());
  await press(page, "Open as a draft");
  await openTab(page, "Versions");
  await page.getByRole("button", { name: "Compare" }).first().click();
  const others = field(page, "Compare with").locator("option");
  await expect.poll(() => others.allInnerTexts()).toEqual(["The draft", "v1"]);
  await field(page, "Compare with").selectOption({ label: "v1" });
  await see(page, "From v1 to v2");
  await see(page, "+ May: Nothing");
});
