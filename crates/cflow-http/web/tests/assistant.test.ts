import { expect } from "vitest";
import { expectInView, field, press, saved, see, step } from "./support/actions";
import { test } from "./support/fixtures";

const stage = (name: string) => ({ kind: "cf-call", name, does: `${name} it.` });
const DRAFTED = { flowName: "Notes", summary: "One step.", stages: [stage("Gather")] };

test("a revision outlasts a reload, and is not taken for overtaken by it", async ({
  page,
  project,
}) => {
  const stages = [stage("Gather"), stage("Translate")];
  project.scriptAgent([
    { when: "Also translate", say: { message: "Added.", intent: "revise", stages } },
    { say: DRAFTED },
  ]);
  await page.goto(await project.serve());
  await field(page, "Your goal").fill("Keep notes");
  await press(page, "Draft a flow");
  await field(page, "Goal").fill("Keep good notes");
  await saved(page);
  await field(page, "Message to the assistant").fill("Also translate it");
  await press(page, "Send");
  await see(page, "Proposed change");
  await page.reload();
  await see(page, "Proposed change");
  expect(await page.getByText("You have edited the flow since").count()).toBe(0);
  await press(page, "Accept");
  await step(page, "Translate").waitFor();
  await saved(page);
  await page.reload();
  await press(page, "Undo this change");
  await step(page, "Translate").waitFor({ state: "detached" });
});

test("an agent that is set up meanwhile is noticed, asked again, and read to its last line", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await press(page, "Start from blank");
  await page.route("**/flow-agent/chat", (route) => route.abort(), { times: 1 });
  await field(page, "Message to the assistant").fill("Explain");
  await press(page, "Send");
  await page.getByRole("log").getByRole("alert").waitFor();
  await page.reload();
  await see(page, "No agent is ready yet.");

  const message = `It **only** reads src/**/a and lib/**/b.${"\nMore.".repeat(60)}\n\`\`\`sh\nmake\n\`\`\`\nRun \`it\`.`;
  project.scriptAgent([{ say: { message, intent: "answer" } }]);
  await page.evaluate(() => window.dispatchEvent(new Event("focus")));
  await page.getByText("No agent is ready yet.").waitFor({ state: "detached" });
  await press(page, "Try again");
  const marked = page.locator(".message.assistant > p").locator("strong, code");
  await expect.poll(() => marked.allInnerTexts()).toEqual(["only", "make", "it"]);

  await press(page, "Collapse the assistant");
  await page.reload();
  await press(page, "Expand the assistant");
  await expectInView(marked.last());
});
