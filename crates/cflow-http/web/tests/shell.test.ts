import { expect } from "vitest";
import {
  confirm,
  expectAccessible,
  importFlow,
  press,
  runIs,
  see,
  startTest,
} from "./support/actions";
import { test } from "./support/fixtures";

test("without the token, the app says which link to open", async ({ page, project }) => {
  await page.goto(new URL(await project.serve()).origin);
  await see(page, "Open the link that cflow printed");
});

test("Chinese reaches the canvas, the diagnostics and the runs, and is kept", async ({
  page,
  project,
}) => {
  await page.goto(await project.serve());
  await press(page, "Try Hello World");
  await press(page, "Agent task");
  await press(page, "Every route into Result");
  await press(page, "中文");
  await press(page, "检查");
  await see(page, "用一两句话描述它的任务。");
  await expectAccessible(page);
  await press(page, "撤销");
  await press(page, "测试");
  await confirm(page, "开始测试");
  await runIs(page, "completed");
  await see(page, "已完成步骤");

  await page.reload();
  await see(page, "运行记录");
  expect(await page.locator("html").getAttribute("lang")).toBe("zh-CN");
  await press(page, "English");
  await see(page, "Check result");
});

test("in Chinese, a finding keeps its facts", async ({ page, project }) => {
  await page.goto(await project.serve());
  const steps = [{ id: "try", run: "echo 'expected 180, got 190'; exit 3" }];
  await importFlow(page, { name: "facts", steps });
  await startTest(page);
  await runIs(page, "failed");
  await press(page, "中文");
  await see(page.locator(".run .finding"), "expected 180, got 190");
});
