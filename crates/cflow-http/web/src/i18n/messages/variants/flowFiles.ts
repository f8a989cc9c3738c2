import { dictionary } from "../../locale";

/** Why a flow's file, or a value in a flow, cannot be read. */
export const flowFiles = dictionary({
  "at-unreadable": [
    "In the expression, `$at` does not say where a value is.",
    "表达式中的 `$at` 没有正确指明值的位置。",
  ],
  "choice-unknown": ["`{key}` cannot be `{typed}`.", "`{key}` 不能是 `{typed}`。"],
  "eq-needs-two": ["In the expression, `$eq` takes two values.", "表达式中的 `$eq` 需要两个值。"],
  "file-not-read": [
    "The flow names the file `{path}`, which did not come with it.",
    "流程引用了文件 `{path}`，但它没有一同提供。",
  ],
  "files-given-twice": [
    "The step has both `files` and `from`.",
    "此步骤同时有 `files` 和 `from`。",
  ],
  "too-many-steps": ["The flow has {limit} steps or more.", "此流程的步骤数达到或超过了 {limit}。"],
  "flow-file-no-map": [
    "The file is empty, or holds something other than keys and their values.",
    "文件为空，或其内容不是键值映射。",
  ],
  "flow-file-not-brought": [
    "`{path}` is a file, and did not come with this flow.",
    "`{path}` 是一个文件，但没有随此流程一同提供。",
  ],
  "flow-file-not-text": [
    "The file is not UTF-8 or UTF-16 text.",
    "文件不是 UTF-8 或 UTF-16 文本。",
  ],
  "flow-file-too-complex": [
    "The file nests deeper than {maxDepth}, has more than {maxValues} values, or has aliases that expand to more than {maxFromAliases} values or 32 MiB.",
    "文件的嵌套超过 {maxDepth} 层、值多于 {maxValues} 个，或其别名展开后超过 {maxFromAliases} 个值或 32 MiB。",
  ],
  "flow-file-too-large": ["The file is larger than 16 MiB.", "文件大于 16 MiB。"],
  "flow-file-unreadable": ["The file is not YAML or JSON.", "文件不是 YAML 或 JSON。"],
  "flow-too-large": [
    "The flow has more than {maxSteps} steps or {maxConnections} connections.",
    "流程的步骤多于 {maxSteps} 个，或连线多于 {maxConnections} 条。",
  ],
  "flows-too-nested": [
    "Flows would nest more than {maxDepth} deep, or one would hold more than {maxFlows} others.",
    "流程的嵌套会超过 {maxDepth} 层，或一个流程中的子流程会多于 {maxFlows} 个。",
  ],
  "key-of-another-kind": [
    "Only a step with `{kind}` can have `{key}`.",
    "只有含 `{kind}` 的步骤才能有 `{key}`。",
  ],
  "key-unknown": ["There is no key `{key}` here.", "此处没有 `{key}` 这个键。"],
  "number-inexact": [
    "The value holds a number past 2^53, which JSON cannot keep exact.",
    "该值中有超过 2^53 的数字，JSON 无法精确保存。",
  ],
  "operator-unknown": [
    "In the expression, `{operator}` is unknown, or does not take that value.",
    "表达式中的 `{operator}` 无法识别，或不接受该值。",
  ],
  "queue-name-unusable": [
    "A queue's name is 1 to 100 letters, digits, `.`, `_` or `-`.",
    "队列名称应由 1 到 100 个字母、数字、`.`、`_` 或 `-` 组成。",
  ],
  "step-named-input": [
    "`input` is both the flow's input and a step.",
    "`input` 既是流程的输入，又是一个步骤的标识。",
  ],
  "task-given-twice": [
    "The step has both `does` and `does_file`.",
    "此步骤同时有 `does` 和 `does_file`。",
  ],
  "value-too-deep": ["The value is nested more than 64 deep.", "该值的嵌套超过了 64 层。"],
  "value-unfit": ["The value of `{key}` does not fit.", "`{key}` 的值不符合要求。"],
});
