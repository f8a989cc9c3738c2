/** The fields that a finding may or may not have. Each adds something below its sentence. */

import { asString } from "@/lib/json";
import { dictionary, phraseWith } from "../locale";
import { itemsOf } from "./values";

/** By the field's name, in the order in which they are shown. */
export const notes = dictionary({
  inDefinition: ["It is in `{inDefinition}`.", "它位于 `{inDefinition}` 中。"],
  held: ["The tests in it: {held}.", "其中的测试：{held}。"],
  sameFor: ["The same goes for {sameFor}.", "{sameFor} 也是如此。"],
  alsoFor: [
    "The same goes for {alsoFor}, with a different cause.",
    "{alsoFor} 也是如此，但原因不同。",
  ],
  moreComplaints: ["Further complaints: {moreComplaints}.", "另有 {moreComplaints} 个问题。"],
  moreUnfinished: [
    "Other tests without a result: {moreUnfinished}.",
    "另有 {moreUnfinished} 个测试没有结果。",
  ],
  hadFailed: ["Before that, `{hadFailed}` had failed.", "在此之前，`{hadFailed}` 已经失败。"],
  unselected: [
    "The command ran no test of {unselected}.",
    "命令没有运行 {unselected} 中的任何测试。",
  ],
  skipped: ["The runner skipped {skipped}.", "测试运行器跳过了 {skipped}。"],
  behaviour: ["The edits that change behaviour: {behaviour}.", "改变行为的改动：{behaviour}。"],
  leftOpenBy: [
    "That is the scope of the task that session `{leftOpenBy}` left open here. If it is abandoned, close it on the Gate page.",
    "这是会话 `{leftOpenBy}` 在此留下的未结束任务的范围。若该任务已被放弃，请在“门禁”页关闭它。",
  ],
  entry: ["The entry: `{entry}`", "该条目：`{entry}`"],
  givenValue: ["The value there: `{givenValue}`", "该处的值：`{givenValue}`"],
});

/** For a list whose being empty says something. */
const emptyNotes = dictionary({
  behaviour: ["No edit changes behaviour.", "没有任何改动改变了行为。"],
});

/** What introduces a field that is quoted, beside `said`. */
export const quoteLabels = dictionary({
  saidBefore: ["On the old code it said:", "它在旧代码上的输出："],
  testSource: ["The tester's tests:", "测试者编写的测试："],
  answer: ["The agent said:", "智能体的答复："],
});

export interface Quotation {
  label: string;
  text: string;
}

export function notesOf(fields: Record<string, unknown>, values: Record<string, string>): string[] {
  return Object.keys(notes).flatMap((name) => {
    if (!fields[name]) return [];
    const isEmpty = itemsOf(fields[name])?.length === 0;
    return phraseWith(isEmpty ? emptyNotes : notes, name, values) ?? [];
  });
}

export function quotationsOf(fields: Record<string, unknown>): Quotation[] {
  return Object.entries(quoteLabels)
    .map(([name, label]) => ({ label, text: asString(fields[name]).trim() }))
    .filter(({ text }) => text);
}
