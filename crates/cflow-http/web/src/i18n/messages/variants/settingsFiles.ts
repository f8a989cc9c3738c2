import { dictionary } from "../../locale";

/** Why a policy, a trigger's settings, an agent's manifest or a path in one of them is refused. */
export const settingsFiles = dictionary({
  "allow-refactor-unknown": [
    '`allow_refactor` is `true`, `false` or `"covered"`.',
    '`allow_refactor` 只能是 `true`、`false` 或 `"covered"`。',
  ],
  "cflow-too-old": [
    "The policy needs cflow {wanted} or later, and this is {own}.",
    "策略要求 cflow {wanted} 或更高版本，而当前是 {own}。",
  ],
  "check-folder-missing": [
    "The check `{check}` is to run in this folder, which is not there.",
    "检查项 `{check}` 应在此文件夹中运行，但它并不存在。",
  ],
  "check-name-unusable": [
    "Each check needs a name of its own, or none.",
    "检查项的名称不能为空或重复，也可以不写名称。",
  ],
  "file-changed": ["The file has changed since it was read.", "文件在读取之后又被修改过。"],
  "hidden-empty": [
    "The hidden tests are to be in `{place}`, which holds no test file.",
    "隐藏测试应在 `{place}`，但其中没有测试文件。",
  ],
  "hidden-in-tree": [
    "The hidden tests in `{place}` must lie outside the work tree.",
    "`{place}` 中的隐藏测试必须位于工作区之外。",
  ],
  "hidden-no-folder": [
    "The hidden tests are to be in `{place}`, which is no folder.",
    "隐藏测试应在 `{place}`，但它不是文件夹。",
  ],
  "hidden-no-ref": [
    "The hidden tests are to be at `{place}`, and this clone has no such ref.",
    "隐藏测试应在 `{place}`，但此克隆中没有该引用。",
  ],
  "hidden-tests-blank": [
    "`hidden_tests` must name a git ref or a folder.",
    "`hidden_tests` 必须指定一个 git 引用或文件夹。",
  ],
  "hidden-too-large": [
    "The hidden tests in `{place}` are more than 2,000 files, or one has more than 4 MiB.",
    "`{place}` 中的隐藏测试超过 2,000 个文件，或有文件大于 4 MiB。",
  ],
  "manifest-breaks-rule": [
    "In the agent's manifest, `{key}` is wrong. {rule}",
    "智能体清单中的 `{key}` 有误。{rule}",
  ],
  "manifest-changed": [
    "The manifest has changed since it was shown.",
    "清单在显示之后又被修改过。",
  ],
  "manifest-field-unfit": [
    "In the agent's manifest, `{key}` is wrong.",
    "智能体清单中的 `{key}` 有误。",
  ],
  "manifest-file-taken": [
    "This file already holds other agents, or a manifest that cannot be read.",
    "此文件中已有其他智能体，或有无法读取的清单。",
  ],
  "manifest-in-list": [
    "This file holds a list of agents, which cannot be edited here.",
    "此文件中是一组智能体，无法在此编辑。",
  ],
  "manifest-not-json": ["The agent's manifest is not JSON.", "智能体清单不是 JSON。"],
  "manifest-unfit": [
    "The agent's manifest lacks a field, or has the wrong form.",
    "智能体清单缺少字段，或格式不对。",
  ],
  "manifest-unreadable": [
    "The agent's manifest cannot be read, or is larger than 1 MiB.",
    "智能体清单无法读取，或大于 1 MiB。",
  ],
  "pattern-absolute": [
    "The path is absolute, and must be relative.",
    "这是绝对路径，应使用相对路径。",
  ],
  "pattern-bad-glob": ["The pattern cannot be read.", "通配符的写法有误。"],
  "pattern-blank": ["The path is blank.", "路径为空。"],
  "pattern-climbs": ["The path may not climb with `..`.", "路径中不能含有 `..`。"],
  "pattern-has-nul": ["The path holds a zero byte.", "路径中含有零字节。"],
  "pattern-too-long": ["The path is longer than {limit} bytes.", "路径超过了 {limit} 字节。"],
  "pattern-whole-folder": ["The path names the whole folder.", "该路径指向整个文件夹。"],
  "policy-command-blank": ["A command cannot be blank.", "命令不能为空。"],
  "policy-refused": [
    "The policy cannot be used, because of line {line}.",
    "策略的第 {line} 行有误，因此无法使用。",
  ],
  "policy-too-large": ["The file is too large.", "文件过大。"],
  "policy-unreadable": [
    "It is not valid TOML, or a key or a value is not one that a policy has.",
    "它不是有效的 TOML，或其中的键或值不是策略所支持的。",
  ],
  "policy-wrap-blank": ["A wrapping command cannot be blank.", "包装命令不能为空。"],
  "scope-entry-refused": ["An entry of the scope cannot be used.", "范围中有一个条目无法使用。"],
  "scope-too-long": ["A scope has at most {limit} entries.", "范围最多只能有 {limit} 个条目。"],
  "settings-file-is-link": [
    "The file is a link that leads out of the project.",
    "此文件是一个指向项目之外的链接。",
  ],
  "time-unreadable": [
    "A time limit reads like `90s` or `20m`.",
    "时限应写成 `90s` 或 `20m` 的形式。",
  ],
  "trigger-keyword-weight": [
    "The trigger was not saved: a keyword's weight is negative.",
    "触发配置未保存：有关键词的权重为负。",
  ],
  "trigger-layer-weights": [
    "The trigger was not saved: `contextRelevanceWeight` and `userIntentWeight` may not be negative, or add up to more than 1.",
    "触发配置未保存：`contextRelevanceWeight` 和 `userIntentWeight` 不能为负，且两者之和不能大于 1。",
  ],
  "trigger-no-object": [
    "The trigger was not saved: it is not a JSON object.",
    "触发配置未保存：它不是一个 JSON 对象。",
  ],
  "trigger-wrong-type": [
    "The trigger was not saved: `{key}` has the wrong type.",
    "触发配置未保存：`{key}` 的类型不对。",
  ],
  "version-unreadable": [
    "A version reads like `0.2` or `0.2.1`.",
    "版本号应写成 `0.2` 或 `0.2.1` 的形式。",
  ],
});
