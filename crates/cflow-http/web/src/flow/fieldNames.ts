import { dictionary, phraseFor } from "@/i18n/locale";

/** Plain words for the fields of a flow and its steps, by their paths. */
const fieldNames = dictionary({
  name: ["Name", "名称"],
  type: ["Type", "类型"],
  objective: ["Goal", "目标"],
  inputContract: ["Input", "输入"],
  resources: ["Resources", "资源"],
  maxConcurrency: ["Steps at the same time", "同时运行的步骤数"],
  maxNodeDispatches: ["Steps and items in all", "步骤与条目总数"],
  maxDurationMs: ["Time of work (ms)", "工作时长（毫秒）"],
  maxTokens: ["Tokens", "Token 数"],
  maxCostUsd: ["US dollars", "费用（美元）"],
  executor: ["Agent", "智能体"],
  model: ["Model", "模型"],
  effects: ["May", "允许的操作"],
  timeoutMs: ["Time for one try (ms)", "单次尝试时限（毫秒）"],
  onError: ["On failure", "失败时"],
  "onError.action": ["On failure", "失败时"],
  "onError.maxAttempts": ["Tries", "尝试次数"],
  "onError.backoffMs": ["Wait before the second try (ms)", "第二次尝试前等待（毫秒）"],
  inputDefaults: ["Default input", "默认输入"],
  outputContract: ["Output", "输出"],
  uses: ["Also gets the output of", "同时获取以下步骤的输出"],
  each: ["For each item", "逐项执行"],
  isolate: ["In a private copy", "在独立副本中"],
  queue: ["Queue of workers", "工作机队列"],
  sandbox: ["Sandbox", "沙箱"],
  "sandbox.network": ["Network", "网络"],
  "sandbox.write": ["May also write", "额外可写的位置"],
  wrap: ["Wrapping command", "包装命令"],
  gate: ["Gate", "门禁"],
  "gate.scope": ["What may change", "允许改动的范围"],
  "gate.scope_from": ["Narrowed to the paths in", "范围缩小至以下来源的路径"],
  "gate.approval": ["Question about the change", "就改动询问的问题"],
  "gate.verify": ["Test command", "测试命令"],
  "gate.kind": ["Kind of change", "改动类型"],
  "gate.attempts": ["Tries at the gate", "门禁尝试次数"],
  "gate.acceptance": ["Done when", "验收标准"],
  "gate.tester.agent": ["Tester", "测试者"],
  "gate.tester.does": ["What to test", "测试要点"],
  "gate.review.agent": ["Reviewer", "审查者"],
  "gate.review.does": ["What to look for", "审查要点"],
  cases: ["Cases", "情形"],
  caseConditions: ["When it holds", "适用条件"],
  cond: ["Expression", "表达式"],
  defaultCase: ["If no case fits", "都不符合时"],
  mode: ["Wait for", "等待"],
  onUpstreamFailure: ["If a route fails", "某条路线失败时"],
  outputId: ["Name of the result", "结果名称"],
  guard: ["Must be taken", "必须经过"],
  "task.does": ["Task", "任务"],
  "task.effects": ["May", "允许的操作"],
  "task.fileReferences": ["Files", "文件"],
  "task.inputContract": ["Input", "输入"],
  "task.outputContract": ["Output", "输出"],
  "toolInput.command": ["Command", "命令"],
  "toolInput.env": ["Environment", "环境变量"],
  "toolInput.question": ["Question", "问题"],
  "toolInput.value": ["Value", "值"],
  "toolInput.flow": ["Flow to run", "要运行的流程"],
  "toolInput.input": ["Its input", "它的输入"],
  "toolInput.repeat.max": ["Most rounds", "最多轮数"],
  "toolInput.repeat.until": ["Field that ends the rounds", "用于结束循环的字段"],
  "toolInput.repeat.is": ["Value that ends them", "结束循环的值"],
  "toolInput.source": ["Documents", "文档"],
});

/** Words for as much of `path` as has any. The rest goes by its keys in a flow file. */
export function fieldNameOf(path: string): string {
  const keys = path.split(".");
  for (let length = keys.length; length > 0; length -= 1) {
    const name = phraseFor(fieldNames, keys.slice(0, length).join("."), "");
    if (name) return [name, keys.slice(length).join(".")].filter(Boolean).join(" · ");
  }
  return path;
}
