import { dictionary } from "../../locale";

/** Why a step or a run fails, or waits. */
export const steps = dictionary({
  "asked-again": [
    "The files changed after the question was asked, so the yes did not count, and it is asked again.",
    "提问之后文件又有改动，因此先前的批准无效，需要重新答复。",
  ],
  "case-unmatched": [
    "The input names `{case}`, and the cases are {cases}.",
    "输入指定的是 `{case}`，而分支的情形只有 {cases}。",
  ],
  "case-unnamed": [
    "The input names none of the cases {cases}.",
    "输入没有指定 {cases} 中的任何情形。",
  ],
  "command-ended": ["The command ended with status {status}.", "命令以状态 {status} 结束。"],
  "command-flooded": [
    "The command printed more than 16 MiB, and was stopped.",
    "命令的输出超过 16 MiB，已被停止。",
  ],
  "command-not-started": ["The command could not be started.", "命令未能启动。"],
  "cost-unreported": [
    "An agent did not report its cost, so the budget cannot be kept.",
    "有智能体没有报告费用，因此无法遵守预算。",
  ],
  "decision-failed": [
    "A decision could not be carried out, and the step still waits.",
    "该决定未能执行，步骤仍在等待。",
  ],
  "each-no-list": [
    "The source of the items is missing, is no list, or has more than {limit} items.",
    "条目的来源不存在、不是列表，或多于 {limit} 项。",
  ],
  "executor-unconfinable": [
    "`{agent}` is code in cflow's process, which no sandbox can confine.",
    "`{agent}` 是 cflow 进程内的代码，沙箱无法限制它。",
  ],
  "files-unread": ["It read {read} of {count} files.", "{count} 个文件中读取了 {read} 个。"],
  "gate-refused": [
    "The gate refused the change, on try {tries} of {allowed}.",
    "门禁在第 {tries} 次尝试（共 {allowed} 次）时拒绝了此改动。",
  ],
  "inner-run-failed": ["Its flow ended without a result.", "其子流程结束时没有得出结果。"],
  "inner-step-failed": ["Its flow failed at `{at}`.", "其子流程在 `{at}` 处失败。"],
  "input-breaks-contract": ["The input breaks its contract.", "输入不符合其约定。"],
  "input-missing": [
    "The flow's input is to be `{source}`, which is not there.",
    "子流程的输入应为 `{source}`，但它并不存在。",
  ],
  "item-failed": ["Item {item} failed.", "条目 {item} 失败。"],
  "merge-refused": [
    "The change passed by itself, and not once it was merged.",
    "此改动单独能够通过，合并之后却未能通过。",
  ],
  "money-spent": ["The run has spent all its money.", "此运行已用完费用预算。"],
  "output-breaks-contract": ["The output breaks its contract.", "输出不符合其约定。"],
  "pass-broken": [
    "Later steps broke what the gate passed in {step}.",
    "后续步骤破坏了{step}中已通过门禁的改动。",
  ],
  "person-refused": ["A person said no.", "此步骤被人工拒绝。"],
  "reviewer-refused": ["The reviewer rejected the change.", "审查者否决了此改动。"],
  "rounds-unmet": [
    "Round {round} was the last, and `{until}` is `{found}`, not `{wanted}`.",
    "第 {round} 轮已是最后一轮，而 `{until}` 为 `{found}`，不是 `{wanted}`。",
  ],
  "rounds-without-field": [
    "Round {round} was the last, and its result has no `{until}`.",
    "第 {round} 轮已是最后一轮，而其结果中没有 `{until}`。",
  ],
  "source-no-paths": [
    "The source of the files is not a path or a list of paths.",
    "文件的来源既不是路径，也不是路径列表。",
  ],
  "step-failed-aside": [
    "It failed, which did not decide the run.",
    "此步骤失败了，但这并未决定运行的结果。",
  ],
  "step-limit-reached": [
    "The run has started {limit} steps, which is its limit, and has no result.",
    "此运行已启动 {limit} 个步骤，达到了上限，仍未得出结果。",
  ],
  "step-stopped": [
    "It was stopped on the way, and may have done part of its work.",
    "此步骤中途被停止，可能已完成部分工作。",
  ],
  "submodule-moved": [
    "A step outside the gate moved a submodule.",
    "不受门禁约束的步骤移动了子模块。",
  ],
  "task-closed": [
    "Its task was closed outside the run, so its change can no longer be proved.",
    "其任务已在运行之外被关闭，因此它的改动无法再得到证明。",
  ],
  "tester-failed": [
    "In {tries} tries, the tester wrote no tests that fail on the old code.",
    "测试者尝试了 {tries} 次，仍未写出在旧代码上失败的测试。",
  ],
  "time-spent": ["The run has used all its time.", "此运行已用完时间预算。"],
  "timed-out": [
    "The step was stopped after its time limit of {duration}.",
    "此步骤超出了 {duration}的时限，已被停止。",
  ],
  "tokens-spent": ["The run has used all its tokens.", "此运行已用完 Token 预算。"],
  "tokens-unreported": [
    "An agent did not report its tokens, so the budget cannot be kept.",
    "有智能体没有报告 Token 用量，因此无法遵守预算。",
  ],
  "tree-taken": [
    "It waits for the work tree, which another task has taken.",
    "此步骤正在等待工作区，它被另一个任务占用。",
  ],
});
