/** What a person does and sees in the workbench. */

import { readFileSync } from "node:fs";
import axe from "axe-core";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";

type Scope = Page | Locator;

export const press = (scope: Scope, name: string) =>
  scope.getByRole("button", { name, exact: true }).click();
export const see = (scope: Scope, text: string) =>
  scope.getByText(text).filter({ visible: true }).first().waitFor();
export const field = (scope: Scope, label: string) => scope.getByLabel(label, { exact: true });
export const openTab = (page: Page, name: string) => page.getByRole("tab", { name }).click();
export const unfold = (page: Page, title: string) =>
  page.locator("summary", { hasText: title }).click();
export const follow = (page: Page, name: string) =>
  page.getByRole("link", { name, exact: true }).first().click();
export const step = (page: Page, title: string) =>
  page.locator(".react-flow__node", { hasText: title });
export const runIs = (page: Page, status: string) =>
  page.locator(`.run-head [data-status="${status}"]`).waitFor();
export const saved = (page: Page) => page.getByText("Saved", { exact: true }).waitFor();

export async function confirm(page: Page, name: string) {
  await press(page.getByRole("dialog"), name);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

export async function startTest(page: Page) {
  await press(page, "Test");
  await confirm(page, "Start the test");
}

/** Imports a flow of the short form from the home page. */
export async function importFlow(page: Page, flow: object) {
  await page.locator('input[accept*=".yaml"]').setInputFiles({
    name: "flow.json",
    mimeType: "application/json",
    buffer: Buffer.from(JSON.stringify(flow)),
  });
  await saved(page);
}

export async function drag(page: Page, from: Locator, to: { x: number; y: number }) {
  await from.hover();
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 5 });
  await page.mouse.up();
}

/** Fails if axe finds anything serious on the screen, in light or in dark. */
export async function expectAccessible(page: Page) {
  if (await page.evaluate(() => !("axe" in window))) await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<axe.AxeResults>(
      "axe.run({ resultTypes: ['violations'], preload: false })",
    );
    const serious = violations.filter(
      ({ impact }) => impact === "serious" || impact === "critical",
    );
    expect(
      serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`)),
    ).toEqual([]);
  }
}

export const isEnabled = (scope: Scope, name: string) =>
  scope.getByRole("button", { name, exact: true }).isEnabled();

/** Presses the button that downloads something, and gives the file's text. */
export async function downloaded(page: Page, button: Locator): Promise<string> {
  const download = page.waitForEvent("download");
  await button.click();
  return readFileSync(await (await download).path(), "utf8");
}

/** Gives the text of the draft that the page last sent to be saved. */
export function watchSaves(page: Page): () => string {
  let sent = "";
  page.on("request", (request) => {
    if (request.method() === "PUT") sent = request.postData() ?? "";
  });
  return () => sent;
}

/** A second tab at the same address that hears of no change, as if it had been asleep. */
export async function sleepingTab(page: Page): Promise<Page> {
  const other = await page.context().newPage();
  await other.route("**/api/events", () => undefined);
  await other.goto(page.url());
  await saved(other);
  return other;
}

/** Fails unless all of `target` can be seen without scrolling. */
export async function expectInView(target: Locator) {
  const share = await target.evaluate(
    (element) =>
      new Promise<number | undefined>((resolve) =>
        new IntersectionObserver(([seen]) => resolve(seen?.intersectionRatio)).observe(element),
      ),
  );
  expect(share).toBeGreaterThan(0.98);
}
