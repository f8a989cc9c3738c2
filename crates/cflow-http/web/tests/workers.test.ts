/** A run whose steps are on other machines. The report is a real one, with the workers put in. */

import type { Page } from "playwright-core";
import { expect } from "vitest";
import type { RunDetail, RunReport } from "@/api/types";
import { gistOf } from "@/features/runs/gist";
import { press, see } from "./support/actions";
import { test } from "./support/fixtures";
import type { Project } from "./support/project";

async function openRun(page: Page, project: Project, change: (run: RunReport) => void) {
  const steps = ["build", "pack", "note"].map((id) => ({ id, run: "true" }));
  const file = project.write("ship.json", JSON.stringify({ name: "ship", steps }));
  const { runId } = project.cli("flow", "run", file, "--json");
  await page.route(`**/api/runs/${runId}?*`, async (route) => {
    const detail: RunDetail = await (await route.fetch()).json();
    change(detail.run);
    await route.fulfill({ json: detail });
  });
  await page.goto(`${await project.serve()}#/runs/${runId}`);
}

const row = (page: Page, id: string) => page.locator(".steps summary", { hasText: id });

test("a step says which worker ran it, or is running it", async ({ page, project }) => {
  await openRun(page, project, (run) => {
    run.workers = { build: "ada", pack: "bob" };
    for (const step of run.steps) if (step.id === "pack") step.status = "running";
  });
  await see(row(page, "build"), "Ran on ada");
  await see(row(page, "pack"), "Running on bob");
  expect(await row(page, "note").innerText()).not.toContain(" on ");
  await press(page, "中文");
  await see(row(page, "build"), "曾在 ada 上运行");
  await see(row(page, "pack"), "正在 bob 上运行");
});

test("a run that waits for its workers says why, and is resumed", async ({ page, project }) => {
  let code = "";
  await openRun(page, project, (run) => {
    run.status = "waiting";
    run.findings = [{ code, severity: "hold", subject: "gpu", message: "timed out", next: "" }];
  });
  for (const [each, sentence] of Object.entries({
    WORKERS_UNREACHABLE: "The Temporal server gpu does not answer.",
    REMOTE_UNREACHABLE: "The git remote gpu cannot be reached.",
    WORKER_REFUSED: "The worker gpu runs another version",
    NO_WORKER: "No worker serves the queue gpu.",
  })) {
    code = each;
    await page.reload();
    await see(page, sentence);
    expect(await page.locator(".finding blockquote").innerText()).toBe("timed out");
    expect(await page.getByRole("button", { name: "Resume" }).count()).toBe(1);
  }
  await press(page, "中文");
  await see(page, "没有工作机为队列 gpu 提供服务。");
  const resumed = page.waitForRequest("**/resume");
  await press(page, "继续运行");
  expect((await resumed).method()).toBe("POST");
});

test("the timeline names a step's queue, its worker and what delays it", () => {
  const gist = (type: string, data: object) => gistOf({ seq: 1, at: 0, type, data });
  expect(gist("step.sent", { queue: "gpu", order: "a1" })).toBe("gpu");
  expect(gist("step.taken", { worker: "ada" })).toBe("ada");
  expect(gist("step.delayed", { code: "NO_WORKER", subject: "gpu", message: "None polls." })).toBe(
    "No worker serves the queue gpu. None polls.",
  );
});
