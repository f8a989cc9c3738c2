import { dictionary } from "@/i18n/locale";

export const t = dictionary({
  search: ["Search the library", "搜索能力库"],
  builtIn: ["Built in", "内置"],
  published: ["Published capabilities", "已发布的能力"],
  drafts: ["From your drafts", "来自你的草稿"],
  hint: ["A new step goes after the selected one.", "新步骤会添加在所选步骤之后。"],
  question: ["May the flow go on?", "是否继续执行？"],
});

export const stepHints = dictionary({
  agent: ["An agent does a task that you describe.", "由智能体完成你描述的任务。"],
  command: ["Runs a shell command.", "运行一条 shell 命令。"],
  approval: ["Waits for a person's yes or no.", "等待人工批准或拒绝。"],
  extract: [
    "Gets the text of PDF, Office and text files.",
    "提取 PDF、Office 和文本文件中的文字。",
  ],
  value: ["Gives the same value every time.", "每次都给出相同的值。"],
  flow: ["Runs another flow, once or in rounds.", "运行另一个流程，可运行一次或多轮。"],
  branch: ["Takes one of several routes.", "在多条路线中选择一条。"],
  join: ["Brings routes together.", "将多条路线汇合。"],
  output: ["Ends the flow with its result.", "结束流程并给出结果。"],
});
