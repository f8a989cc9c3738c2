import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import {
  drag,
  field,
  importFlow,
  press,
  runIs,
  saved,
  see,
  startTest,
  step,
} from "./support/actions";
import { test } from "./support/fixtures";

const chain = (...ids: string[]) => ({ name: "chain", steps: ids.map((id) => ({ id, value: 1 })) });
const route = (page: Page, name: string) => page.getByRole("group", { name, exact: true });
const offered = (list: Locator) => list.locator("option").allInnerTexts();

async function boxOf(target: Locator) {
  const box = await target.boundingBox();
  if (!box) throw new Error("It is not on the screen.");
  return box;
}

async function dropOnStep(page: Page, from: string, to: string) {
  // Hovering waits until the canvas has come to rest.
  await step(page, to).hover();
  const { x, y, width, height } = await boxOf(step(page, to));
  await drag(page, step(page, from).locator(".source"), {
    x: x + width * 0.8,
    y: y + height * 0.7,
  });
}

test("a connection can be dropped anywhere on a step, but not on an earlier one", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await importFlow(page, chain("first", "second", "third"));
  await dropOnStep(page, "third", "first");
  await see(page, "a flow cannot go back");
  await dropOnStep(page, "first", "third");
  await route(page, "first → third").waitFor({ state: "attached" });
  expect(await route(page, "third → first").count()).toBe(0);
});

test("steps are connected by keyboard, and only those that fit are offered", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await importFlow(page, chain("first", "second", "third", "fourth"));
  await step(page, "second").press("Enter");
  await page.locator("summary", { hasText: "Connections" }).press("Enter");
  expect((await offered(field(page, "Also gets the output of"))).slice(1)).toEqual(["first"]);
  expect((await offered(field(page, "Connect to"))).slice(1)).toEqual([
    "third",
    "fourth",
    "Result",
  ]);
  await field(page, "Connect to").focus();
  for (const key of ["ArrowDown", "ArrowDown", "Tab", "Enter"]) await page.keyboard.press(key);
  await route(page, "second → fourth").press("Enter");
  expect(await page.locator(".react-flow__edge").count()).toBe(6);
  const outline = route(page, "second → fourth").evaluate(
    (it) => getComputedStyle(it).outlineStyle,
  );
  expect(await outline).toBe("none");
});

test("the whole flow is shown clear of the tools, and the zoom buttons cover what is under them", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await importFlow(page, chain(..."abcdefghij"));
  await press(page, "Show everything");
  await expect.poll(async () => (await boxOf(step(page, "Result"))).y).toBeLessThan(760);
  const tools = await boxOf(route(page, "Canvas tools"));
  expect((await boxOf(step(page, "Start"))).y).toBeGreaterThan(tools.y + tools.height);
  const zoom = page.locator(".react-flow__controls");
  expect(await zoom.evaluate((it) => getComputedStyle(it).backgroundColor)).toMatch(/^rgb\(/);
});

test("new steps get names of their own, lose a corrected problem, and are found from a failure", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await press(page, "Start from blank");
  await press(page, "Add: Command");
  await field(page, "Shell command").fill("exit 1");
  await press(page, "Add: Command");
  await press(page, "Check");
  await see(step(page, "Command 2"), "Problems: 1");
  await field(page, "Shell command").fill("true");
  await see(page, "No problems found");
  await see(step(page, "Command 2"), "true");

  await startTest(page);
  await runIs(page, "failed");
  await press(page, "Show step");
  await expect.poll(() => field(page, "Shell command").inputValue()).toBe("exit 1");
});

test("in a narrow window, an edit does not shift the editor and a double click opens a step", async ({
  page,
  project,
}) => {
  await page.setViewportSize({ width: 700, height: 700 });
  await page.goto(await project.serve());
  await importFlow(page, chain("first"));
  const { y } = await boxOf(page.locator(".canvas"));
  await field(page, "Name").fill("A name that is far too long for the header of a narrow window");
  await saved(page);
  expect(await boxOf(page.locator(".canvas"))).toMatchObject({ y });

  await press(page, "Expand the assistant");
  await step(page, "first").dblclick();
  await field(page, "Value (JSON)").waitFor();
});
