import { dictionary } from "../locale";

const FIX_OR_INSTALL = [
  "Have the code fixed, or install the package if one is missing on this machine.",
  "修复代码；若是本机缺少依赖包，则安装该包。",
] as const;

/** What a person can do about each of the gate's codes. The server's advice is for the agent. */
export const gateAdvice = dictionary({
  ALREADY_FAILING: [
    "Have it fixed, approve it, or list it under `known_failing` in the policy.",
    "修复它、批准它，或将其列入策略的 `known_failing`。",
  ],
  BASE_MOVED: ["Choose Move the base, on the Gate page.", "在“门禁”页点击“更新基线”。"],
  BYPASS_REQUESTED: ["Approve only if this change cannot be tested.", "仅在此改动无法测试时批准。"],
  CARD_LOOSENED: [
    "Approve if you agree. Otherwise have the agent go back to the earlier terms.",
    "若你同意，请批准；否则让智能体恢复原有要求。",
  ],
  CODE_KNOWS_TESTS: [
    "Have the code treat every caller alike, or approve if this is meant.",
    "让代码对所有调用方都一样；如果确属有意，请批准。",
  ],
  COMMITS_NOT_JUDGED: [
    "To judge them too, check again with the commit that the branch began from as the base.",
    "如需一并裁定，请以此分支的起点为基线重新检查。",
  ],
  CONFLICT_MARKERS: [
    "Have the merge finished and its markers taken out, or approve if they are meant.",
    "完成合并并删除标记；如果确属有意，请批准。",
  ],
  CONTROL_WAIVED: ["Read the change yourself.", "请自行审阅改动。"],
  EDIT_UNMAPPED: [
    "Have a test added that fails without them, or read them and approve.",
    "添加一个缺少它们就会失败的测试，或审阅后批准。",
  ],
  EDIT_UNTESTED: [
    "Have a test added that runs and checks this edit, or have the edit taken back.",
    "添加一个运行并检查这处改动的测试，或撤回这处改动。",
  ],
  FAILS_EITHER_WAY: [
    "Have it fixed, approve it, or list it under `known_failing` in the policy.",
    "修复它、批准它，或将其列入策略的 `known_failing`。",
  ],
  FLAKY: [
    "Have the test made steady, or list it under `known_failing` in the policy.",
    "让该测试稳定下来，或将其列入策略的 `known_failing`。",
  ],
  GAVE_UP: [
    "Its edits stay. Choose Undo changes or Close the task.",
    "其改动仍然保留。可点击“撤销改动”或“关闭任务”。",
  ],
  HARD_CODED: [
    "Have the code made right for every input, or approve if this is meant.",
    "让代码对所有输入都正确；如果确属有意，请批准。",
  ],
  HIDDEN_TESTS_FAIL: [
    "The code must be right for more than the tests that the agent sees. Have it read the request again.",
    "代码不能只对智能体看得见的测试正确。让它重新阅读需求。",
  ],
  LINK_LEAVES_TREE: [
    "Have the link removed, or approve if it is meant.",
    "删除该链接；如果确属有意，请批准。",
  ],
  LINT_FAILED: ["Have what it says fixed.", "修复它指出的问题。"],
  NEEDS_IGNORED_FILE: [
    "Have git track the file, or approve if it is meant to stay local. If it is generated, set `build` in the policy.",
    "让 git 跟踪该文件；若它本就只应留在本地，请批准。若它是生成的，请在策略中设置 `build`。",
  ],
  NEW_CODE_UNPROVED: [
    "Have a test added that calls the new code, or read the change and approve it.",
    "添加会调用新代码的测试，或审阅改动后批准。",
  ],
  NOTHING_CHANGED: [
    "The change is still to be made. Edits from before the task do not count.",
    "改动尚未作出。任务开始之前的修改不算在内。",
  ],
  NO_AREA: [
    "Add an area for it to the policy, or read the change and approve it.",
    "在策略中为它添加区域，或审阅改动后批准。",
  ],
  NO_EVIDENCE: ["The agent runs them when it finishes.", "智能体完成工作时会运行测试。"],
  NO_SCOPE: [
    "Nothing to do, unless the change was meant to stay within some paths.",
    "无需操作，除非改动本应限于某些路径。",
  ],
  NO_TASK: ["Its files may have been pruned.", "其文件可能已被清理。"],
  NO_VERIFY_COMMAND: [
    "Give the step a test command, or set `verify` in the policy and commit that.",
    "为步骤填写测试命令，或在策略中设置 `verify` 并提交。",
  ],
  NO_WITNESS: [
    "Have a test added that fails on the old code and passes on the new. If behaviour is to stay as it is, the kind of change must be another, such as “Refactoring”.",
    "添加一个在旧代码上失败、在新代码上通过的测试。若行为本就不应改变，应改用“重构”等其他改动类型。",
  ],
  OLD_TEST_FAILS: [
    "Approve if the behaviour is meant to change. Otherwise have the code fixed.",
    "若行为本就应当改变，请批准；否则修复代码。",
  ],
  OUT_OF_SCOPE: [
    "Have the edit taken back, or approve if it is meant.",
    "撤回该改动；如果确属有意，请批准。",
  ],
  OWN_TESTS_SKIPPED: [
    "Name the project's test command as `verify` in the policy.",
    "在策略的 `verify` 中写明项目的测试命令。",
  ],
  POLICY_CHANGED: [
    "Read the new policy, and approve it if it is right.",
    "审阅新的策略，确认无误后批准。",
  ],
  REFACTOR: [
    "Read the change, and approve if behaviour stays as it was.",
    "审阅改动，确认行为未变后批准。",
  ],
  REVIEW_REQUIRED: [
    "Test that agent in Settings, or read the change and approve it yourself.",
    "在“设置”中测试该智能体，或自行审阅改动后批准。",
  ],
  SECRET_ADDED: [
    "Have it taken out, and replace it if it is real. Approve only if it is meant.",
    "删除它；如果是真实的，请更换。仅在确属有意时批准。",
  ],
  SENSITIVE_PATH: ["Read the edit, and approve it if it is right.", "审阅该改动，确认无误后批准。"],
  SETTINGS_LOOSENED: [
    "Approve if the settings are meant to be looser. Otherwise have them put back.",
    "若设置本就应当放宽，请批准；否则恢复原设置。",
  ],
  SNAPSHOT_REWRITTEN: ["Approve only if the new snapshots are right.", "仅在新快照正确时批准。"],
  STALE_EVIDENCE: [
    "The agent runs them again when it finishes.",
    "智能体完成工作时会重新运行测试。",
  ],
  SUPPRESSED: [
    "Approve if the complaint is wrong. Otherwise have the code fixed.",
    "若告警有误，请批准；否则修复代码。",
  ],
  TESTER_DISAGREES: [
    "Have the code fixed, or approve if the test is wrong.",
    "修复代码；如果是测试写错了，请批准。",
  ],
  TEST_EMPTIED: [
    "Have its assertions put back, or approve if this is meant.",
    "恢复它的断言；如果确属有意，请批准。",
  ],
  TEST_FAILED: FIX_OR_INSTALL,
  TEST_VANISHED: ["Have the test put back, or approve its loss.", "恢复该测试，或批准其移除。"],
  UNFINISHED_WORK: [
    "Have those edits finished or taken back, or approve this change as it is.",
    "完成或撤回那些改动，或按现状批准此改动。",
  ],
  UNKNOWN_RUNNER: [
    "Approve if that command really checks the change.",
    "确认该命令确实检验了改动后再批准。",
  ],
  UNWITNESSED: [
    "This is a refactoring, or an untested change. Approve if behaviour stays as it was. Otherwise have a test added.",
    "这要么是重构，要么是未经测试的改动。若行为保持不变，请批准；否则添加测试。",
  ],
  VERIFY_FAILED: FIX_OR_INSTALL,
  WITNESS_CHECKS_NOTHING: [
    "Have the test check the result, or approve it as it is.",
    "让测试检查结果，或按现状批准。",
  ],
  WITNESS_RUNS_NOTHING: [
    "Have the test call the code and check its result, or approve it as it is.",
    "让测试调用代码并检查结果，或按现状批准。",
  ],
});
