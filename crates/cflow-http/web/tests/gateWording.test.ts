/** What the gate really sends is enough to word its findings in Chinese. */

import type { Page } from "playwright-core";
import { expect } from "vitest";
import { follow, press } from "./support/actions";
import { test } from "./support/fixtures";
import type { Project } from "./support/project";

const REQUEST = "Please give ten percent off, and not ten dollars.";
const TESTS = `import unittest
from price import discount, tax

class Prices(unittest.TestCase):
    def test_discount(self):
        self.assertEqual(discount(100, 10), 90)
    def test_tax(self):
        self.assertEqual(tax(100), 20)
    def test_tax_again(self):
        self.assertEqual(tax(100), 20)
`;

const code = (discount: string, tax: string) =>
  `def discount(price, off):\n    return ${discount}\n\ndef tax(price):\n    return ${tax}\n`;

/** Has the gate rule on the files `edited`, and gives what the page shows of each finding. */
async function findingsInChinese(page: Page, project: Project, edited: Record<string, string>) {
  project.write("price.py", code("price - off", "price // 5"));
  project.write("test_price.py", TESTS);
  const card = {
    sessionId: "s",
    goal: "Correct the discount",
    quote: REQUEST,
    userMessages: [REQUEST],
    scope: ["price.py", "test_price.py"],
    acceptance: ["10 percent off 200 is 180"],
    files: [{ path: "price.py", line: 1 }],
    verify: { cmd: "python3 -B -m unittest" },
  };
  expect(project.cli("flow_start", JSON.stringify(card))).toMatchObject({ ok: true });
  for (const [path, text] of Object.entries(edited)) project.write(path, text);
  project.cli("flow_finish", '{"sessionId": "s"}');

  await page.goto(await project.serve());
  await follow(page, "Gate");
  await press(page, "中文");
  const findings = page.locator("li.finding", { hasText: "技术细节" });
  await findings.first().waitFor();
  // Outside code, quotations and the technical detail, no two English words stand together.
  const prose = await findings.evaluateAll((items) =>
    items.map((item) => {
      const copy = item.cloneNode(true) as Element;
      for (const part of copy.querySelectorAll("code, blockquote, details")) part.remove();
      return copy.textContent;
    }),
  );
  expect(prose.join("\n")).not.toMatch(/[a-z] [a-z]|undefined/i);
  return (await findings.allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
}

test("a failed test is quoted, and tests that fail alike are named", async ({ page, project }) => {
  const edited = { "price.py": code("price + off", "price // 4") };
  expect(await findingsInChinese(page, project, edited)).toEqual([
    expect.stringMatching(
      /test_discount 加上此改动后，它未能通过。 AssertionError: 110 != 90 修复代码；.+安装/,
    ),
    expect.stringMatching(/test_tax 加上此改动后.+ 25 != 20 \S+test_tax_again 也是如此。/),
  ]);
});

test("a path outside the scope says what was done to it", async ({ page, project }) => {
  expect(await findingsInChinese(page, project, { "notes.md": "Noted\n" })).toContainEqual(
    "notes.md 此路径被新增，而它不在范围之内。 撤回该改动；如果确属有意，请批准。 技术细节",
  );
});

test("a change that no test proves names its edits", async ({ page, project }) => {
  const edited = { "price.py": code("price * (100 - off) // 100", "price // 5") };
  expect(await findingsInChinese(page, project, edited)).toEqual([
    expect.stringMatching(/没有测试能证明此改动.+改变行为的改动：price\.py:\d \(discount\)。/),
  ]);
});
