/** What cflow itself says in an agent's trace. What the agent sent stays as it is. */

import type { Trace } from "@/api/types";
import { dictionary, phraseFor } from "@/i18n/locale";
import { inOneLine, withoutBackticks, wordingOf } from "@/i18n/messages";

export const traceTitles = dictionary({
  answer: ["Answer", "答复"],
  plan: ["Plan", "计划"],
  repair: ["Asking for a repaired answer", "要求修正答复"],
  "rest-left-out": ["The rest of the trace is left out", "其余执行过程已省略"],
});

/** Why a request for permission was denied. */
export const denials = dictionary({
  "mode-change": ["The mode is cflow's to choose.", "模式由 cflow 决定。"],
  "no-reading": ["The step may not read files.", "此步骤不得读取文件。"],
  "no-writing": ["The step may not change files.", "此步骤不得修改文件。"],
  "no-commands": ["The step may not run commands.", "此步骤不得运行命令。"],
  "path-outside": ["A path leads out of the workspace.", "有路径指向工作区之外。"],
  "no-path": ["It names no path.", "它没有指明路径。"],
  "own-path": ["The path is git's or cflow's own.", "该路径属于 git 或 cflow 自身。"],
  "work-over": ["The work is over, and only the answer is wanted.", "工作已结束，现在只需要答复。"],
  "not-once": ["It cannot be allowed just once.", "无法只允许这一次。"],
});

/** An earlier release named no variant, but gave these shapes only to its own titles. */
function variantOf({ variant, kind, detail }: Trace): string {
  if (variant) return variant;
  if (kind === "plan") return "plan";
  if (kind === "stage") return "repair";
  return kind === "notice" && detail ? "answer" : "";
}

export function titleOf(trace: Trace): string {
  const { kind, title, error } = trace;
  if (kind === "error" && error) return withoutBackticks(wordingOf(error).message);
  return phraseFor(traceTitles, variantOf(trace), title);
}

export function detailOf(trace: Trace): string {
  const { variant = "", detail = "", error } = trace;
  if (!error) return phraseFor(denials, variant, detail);
  const whole = withoutBackticks(inOneLine(error));
  return whole === titleOf(trace) ? "" : whole;
}
