import { expect } from "vitest";
import { confirm, field, importFlow, press, runIs, see, startTest } from "./support/actions";
import { test } from "./support/fixtures";

test("a run's form is sent by Enter, says how to give a list, and remembers", async ({
  page,
  project,
}) => {
  const properties = { tag: { type: "string" }, to: { type: "array", items: { type: "string" } } };
  await page.goto(await project.serve());
  await importFlow(page, {
    name: "send",
    input: { type: "object", properties },
    steps: [{ id: "echo", run: "cat" }],
  });
  await press(page, "Test");
  await see(page.getByRole("dialog"), "One on each line.");
  for (const key of ["a", "Shift+Enter", "b"]) await field(page, "tag").press(key);
  expect(await field(page, "tag").getAttribute("rows")).toBe("2");
  await field(page, "tag").press("Enter");
  await runIs(page, "completed");
  await press(page, "Test");
  expect(await field(page, "tag").inputValue()).toBe("a\nb");
});

test("Publish warns of an untested or unchanged draft, and gives a command that runs", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await importFlow(page, { name: "my notes", steps: [{ id: "note", value: 1 }] });
  await press(page, "Publish");
  await see(page.getByRole("dialog"), "Test it first");
  await see(page.getByRole("dialog"), "cflow-cli flow run 'my notes'");
  await confirm(page, "Cancel");
  await startTest(page);
  await runIs(page, "completed");
  await press(page, "Publish");
  await confirm(page, "Publish");
  await press(page, "Publish");
  await see(page.getByRole("dialog"), "v1 already does exactly the same");
});

test("a file is mentioned with the arrow keys, or not at all with Escape", async ({
  page,
  project,
}) => {
  project.write("notes.txt", "");
  await page.goto(await project.serve());
  await press(page, "Start from blank");
  await press(page, "Agent task");
  const task = field(page, "What should it do?");
  const files = page.getByRole("group", { name: "Matching files" });
  await task.fill("Read @no");
  await files.waitFor();
  await page.keyboard.press("Escape");
  await files.waitFor({ state: "detached" });
  await page.keyboard.press("t");
  await files.waitFor();
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  expect(await task.inputValue()).toBe("Read @{notes.txt}");
});
