import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";
import { test as base, expect } from "vitest";
import { Project } from "./project";

const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function chromiumPath(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = folders
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
    .find(existsSync);
  if (!found) throw new Error("The browser tests need Chromium on PATH.");
  return found;
}

export const test = base.extend<{ browser: Browser; project: Project; page: Page }>({
  browser: [
    async ({}, provide) => {
      const browser = await chromium.launch({ executablePath: chromiumPath(), args: OFFLINE });
      await provide(browser);
      await browser.close();
    },
    { scope: "file" },
  ],
  project: async ({}, provide) => {
    const project = new Project();
    await provide(project);
    await project.remove();
  },
  /** A page on which an uncaught error, a policy breach or a request to elsewhere fails the test. */
  page: async ({ browser }, provide) => {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 800 },
      locale: "en-US",
      reducedMotion: "reduce",
    });
    const faults: string[] = [];
    context.setDefaultTimeout(30_000);
    context.on("weberror", (error) => faults.push(String(error.error())));
    context.on(
      "console",
      (message) =>
        message.text().includes("Content Security Policy") && faults.push(message.text()),
    );
    context.on(
      "request",
      (request) =>
        /^(blob:|data:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()),
    );
    const page = await context.newPage();
    await provide(page);
    // A page may be asking for a stubbed answer just as its test ends.
    if (!page.isClosed()) await page.unrouteAll({ behavior: "ignoreErrors" });
    await context.close();
    expect(faults).toEqual([]);
  },
});
