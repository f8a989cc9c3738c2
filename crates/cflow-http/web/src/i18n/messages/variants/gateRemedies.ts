import { dictionary } from "../../locale";

/** What to do, for those of the gate's variants that their code's advice does not fit. */
export const gateRemedies = dictionary({
  "auditor-rejected": [
    "Have the work changed as it says, or approve if it is wrong.",
    "按其意见修改；若意见有误，请批准。",
  ],
  "ended-early": [
    "Have that failure fixed, or list the commands as separate checks in the policy.",
    "修复那个失败，或在策略中将这些命令列为单独的检查项。",
  ],
  "hidden-not-found": [
    "Give them the paths at which the project's test runner looks.",
    "将它们放到项目的测试程序会查找的路径下。",
  ],
  "kind-edits-behaviour": [
    "Have those edits taken back, or make the kind of change “Behaviour”, with a test. If the file holds no behaviour, give it a role under `[roles]` in the policy.",
    "撤回这些改动，或将改动类型改为“行为改动”并添加测试。若该文件与行为无关，可在策略的 `[roles]` 中为它指定角色。",
  ],
  "kind-is-another": ["Have the kind of change set to “{actual}”.", "将改动类型改为“{actual}”。"],
  "no-junit-report": [
    "Have it write one there, or correct `report` in the policy.",
    "让它把报告写到该位置，或修正策略中的 `report`。",
  ],
  "no-new-test-fails": [
    "Have a test added that shows the fault. For tests that pass, the kind of change is “Tests only”.",
    "添加一个能暴露该问题的测试。若测试本就应当通过，改动类型应为“仅测试”。",
  ],
  "not-reached": [
    "Have that failure fixed, or list the commands as separate checks in the policy.",
    "修复那个失败，或在策略中将这些命令列为单独的检查项。",
  ],
  "not-started": [
    "Activate the project's environment or install what it needs, or use a command that works here.",
    "激活项目的环境或安装它所需的程序，或改用能在本机运行的命令。",
  ],
  "nothing-loads": [
    "Install what the tests need, or use a command that works here.",
    "安装测试所需的内容，或改用能在本机运行的命令。",
  ],
  "passes-unexpectedly": ["Have the mark removed.", "去掉该标记。"],
  "pins-not-installed": [
    "Run `{command}` in `{folder}`, and have the change checked again. With `setup` in the policy, cflow does that itself.",
    "在 `{folder}` 中运行 `{command}`，再重新检查。在策略中设置 `setup` 后，cflow 会自行安装。",
  ],
  "scope-entry-leaves": ["Name only paths that lie in the project.", "只填写项目之内的路径。"],
  "staged-outside-scope": [
    "Take the change out of git's index with `git restore --staged`, or approve if it is meant.",
    "用 `git restore --staged` 将该改动移出暂存区；如果确属有意，请批准。",
  ],
  "tests-out-of-sight": [
    "Have the test runner write JUnit XML into the project.",
    "让测试程序把 JUnit XML 写到项目里。",
  ],
  "variables-dropped": [
    "Have it keep the environment that it is given.",
    "让它保留传给它的环境变量。",
  ],
});
