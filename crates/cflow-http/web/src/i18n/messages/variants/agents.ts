import { dictionary } from "../../locale";

/** Why an agent gives no answer that can be used. */
export const agents = dictionary({
  "agent-at-limit": ["The agent ran into a limit of its own.", "智能体达到了它自身的限制。"],
  "agent-disabled": ["The agent is turned off.", "该智能体已停用。"],
  "agent-ended": ["The agent ended with status {status}.", "智能体以状态 {status} 结束。"],
  "agent-ended-early": [
    "The agent ended with status {status} before it had answered.",
    "智能体在答复之前以状态 {status} 结束。",
  ],
  "agent-error": ["The agent reported an error.", "智能体报告了错误。"],
  "agent-flooded": [
    "The agent said more than its limit of {limit} bytes, and was stopped.",
    "智能体的输出超过了 {limit} 字节的上限，已被停止。",
  ],
  "agent-gave-up": [
    "The agent gave up, as some do when a permission is denied.",
    "智能体放弃了任务；有些智能体在权限被拒时会这样做。",
  ],
  "agent-rate-limited": ["{agent} was rate-limited.", "{agent} 被服务商限流。"],
  "agent-refused": ["The agent refused the task.", "智能体拒绝了此任务。"],
  "agent-signed-out": ["{agent} is not signed in.", "{agent} 尚未登录。"],
  "agent-silent": ["The agent did not answer in 20 seconds.", "智能体在 20 秒内没有回应。"],
  "answer-without-json": ["The answer holds no JSON.", "答复中没有 JSON。"],
  "model-refused": ["The agent does not take the model `{model}`.", "智能体不接受模型 `{model}`。"],
  "program-missing": ["There is no program `{program}` to run.", "找不到程序 `{program}`。"],
  "program-not-started": ["`{program}` could not be started.", "`{program}` 未能启动。"],
  "prompt-no-argument": [
    "The prompt has {count} bytes, and cannot be passed as an argument.",
    "提示词有 {count} 字节，无法作为命令行参数传入。",
  ],
  "session-not-opened": ["The agent did not open a session.", "智能体没有建立会话。"],
  "undeclared-write": [
    "The step may change no file, and {paths} changed while it ran. The changes stay.",
    "此步骤不得改动文件，但运行期间 {paths} 发生了变化。这些改动仍然保留。",
  ],
});
