import { dictionary } from "@/i18n/locale";

export const t = dictionary({
  openRun: ["Open the run", "打开运行"],
  runGoesOn: [
    "This task belongs to a run that has not ended. Approve, reject or cancel there.",
    "此任务所属的运行尚未结束。请在该运行中批准、拒绝或取消。",
  ],
  tasks: ["Tasks", "任务"],
  audit: ["Audit trail", "审计记录"],
  rules: ["Policy and trigger", "策略与触发"],
  noTasks: ["No tasks yet", "暂无任务"],
  noTasksBody: [
    "When an agent works under the gate, its change and the proof for it show up here.",
    "智能体在门禁下工作时，其改动和证明会显示在这里。",
  ],
  state: ["State", "状态"],
  ruling: ["Ruling", "裁定"],
  proof: ["Proof", "证明"],
  dispatches: ["Dispatches", "派发次数"],
  scope: ["Scope", "范围"],
  gaveUp: ["The agent gave up: {reason}", "智能体已放弃：{reason}"],
  decide: ["Only a person can release this", "只有人工才能放行"],
  decideBody: [
    "Your approval lasts until the tests or the edits that it is about change.",
    "你的批准在相关的测试或改动再次变化之前一直有效。",
  ],
  evidence: [
    "A pass is evidence, not correctness: the code may be wrong where no test looks.",
    "通过只是证据，不代表正确：测试没有检查到的地方仍可能出错。",
  ],
  toRead: ["What to read", "需要阅读的部分"],
  editsProved: [
    "Edits that a test proves: {proved} of {all}",
    "被测试证明的改动：{proved} / {all}",
  ],
  changes: ["Changes", "改动"],
  noChanges: ["Nothing has changed.", "没有任何改动。"],
  inScope: ["In scope", "范围内"],
  outOfScope: ["Out of scope", "超出范围"],
  tests: ["Tests across the proof's runs", "各轮证明中的测试"],
  test: ["Test", "测试"],
  witness: ["Proves the change", "证明了改动"],
  reportedBy: ["Reported by", "结果来自"],
  failingTests: [
    "Tests that fail with the change: {count}",
    "加上此改动后，共有 {count} 个测试未通过",
  ],
  noTests: ["No run has reported single tests.", "尚无逐项的测试结果。"],
  undo: ["Undo changes", "撤销改动"],
  undoBody: [
    "These files in `{folder}` go back to how they were when the task began. `cflow-cli undo --revert` takes that back.",
    "`{folder}` 中的这些文件将恢复到任务开始时的状态。可用 `cflow-cli undo --revert` 撤回此操作。",
  ],
  nothingLeft: ["Nothing left to undo", "已无可撤销的改动"],
  nothingToUndo: ["There is nothing to take back.", "没有可撤销的内容。"],
  undoLaterWork: [
    "Files that were changed again after the task ended: {count}. That later work goes too.",
    "有 {count} 个文件在任务结束后又被修改，这些后来的改动也会被撤销。",
  ],
  changedSince: ["Has later work", "含后来的改动"],
  acceptLoss: ["Take these back too", "这些也一并撤销"],
  noDiff: ["Its diff is not available.", "无法提供其差异。"],
  undone: ["Files put back: {count}", "已还原 {count} 个文件"],
  rebase: ["Move the base", "更新基线"],
  rebaseWarning: [
    "What a pull or a branch switch brought in will no longer count as this task's change.",
    "拉取或切换分支带来的内容将不再算作此任务的改动。",
  ],
  cancel: ["Close the task", "关闭任务"],
  cancelWarning: [
    "The task ends without a pass. Its files stay as they are.",
    "任务将在未通过的情况下结束，文件保持现状。",
  ],
  day: ["Day", "日期"],
  chainOk: ["The chain is intact. Records checked: {count}", "审计链完整，已校验 {count} 条记录"],
  chainBroken: [
    "The chain is broken: a record was edited, removed or reordered.",
    "审计链已损坏：有记录被修改、删除或调换了顺序。",
  ],
  noRecords: ["There are no records for that day.", "该日期没有记录。"],
  policy: ["Policy", "策略"],
  unknownAuditor: [
    "The auditor `{auditor}` is not among the agents in Settings, so it cannot review a change here. Correct the id, or add that agent.",
    "审计者 `{auditor}` 不在“设置”的智能体之中，因此无法在本机审查改动。请修正该 ID，或添加此智能体。",
  ],
  hiddenTestsInside: [
    "Hidden tests must lie outside the project, where the agent does not see them, and `{place}` seems to be inside it. Name a folder outside, or a git ref that starts with `refs/`.",
    "隐藏测试必须位于项目之外、智能体看不到的地方，而 `{place}` 似乎在项目之内。请指定项目之外的文件夹，或以 `refs/` 开头的 git 引用。",
  ],
  policyHint: [
    "What the gate demands in this project. A task keeps the policy that it began with.",
    "门禁在此项目中的要求。任务沿用其开始时的策略。",
  ],
  trigger: ["Trigger", "触发"],
  triggerHint: [
    "Which messages put an agent's session under the gate. Blank means the defaults.",
    "哪些消息会让智能体会话进入门禁。留空则使用默认值。",
  ],
  fileChanged: [
    "The file has changed since you began. It now says:",
    "你开始编辑后，该文件已被修改。其当前内容为：",
  ],
  keepMine: ["Go on with mine, to replace this", "继续使用我的内容，以取代此版本"],
  bypassBody: [
    "A bypass also covers edits that the agent has not made yet, until this dispatch ends. You will not be asked about them.",
    "豁免同样适用于智能体尚未作出的修改，直至本次派发结束，届时不会再征求你的意见。",
  ],
  asTested: ["As they were when they were last checked.", "以下为最后一次检查时的内容。"],
  asEnded: ["As they were when the task ended.", "以下为任务结束时的内容。"],
  moreChanges: [
    "More changed files, without their diffs: {count}",
    "另有 {count} 个改动的文件，未显示差异",
  ],
  staleTests: ["The files have changed since the tests were run.", "运行测试之后文件又有改动。"],
  tasksUnread: ["The tasks could not be refreshed.", "无法刷新任务列表。"],
  brokenAt: ["Record {position}, {time}", "第 {position} 条记录，{time}"],
});

