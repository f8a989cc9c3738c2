import { dictionary } from "../../locale";

/** What the check of a flow finds. */
export const checks = dictionary({
  "agent-not-ready": [
    "The step's agent cannot run here yet.",
    "此步骤的智能体暂时无法在本机运行。",
  ],
  "budget-unusable": ["A budget must be more than 0.", "预算必须大于 0。"],
  "case-unconnected": ["No connection has the case `{case}`.", "情形 `{case}` 没有连线。"],
  "case-undescribed": [
    "The case `{case}` does not say when it holds.",
    "情形 `{case}` 没有写明适用条件。",
  ],
  "case-unknown": ["The branch has no case `{case}`.", "分支中没有情形 `{case}`。"],
  "changes-no-files": [
    "The step may change no file, so this setting has no use.",
    "此步骤不得改动文件，因此这项设置不起作用。",
  ],
  cycle: ["These steps form a loop: {steps}.", "这些步骤形成了循环：{steps}。"],
  "dispatch-limit-low": [
    "The flow has {count} steps, and a run may start only {limit}.",
    "流程有 {count} 个步骤，而一次运行只能启动 {limit} 个。",
  ],
  "encoding-unknown": ["The encoding is unknown.", "无法识别所指定的编码。"],
  "file-missing": ["`{path}` is not in the workspace.", "工作区中没有 `{path}`。"],
  "file-unlisted": [
    "The task mentions `{path}`, which is not among its files.",
    "任务提到了 `{path}`，但它不在文件列表中。",
  ],
  "flow-recursive": [
    "The flow would run itself: {flows}, and then `{flow}` again.",
    "流程会运行它自身：{flows}，然后又是 `{flow}`。",
  ],
  "flow-unpublished": ["No flow `{flow}` is published here.", "此处没有发布过流程 `{flow}`。"],
  "input-with-each": [
    "A flow that runs for each item gets the item as its input.",
    "逐项运行的流程以条目作为输入，不能另选输入。",
  ],
  "item-without-each": [
    "The step does not run for each item, so there is no item to read.",
    "此步骤并非逐项执行，因此没有条目可读。",
  ],
  "no-agent": [
    "The step names no agent, and none is installed.",
    "此步骤没有指定智能体，本机也没有安装任何智能体。",
  ],
  "no-characters": ["The limit of characters is 0.", "字符数上限为 0。"],
  "number-out-of-range": [
    "{number} is out of range. It must be from {min} to {max}.",
    "{number} 超出了允许的范围，应在 {min} 到 {max} 之间。",
  ],
  "output-not-received": [
    "The step does not get the output of {step}.",
    "此步骤得不到{step}的输出。",
  ],
  "path-blank": ["A path is blank.", "有一个路径为空。"],
  "pointer-invalid": ["`{pointer}` must start with `/`.", "`{pointer}` 必须以 `/` 开头。"],
  "resource-undeclared": [
    "`{flow}` needs the resource `{resource}`, which this flow does not list.",
    "`{flow}` 需要资源 `{resource}`，而此流程没有列出它。",
  ],
  "rounds-isolated": [
    "Rounds cannot work in a private copy: each would start from `HEAD` again.",
    "多轮运行不能在独立副本中进行：每一轮都会从 `HEAD` 重新开始。",
  ],
  "schema-invalid": ["The contract is not a JSON Schema.", "该约定不是有效的 JSON Schema。"],
  "scope-empty": [
    "Nothing is listed, so no change is allowed.",
    "未列出任何路径，因此不允许任何改动。",
  ],
  "setting-blank": ["“{setting}” is blank.", "“{setting}”未填写。"],
  "setting-misplaced": [
    "This setting means nothing for this kind of step.",
    "这项设置对此类步骤没有意义。",
  ],
  "setting-no-name": [
    "“{setting}” takes a name, not a comparison.",
    "“{setting}”应填写字段名，而非比较式。",
  ],
  "setting-not-for-flows": [
    "A step that runs a flow cannot have this setting.",
    "运行流程的步骤不能有这项设置。",
  ],
  "setting-out-of-range": [
    "“{setting}” must be from {min} to {max}.",
    "“{setting}”应在 {min} 到 {max} 之间。",
  ],
  "settings-unreadable": ["The step's settings cannot be read.", "无法读取此步骤的设置。"],
  "step-not-before": ["{step} does not come before this step.", "{step}不在此步骤之前。"],
  "tester-needs-change": [
    "A tester's tests must fail on the old code, so the change must be one of behaviour.",
    "测试者编写的测试必须在旧代码上失败，因此改动类型必须是行为改动。",
  ],
  "variables-not-text": [
    '“{setting}” must give each name a text in quotes, as in `"PORT": "80"`.',
    '“{setting}”中每个名称的值都必须是带引号的文本，例如 `"PORT": "80"`。',
  ],
  "variable-unusable": [
    "A variable's name cannot be used, or a text holds a zero byte.",
    "有环境变量的名称不可用，或文本中含有零字节。",
  ],
  "wrap-and-sandbox": [
    "A wrapping command and a sandbox cannot be used together.",
    "包装命令与沙箱不能同时使用。",
  ],
});
