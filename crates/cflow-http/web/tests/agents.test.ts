import { join } from "node:path";
import { expect } from "vitest";
import {
  confirm,
  field,
  follow,
  importFlow,
  press,
  runIs,
  saved,
  see,
  startTest,
} from "./support/actions";
import { test } from "./support/fixtures";

const manifest = (id: string, more?: object) => ({
  schemaVersion: 1,
  id,
  name: id,
  backend: "acp",
  command: "true",
  ...more,
});
const ASK = { name: "ask", steps: [{ id: "ask", agent: "scripted", does: "Answer." }] };

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("saving an agent leaves other agents, hand edits and odd arguments as they are", async ({
  page,
  project,
}) => {
  const team = JSON.stringify([manifest("ann"), manifest("bob")]);
  const args = ["two\nlines", "", " padded "];
  project.write(".cflow/agents.d/team.json", team);
  project.write(".cflow/agents.d/solo.json", JSON.stringify(manifest("solo", { args })));
  await page.goto(await project.serve());
  await follow(page, "Settings");
  await press(page, "Add an agent");
  await see(page.getByRole("dialog"), "is taken from .cflow/agents.d");
  for (const label of ["Name", "Id", "Program"]) await field(page, label).fill("team");
  await press(page.getByRole("dialog"), "Save");
  await see(page, "already holds something else");
  expect(project.read(".cflow/agents.d/team.json")).toBe(team);
  await press(page, "Cancel");

  await field(page, "Default agent").selectOption("solo");
  await press(page, "Edit solo");
  await field(page, "Argument 1").waitFor();
  project.write(
    ".cflow/agents.d/solo.json",
    JSON.stringify(manifest("solo", { args, model: "by-hand" })),
  );
  await press(page.getByRole("dialog"), "Save");
  await see(page, "has changed meanwhile, so nothing was saved");
  await press(page, "Cancel");
  await press(page, "Edit solo");
  await press(page, "Add an argument");
  await field(page, "Argument 4").fill("--new");
  await field(page, "Turned on").uncheck();
  await confirm(page, "Save");
  expect(JSON.parse(project.read(".cflow/agents.d/solo.json"))).toEqual(
    manifest("solo", { model: "by-hand", args: [...args, "--new"], enabled: false }),
  );
  await see(page.getByRole("region", { name: "solo" }), "Turned off");
  await see(page, "The default agent is turned off");
  await press(page, "Delete solo");
  await see(page, "Its manifest is removed");
  project.write(".cflow/agents.d/solo.json", JSON.stringify(manifest("solo")));
  await press(page.getByRole("dialog"), "Delete solo");
  await see(page, "so it was not deleted");
  await press(page, "Cancel");
  await press(page, "Delete solo");
  await confirm(page, "Delete solo");
  await expect.poll(() => field(page, "Default agent").inputValue()).toBe("");
});

test("an agent's sign-in, trace and cost are shown, and so is that it was turned off", async ({
  page,
  project,
}) => {
  const error = { code: -32000, message: "Authentication required" };
  project.scriptAgent([{ first: [{ error }], say: {} }]);
  await page.goto(await project.serve());
  await importFlow(page, ASK);
  await startTest(page);
  await runIs(page, "failed");
  await see(page.locator(".run"), "scripted login");

  const update = {
    sessionUpdate: "tool_call",
    toolCallId: "1",
    title: "Read the notes",
    kind: "read",
    status: "completed",
  };
  const usage = { input: 1000, output: 234, cost: 0.25 };
  project.scriptAgent([{ first: [{ update }, { usage }], say: { text: "Yes." } }]);
  await startTest(page);
  await runIs(page, "completed");
  await see(page.locator(".facts"), "1,234");
  await see(page.locator(".facts"), "$0.25");
  await page.locator(".steps summary", { hasText: "ask" }).click();
  await see(page.locator(".traces"), "Read the notes");

  await press(page, "Publish");
  await confirm(page, "Publish");
  project.write(
    ".cflow/agents.d/off.json",
    JSON.stringify(manifest("scripted", { enabled: false })),
  );
  await press(page, "Refresh");
  await press(page, "Run");
  await see(page.getByRole("dialog"), "turned off or deleted since");
});

test("the assistant goes on while the page is left, can be stopped, and moves nobody", async ({
  page,
  project,
}) => {
  const go = join(project.root, "go");
  const stages = [{ kind: "cf-call", name: "Count", does: "Count." }];
  project.scriptAgent([
    { when: "Take your time", first: [{ sleep: 600 }], say: {} },
    {
      first: [{ sh: `until test -e ${go}; do sleep 0.1; done` }],
      say: { flowName: "Counting", summary: "Done.", stages },
    },
  ]);
  await page.goto(await project.serve());
  await field(page, "Your goal").fill("Count things");
  await press(page, "Draft a flow");
  await press(page, "Try Hello World");
  await saved(page);
  project.write("go", "");
  await see(page, "“Counting” is drafted");
  expect(page.url()).toContain("cflow-demo");

  await field(page, "Message to the assistant").fill("Take your time");
  await press(page, "Send");
  await follow(page, "Runs");
  await page.goBack();
  await expect.poll(() => project.agentProcesses().filter(isAlive)).toHaveLength(1);
  await press(page, "Stop");
  await see(page, "Stopped.");
  await expect.poll(() => project.agentProcesses().filter(isAlive)).toEqual([]);
});
