import { dictionary } from "../../locale";

/** What to do, for the variants that their code's advice does not fit. */
export const remedies = dictionary({
  "agent-disabled": ["Turn it on in Settings.", "在“设置”中启用它。"],
  "changes-no-files": [
    "Let it change files, or remove the setting.",
    "允许它改动文件，或去掉这项设置。",
  ],
  "copy-gone": ["Start another run.", "请重新运行。"],
  "copy-kept": ["Take from it what you need.", "从中取回需要的内容。"],
  "edits-left": [
    "Read `changes.diff` in `{folder}`, and take out what you do not want.",
    "查看 `{folder}` 中的 `changes.diff`，并移除不需要的部分。",
  ],
  "edits-saved": [
    "Read `changes.diff` there; `files` has each file as the step left it.",
    "查看其中的 `changes.diff`；`files` 中是此步骤留下的各个文件。",
  ],
  "edits-undone": [
    "To have them back, run `cflow-cli undo --revert --id {undo}`.",
    "如需取回，请运行 `cflow-cli undo --revert --id {undo}`。",
  ],
  "flow-unpublished": ["Publish it first, or choose another.", "先发布它，或另选一个流程。"],
  "head-moved": ["Read `git log` before you push.", "推送之前请先查看 `git log`。"],
  "not-delivered": [
    "There, `files` has the files, `beside` what was made beside the project, and `commits.git` the commits.",
    "其中 `files` 是文件，`beside` 是在项目文件夹旁产生的内容，`commits.git` 是提交。",
  ],
  "narrowed-scope-refused": [
    "Have that step name paths within this step's scope, or widen the scope.",
    "让那个步骤给出位于此步骤范围之内的路径，或扩大范围。",
  ],
  "passed-edits-stay": [
    "Another run would start from them. To take them back, open the step's task on the Gate page and choose Undo changes.",
    "再次运行会以这些修改为起点。如需撤销，请在“门禁”页打开此步骤的任务，并点击“撤销改动”。",
  ],
  "pass-broken": [
    "Put those steps first, or gate them too.",
    "将那些步骤移到前面，或让它们也受门禁约束。",
  ],
  "resource-undeclared": ["Add it under the flow's Resources.", "在流程的“资源”中添加它。"],
  "rounds-isolated": [
    "Put this step in a flow of its own, and give that flow the private copy.",
    "将此步骤放入单独的流程，再让那个流程在独立副本中运行。",
  ],
  "scope-empty": [
    "List the files and folders that may change, tests included.",
    "列出允许改动的文件和文件夹，包括测试。",
  ],
  "setting-blank": ["Fill it in under Details.", "请在“详情”中填写。"],
  "tester-failed": [
    "Say more exactly what is to change, or do without the tester.",
    "更明确地说明要改什么，或不使用测试者。",
  ],
  "tester-needs-change": [
    "Choose that kind of change, or do without the tester.",
    "改选该改动类型，或不使用测试者。",
  ],
  "wiring-changed": [
    "Read the edit, and approve it if it is right.",
    "审阅这处修改，确认无误后批准。",
  ],
  "wrap-and-sandbox": ["Keep one of them.", "只保留其中一项。"],
  "merge-refused": [
    "Start another run, which begins from the code as it is now.",
    "请重新运行，新的运行会以当前的代码为起点。",
  ],
  "asked-again": ["Read the new diff.", "请审阅新的改动。"],
  "closed-task-edits": [
    "To take them back, open the step's task on the Gate page and choose Undo changes.",
    "如需撤销，请在“门禁”页打开此步骤的任务，并点击“撤销改动”。",
  ],
  "task-closed": ["Start another run.", "请重新运行。"],
  "program-not-started": [
    "Choose Test beside the agent in Settings.",
    "在“设置”中点击该智能体旁的“测试”。",
  ],
});
