import { expect } from "vitest";
import {
  confirm,
  downloaded,
  field,
  follow,
  importFlow,
  isEnabled,
  press,
  runIs,
  saved,
  see,
  sleepingTab,
  startTest,
  step,
} from "./support/actions";
import { test } from "./support/fixtures";

const NOTE = { name: "note", steps: [{ id: "note", value: 1 }] };

test("a stale tab neither overwrites a draft that was made anew, nor revives a deleted one", async ({
  page,
  project,
}) => {
  async function deleteDraft() {
    await follow(page, "Flows");
    await press(page, "Delete note");
    await confirm(page, "Delete note");
  }
  await page.goto(await project.serve());
  await importFlow(page, NOTE);
  const stale = await sleepingTab(page);
  await deleteDraft();
  await importFlow(page, { ...NOTE, objective: "New work" });
  await field(stale, "Name").fill("Old");
  await see(stale, "changed elsewhere");
  await press(stale, "Discard mine, and load the other");
  await expect.poll(() => field(stale, "Goal").inputValue()).toBe("New work");
  expect(await isEnabled(stale, "Undo")).toBe(false);

  await deleteDraft();
  await field(stale, "Name").fill("Ghost");
  await see(stale, "deleted elsewhere");
  await press(stale, "Discard my edit");
  await see(stale, "Try Hello World");
  expect(await stale.getByText("Ghost").count()).toBe(0);
});

test("a stale tab does not publish what has been replaced", async ({ page, project }) => {
  await page.goto(await project.serve());
  await importFlow(page, NOTE);
  await startTest(page);
  await runIs(page, "completed");
  const stale = await sleepingTab(page);
  await press(stale, "Publish");
  await stale.getByRole("dialog").waitFor();
  await field(page, "Goal").fill("Newer");
  await saved(page);
  await press(stale.getByRole("dialog"), "Publish");
  await see(stale.getByRole("dialog"), "changed elsewhere meanwhile");
  expect(JSON.stringify(project.cli("flow", "list", "--json"))).not.toContain("note");
});

test("a save or a publish is refused if another tab's save overtakes it", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await importFlow(page, NOTE);
  await startTest(page);
  await runIs(page, "completed");
  const slow = await sleepingTab(page);
  let overtake = async () => {
    await field(page, "Goal").fill("Newer");
    await saved(page);
  };
  await slow.route(/basedOn=/, async (route) => {
    await overtake();
    await route.continue();
  });
  await press(slow, "Publish");
  await press(slow.getByRole("dialog"), "Publish");
  await see(slow.getByRole("dialog"), "changed or deleted after it was read");
  expect(JSON.stringify(project.cli("flow", "list", "--json"))).not.toContain("note");

  // The draft is made anew and brought to the same revision, so only its digest tells.
  overtake = async () => {
    await follow(page, "Flows");
    await press(page, "Delete note");
    await confirm(page, "Delete note");
    await importFlow(page, NOTE);
    await field(page, "Goal").fill("Newest");
    await saved(page);
  };
  await slow.reload();
  await field(slow, "Name").fill("Late");
  await press(slow, "Discard mine, and load the other");
  await expect.poll(() => field(slow, "Goal").inputValue()).toBe("Newest");
});

test("an import asks for the file of each task", async ({ page, project }) => {
  const steps = ["one", "two"].map((id) => ({ id, agent: "default", does_file: `${id}/task.md` }));
  await page.goto(await project.serve());
  await page
    .locator('input[accept*=".yaml"]')
    .setInputFiles(project.write("flow.json", JSON.stringify({ name: "files", steps })));
  for (const { id, does_file: name } of steps) {
    expect(await isEnabled(page, "Import")).toBe(false);
    const file = project.write(name, `Task ${id}.`);
    await page.getByRole("group", { name }).locator("input").setInputFiles(file);
  }
  await confirm(page, "Import");
  await see(step(page, "one"), "Task one.");
  await see(step(page, "two"), "Task two.");
});

test("invalid text blocks Test, and with unsaved text outlasts a restart", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await importFlow(page, NOTE);
  await step(page, "note").click();
  await field(page, "Value (JSON)").fill("{oops");
  await see(page.locator(".editor-header"), "Not saved yet");
  await press(page, "Back to the flow's details");
  expect(await isEnabled(page, "Test")).toBe(false);

  await project.kill();
  await field(page, "Goal").fill("Typed while it was down");
  const reopened = await page.context().newPage();
  await page.close();
  await reopened.goto(`${await project.serve()}#/flows/note`);
  expect(await field(reopened, "Goal").inputValue()).toBe("Typed while it was down");
  await press(reopened, "Show");
  expect(await field(reopened, "Value (JSON)").inputValue()).toBe("{oops");
  await field(reopened, "Value (JSON)").fill("2");
  await saved(reopened);
  expect(await isEnabled(reopened, "Test")).toBe(true);
});

test("an import keeps its content hash, and an id is chosen and changed", async ({
  page,
  project,
}) => {
  const text = "name: write\nsteps:\n  - { id: write, agent: default, does: 写吧 }\n";
  const hashOf = (name: string, flow: string) =>
    /"contentHash":"[^"]+"/.exec(
      JSON.stringify(project.cli("flow", "check", project.write(name, flow), "--json")),
    )?.[0];
  const upload = (buffer: Buffer) =>
    page
      .locator('input[accept*=".yaml"]')
      .setInputFiles({ name: "write.yaml", mimeType: "text/yaml", buffer });
  await page.goto(await project.serve());
  await upload(Buffer.from(`\ufeff${text}`, "utf16le"));
  await see(step(page, "write"), "写吧");
  await press(page, "Export");
  const exported = await downloaded(page, page.getByRole("button", { name: "Download" }));
  expect(hashOf("out.yaml", exported) ?? "none").toBe(hashOf("in.yaml", text));

  await follow(page, "Flows");
  await upload(Buffer.from(text));
  expect(await field(page, "Id").inputValue()).toBe("write-2");
  await confirm(page, "Save");
  await step(page, "write").click();
  await field(page, "What should it do?").fill("Something else.");
  await press(page, "Back to the flow's details");
  await press(page, "Change the id");
  await field(page, "Id").fill("write");
  await press(page.getByRole("dialog"), "Save");
  await see(page, "There is already a draft");
  await field(page, "Id").fill("other");
  await confirm(page, "Save");
  await page.waitForURL(/flows\/other$/);
  await see(step(page, "write"), "Something else.");
  await follow(page, "Flows");
  await expect
    .poll(() => page.locator(".flow-cards small").allInnerTexts())
    .toEqual(["other · Steps: 2", "write · Steps: 2"]);
  await page.locator('a[href="#/flows/write"]').click();
  await see(step(page, "write"), "写吧");
});