/** Why a task that nobody cancelled was closed without a pass. */
export const closingReasons = dictionary({
  lapsed: [
    "The user moved on to other work, so the gate closed the task.",
    "用户已转向其他工作，因此门禁关闭了此任务。",
  ],
  "step-failed": ["Its step failed.", "其步骤失败了。"],
  "step-stopped": ["Its step was stopped before it could pass.", "其步骤在通过之前被停止。"],
  "marked-done": [
    "A person marked its step as done, without a proof.",
    "其步骤由人工标记为完成，未经证明。",
  ],
  "tests-written": [
    "The tester wrote tests that fail on the old code, as they should.",
    "测试者已写好测试，这些测试如预期在旧代码上失败。",
  ],
  released: [
    "The merged change had only holds that a person had already released.",
    "合并后的改动只有已由人工放行的待裁定项。",
  ],
  "by-flow": ["Its flow closed the task.", "其流程关闭了此任务。"],
});

export const stageNames = dictionary({
  verify: ["New code, new tests", "新代码 · 新测试"],
  control: ["Old code, new tests", "旧代码 · 新测试"],
  original: ["New code, old tests", "新代码 · 旧测试"],
  baseline: ["Old code, old tests", "旧代码 · 旧测试"],
  sanity: ["In a scratch copy", "临时副本"],
  gutted: ["New code gutted", "掏空新代码"],
  settings: ["With the old settings", "使用旧设置"],
  unmuted: ["Without suppressions", "去掉屏蔽注释"],
  clean: ["Without ignored files", "不含被忽略的文件"],
  hidden: ["With the hidden tests", "加入隐藏测试"],
});

export const evidenceNames = dictionary({
  proved: ["proved", "已证明"],
  run: ["run", "已运行"],
  unrun: ["not run", "未运行"],
  unknown: ["unknown", "未知"],
});

export const readReasons = dictionary({
  unrun: ["No test runs this", "没有测试运行到这里"],
  run: ["Run, and no test noticed", "已运行，但没有测试察觉"],
  unknown: ["Not known to be tested", "无法确定是否有测试覆盖"],
  "old-test": ["An old test changed", "旧测试有改动"],
  ci: ["Settings of CI or a check", "CI 或检查项的设置"],
  policy: ["Policy or agent settings", "策略或智能体设置"],
  dependency: ["Dependencies", "依赖"],
  sensitive: ["A sensitive path", "敏感路径"],
  asset: ["An asset", "静态资源"],
});

export const proofNames = dictionary({
  "per-test": ["Test by test", "逐项测试"],
  "new-code": ["New code is run", "新代码已被执行"],
  "exit-code": ["By exit code", "依据退出码"],
  "tests-only": ["Tests only", "仅测试"],
  "failing-test": ["A new test fails", "新增的测试失败"],
  preserved: ["Checks still pass", "检查仍通过"],
});
