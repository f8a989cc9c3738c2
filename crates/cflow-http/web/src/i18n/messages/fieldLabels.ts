import { keysOf } from "@/lib/json";
import { dictionary } from "../locale";

/** What the editor calls the keys of a flow. */
export const fieldLabels = dictionary({
  command: ["Shell command", "Shell 命令"],
  env: ["Environment variables (JSON)", "环境变量（JSON）"],
  question: ["Question to ask", "要询问的问题"],
  value: ["Value (JSON)", "值（JSON）"],
  paths: ["Files, folders or patterns", "文件、文件夹或通配符"],
  flow: ["Flow to run", "要运行的流程"],
  max: ["Most rounds", "最多轮数"],
  until: ["Field that ends the rounds", "用于结束循环的字段"],
  does: ["What should it do?", "它要做什么？"],
  executor: ["Agent", "智能体"],
  fileReferences: ["Files to look at", "需要查看的文件"],
  cases: ["Cases", "情形"],
  cond: ["Expression (JSON)", "表达式（JSON）"],
  scope: ["What may change", "允许改动的范围"],
  scope_from: ["Narrow it to the paths in", "将范围缩小至以下来源的路径"],
  approval: ["Question about the change", "就改动询问的问题"],
  sandbox: ["Sandbox", "沙箱"],
  wrap: ["Wrapping command", "包装命令"],
  verify: ["Test command", "测试命令"],
  review: ["Reviewer", "审查者"],
  tester: ["Tester", "测试者"],
  queue: ["Queue of workers", "工作机队列"],
  inputDefaults: ["Default input (JSON)", "默认输入（JSON）"],
  inputContract: ["The input must have", "输入须包含"],
  outputContract: ["The output must have", "输出须包含"],
  maxConcurrency: ["Steps at the same time", "同时运行的步骤数"],
  maxNodeDispatches: ["Steps and items in all", "步骤与条目总数"],
  maxDurationMs: ["Minutes of work", "工作时长（分钟）"],
  maxTokens: ["Tokens", "Token 数"],
  maxCostUsd: ["US dollars", "费用（美元）"],
  maxAttempts: ["Tries", "尝试次数"],
  attempts: ["Tries", "尝试次数"],
  backoffMs: ["Seconds before the second try", "第二次尝试前等待（秒）"],
  timeoutMs: ["Seconds for one try", "单次尝试时限（秒）"],
  resources: ["Resources", "资源"],
});

type Key = keyof typeof fieldLabels;

/** For the times that a flow gives in milliseconds, how many of those make the label's unit. */
export const fieldScales: Partial<Record<Key, number>> = {
  backoffMs: 1000,
  maxDurationMs: 60_000,
  timeoutMs: 1000,
};

/** The outermost field that a pointer into a flow goes through. */
export function fieldAt(pointer = ""): { label?: string; scale?: number } {
  const key = keysOf(pointer).find((it): it is Key => Object.hasOwn(fieldLabels, it));
  return key ? { label: fieldLabels[key], scale: fieldScales[key] } : {};
}
