/** Prints frame times for a large flow and a long run. `npm run measure` runs it; `npm test` does not. */

import type { Page } from "playwright-core";
import { field, follow, importFlow, openTab, press, runIs, step } from "./support/actions";
import { test } from "./support/fixtures";

const FRAMES = 180;

type Motion = "drag" | "scroll";

/** Moves the pointer or the timeline once in each frame, and reports how long the frames took. */
async function measure(page: Page, label: string, motion: Motion) {
  // The main thread's own time, which other work on the machine does not inflate.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busySeconds = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find(
      ({ name }) => name === "TaskDuration",
    )?.value ?? NaN;
  const busyBefore = await busySeconds();
  const times = await page.evaluate(
    async ([kind, frames]) => {
      const taken: number[] = [];
      for (
        let frame = 0, last = await new Promise(requestAnimationFrame);
        frame < frames;
        frame += 1
      ) {
        const place = {
          clientX: 640 + 150 * Math.sin(frame / 15),
          clientY: 400 + 100 * Math.cos(frame / 15),
          buttons: 1,
          bubbles: true,
          view: window,
        };
        if (kind === "scroll") document.querySelector(".virtual-list")?.scrollBy(0, 200);
        else document.body.dispatchEvent(new MouseEvent("mousemove", place));
        const now = await new Promise(requestAnimationFrame);
        taken.push(now - last);
        last = now;
      }
      return taken.sort((a, b) => a - b);
    },
    [motion, FRAMES] as const,
  );
  const at = (share: number) => times[Math.floor(share * FRAMES)]?.toFixed(1);
  const cpu = (((await busySeconds()) - busyBefore) * 1000) / FRAMES;
  console.log(
    `${label}: median frame ${at(0.5)} ms, 95th percentile ${at(0.95)} ms;`,
    `main thread ${cpu.toFixed(1)} ms a frame`,
  );
  await devtools.detach();
}

async function measureDrag(page: Page, label: string) {
  const dragged = step(page, "task-12-");
  const transform = () => dragged.evaluate((node) => node.style.transform);
  const start = await transform();
  await dragged.hover();
  await page.mouse.down();
  await measure(page, `${label} (${await page.locator(".step").count()} rendered)`, "drag");
  if ((await transform()) === start) throw new Error("The step did not move.");
  await page.mouse.up();
  await press(page, "Undo");
}

test("dragging a step of 500", async ({ page, project }) => {
  const name = (index: number) => `task-${index}-`;
  const steps = Array.from({ length: 500 }, (_, index) => ({
    id: name(index),
    value: index,
    needs: index < 1 ? [] : [name(Math.max(0, index - 23))],
  }));
  await page.goto(await project.serve());
  await importFlow(page, { name: "large", steps });
  await measureDrag(page, "Drag");
  await press(page, "Show everything");
  await measureDrag(page, "Drag, zoomed out");
});

test("scrolling a timeline of 10,000 events", async ({ page, project }) => {
  const flow = {
    name: "long",
    limits: { maxNodeDispatches: 6000 },
    steps: [
      { id: "list", value: Array.from({ length: 5000 }, () => 0) },
      { id: "item", each: "list", value: 1 },
    ],
  };
  project.cli("flow", "run", project.write("long.json", JSON.stringify(flow)), "--json");
  await page.goto(await project.serve());
  await follow(page, "Runs");
  await runIs(page, "completed");
  await openTab(page, "Timeline");
  await page.getByText(/Events: 10,\d{3}/).waitFor();
  await field(page, "Timeline").scrollIntoViewIfNeeded();
  await measure(page, "Scroll", "scroll");
});
