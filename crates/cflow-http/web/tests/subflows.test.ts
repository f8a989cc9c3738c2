import { expect } from "vitest";
import type { FlowSource } from "@/api/types";
import { difference } from "@/flow/difference";
import { copyOf } from "@/flow/revisions";
import { replaceCopy } from "@/flow/subflows";
import { removeStep } from "@/flow/wiring";
import {
  confirm,
  field,
  follow,
  importFlow,
  isEnabled,
  openTab,
  press,
  runIs,
  saved,
  see,
  startTest,
  step,
} from "./support/actions";
import { test } from "./support/fixtures";
import { flow, flowOf, plain } from "./support/flows";
import type { Project } from "./support/project";

const writeFlow = (project: Project, path: string, name: string, ...steps: object[]) =>
  project.write(path, JSON.stringify({ name, steps }));

test("a kept copy stays while a step runs it, and shows in a difference", () => {
  const callers = ["a", "b"].map((id) => ({ ...plain(id), toolInput: { flow: "in.yaml" } }));
  const bare = flowOf(callers, "$entry a", "a b", "b output");
  const keeping = (copy: FlowSource) => ({
    ...bare,
    flowDraft: { ...bare.flowDraft, subflows: { "in.yaml": copy } },
  });
  const source = keeping(flow);
  for (const kept of [removeStep("a")(source), copyOf(source, "other", "Other")])
    expect(kept.flowDraft.subflows).toEqual({ "in.yaml": flow });
  expect(removeStep("b")(removeStep("a")(source)).flowDraft.subflows).toBeUndefined();

  const { nodes, subflows } = replaceCopy("in.yaml", "in")(source).flowDraft;
  expect(nodes.map((node) => node.toolInput)).toEqual([{ flow: "in" }, { flow: "in" }, undefined]);
  expect(subflows).toBeUndefined();

  const cfDrafts = flow.cfDrafts.map((task) => ({ ...task, does: "Burn it." }));
  expect(difference(source, keeping({ ...flow, cfDrafts }))).toMatchObject([
    { title: "in.yaml › Write", patch: "- Task: Write it.\n+ Task: Burn it." },
  ]);
});

test("a published flow is added as a step, and runs in rounds", async ({ page, project }) => {
  const run =
    "echo x >> rounds; [ $(wc -l < rounds) = 2 ] && echo '{\"state\": \"done\"}' || echo '{}'";
  project.cli(
    "flow",
    "publish",
    writeFlow(project, "tick.json", "tick", { id: "tick", run }),
    "--untested",
    "--json",
  );
  await page.goto(await project.serve());
  await importFlow(page, { name: "outer", steps: [{ id: "seed", value: {} }] });
  await openTab(page, "Library");
  await page.getByRole("button", { name: /^Run a flow/ }).click();
  await openTab(page, "Details");
  await field(page, "Flow to run").selectOption("tick");
  await field(page, "Version").selectOption("v1");
  // The rounds must take the place of the private copy, or the check would refuse them.
  await field(page, "How it runs").selectOption("isolated");
  await field(page, "How it runs").selectOption("In rounds");
  await field(page, "Field that ends the rounds").fill("state");
  await field(page, "Value that ends them (JSON)").fill('"done"');
  await press(page, "Test");
  await see(page.getByRole("dialog"), "can change files or run commands");
  await confirm(page, "Start the test");
  await runIs(page, "completed");
  await see(page.locator(".steps summary"), "Round 2");
  await page.locator(".steps summary", { hasText: "Run a flow" }).click();
  await follow(page, "Round 1");
  await see(page.getByRole("region", { name: "Result" }), "{}");
  await follow(page, "Back to the outer run");
  await page.getByRole("heading", { name: "outer" }).waitFor();
});

test("an import asks for nested files, and a copy gives way to the published flow", async ({
  page,
  project,
}) => {
  const files = {
    "in/middle.json": writeFlow(project, "in/middle.json", "middle", {
      id: "call",
      flow: "leaf.json",
    }),
    "in/leaf.json": writeFlow(project, "in/leaf.json", "leaf", {
      id: "deep",
      agent: "absent",
      does_file: "./task.md",
    }),
    "in/task.md": project.write("in/task.md", "Go deep."),
  };
  const outer = writeFlow(project, "outer.json", "outer", { id: "call", flow: "in/middle.json" });
  await page.goto(await project.serve());
  await page.locator('input[accept*=".yaml"]').setInputFiles(outer);
  for (const [name, file] of Object.entries(files)) {
    expect(await isEnabled(page, "Import")).toBe(false);
    await page.getByRole("group", { name }).locator("input").setInputFiles(file);
  }
  await confirm(page, "Import");
  await field(page, "Goal").fill("Edited since");
  await saved(page);
  await page.reload();

  // The problem is two copies down, and is marked on the step that leads there.
  await press(page, "Check");
  await see(step(page, "call"), "absent");
  await step(page, "call").click();
  await see(page, "This draft keeps a copy");
  const published = writeFlow(project, "new.json", "middle", { id: "say", value: "published" });
  project.cli("flow", "publish", published, "--untested", "--json");
  await page.reload();
  await step(page, "call").click();
  await press(page, "Drop it for the published flow");
  await startTest(page);
  await see(page.getByRole("region", { name: "Result" }), "published");
});

test("questions two flows down are answered from the outer run", async ({ page, project }) => {
  writeFlow(project, "leaf.json", "leaf", { id: "ask", approval: "Send it?" });
  writeFlow(project, "middle.json", "middle", { id: "send", flow: "leaf.json" });
  const outer = writeFlow(
    project,
    "outer.json",
    "outer",
    { id: "names", value: ["Ada", "Bob"] },
    { id: "items", flow: "middle.json", each: "names", on_failure: "continue" },
  );
  project.cli("flow", "run", outer, "--json");
  await page.goto(`${await project.serve()}#/runs`);
  const card = (item: number) =>
    page.locator(".decision", { hasText: `items [${item}] › send › ask` });
  await see(card(1).locator("pre"), "Bob");
  expect(await page.locator(".decision").count()).toBe(2);
  expect(await page.locator(".index a").count()).toBe(1);
  await field(card(1), "Note (optional)").fill("Not Bob");
  await press(card(1), "Reject");
  await card(1).waitFor({ state: "detached" });
  await press(card(0), "Approve");
  await runIs(page, "completed");
  const result = page.getByRole("region", { name: "Result" });
  await see(result, "Ada");
  await see(result, "Not Bob");
});
