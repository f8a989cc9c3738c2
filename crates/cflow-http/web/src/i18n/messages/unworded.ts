/**
 * What to keep of an English message that comes without fields, as those that an older release
 * stored do. Only its punctuation is read.
 */

import { type Names, nameOf } from "./values";

/** The codes whose own sentence says too little, so that all of the message is quoted. */
export const QUOTED_WHOLE = [
  "AGENT_CRASHED",
  "AGENT_FAILED",
  "APPROVAL_REJECTED",
  "BAD_ARGUMENT",
  "BAD_POLICY",
  "BAD_SCOPE",
  "BRANCH_NO_MATCH",
  "BUDGET_EXCEEDED",
  "COMMAND_FAILED",
  "EDITS_LEFT",
  "EDITS_SET_ASIDE",
  "GATE_REFUSED",
  "GIT_FAILED",
  "IO_ERROR",
  "NOT_DELIVERED",
  "REVIEW_REJECTED",
  "ROUNDS_EXHAUSTED",
  "RUNTIME_UNAVAILABLE",
  "SANDBOX_UNAVAILABLE",
  "STEP_FAILED",
  "STEP_TIMED_OUT",
  "TOO_LARGE",
];

/** The codes whose message quotes only another of the server's sentences. */
export const NEVER_QUOTED = ["APPROVED"];

const CODE_SPAN = /`([^`]+)`/g;
/** A colon or a new line leads to what a tool said, unless it stands in backticks. */
const QUOTE_START = /^((?:[^`\n]|`[^`\n]*`)*?)(?:: |\n)(.*)$/s;

/** `message`, with the screen's names in its first line. The rest is not the server's own. */
export const renamed = (message: string, names: Names) =>
  message.replace(/^.*/, (line) => line.replace(CODE_SPAN, (_span, id) => nameOf(id, names)));

/** The names that the message's sentence holds, and what it quotes. */
export function remainsOf(code: string, message: string, names: Names) {
  if (QUOTED_WHOLE.includes(code)) return { named: "", quote: message };
  const [, sentence = message, quote = ""] = QUOTE_START.exec(message) ?? [];
  const named = renamed((sentence.match(CODE_SPAN) ?? []).join(" "), names);
  return { named, quote: NEVER_QUOTED.includes(code) ? "" : quote };
}
