import { dictionary } from "../../locale";

/** Why the server refuses what the page sent. */
export const requests = dictionary({
  "assistant-silent": ["The assistant did not answer in time.", "助手没有在时限内答复。"],
  "attachment-not-text": ["This attachment is not text.", "此附件不是文本。"],
  "date-unreadable": ["`{typed}` is not a date.", "`{typed}` 不是日期。"],
  "goal-blank": ["The goal is blank.", "目标未填写。"],
  "id-changed": ["The id is not that of what is being saved.", "标识与要保存的内容不一致。"],
  "id-unusable": ["The id is blank or too long.", "标识为空或过长。"],
  "input-too-large": [
    "The input is larger than 64 MiB, or nests deeper than 64.",
    "输入大于 64 MiB，或嵌套超过 64 层。",
  ],
  "message-too-long": [
    "A message may have {maxMessage} characters, and {maxAttachments} attachments of {maxAttached} characters in all.",
    "消息最多 {maxMessage} 个字符；附件最多 {maxAttachments} 个，合计不超过 {maxAttached} 个字符。",
  ],
  "request-too-large": ["What was sent is larger than {limit}.", "发送的内容大于 {limit}。"],
  "request-unfit": ["A value that was sent does not fit.", "发送的内容中有值不符合要求。"],
  "request-unreadable": ["What was sent cannot be read.", "无法读取发送的内容。"],
  "resource-holds-secret": ["The resource's id holds a secret.", "资源的标识中含有密钥。"],
  "step-id-unusable": [
    "The step's id cannot name a task of the gate.",
    "此步骤的标识不能用作门禁任务的名称。",
  ],
  "value-out-of-range": ["The value is out of range.", "该值超出了允许的范围。"],
});
