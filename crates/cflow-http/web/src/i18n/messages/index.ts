/** A finding in the words of this screen. The server words it in English, for a terminal. */

import type { Finding } from "@/api/types";
import { explain } from "../codes";
import { dictionary, phraseFor } from "../locale";
import { advice, headlines } from "./advice";
import { labelAt } from "./fieldLabels";
import { settingFaultIn } from "./settingFaults";

/** A step's error has the same core as a finding. */
export type Problem = Pick<Finding, "code" | "message" | "next"> & Partial<Finding>;

/** What the screen calls the steps, agents and profiles, by their ids. */
export type Names = ReadonlyMap<string, string>;

export interface Wording {
  /** The step and the field that it is about. */
  place: string;
  message: string;
  /** What the server quoted, such as a failed assertion, if `message` does not hold it. */
  facts: string;
  next: string;
}

const t = dictionary({
  release: ["Read the change, and approve it if it is right.", "审阅改动，确认无误后批准。"],
});

const CODE_SPAN = /`([^`]+)`/g;
/** What divides the server's first sentence from what it quotes, unless it stands in backticks. */
const QUOTE_START = /^((?:[^`\n]|`[^`\n]*`)*?)(?:[:.] |, because |\n)(.*)$/s;

/** What a sentence for the code alone would lose of `message`. */
function factsOf(message: string, rename: (text: string) => string): string {
  const [, sentence = message, quoted = ""] = QUOTE_START.exec(message) ?? [];
  // A number means nothing without its sentence.
  if (/\d/.test(sentence.replace(CODE_SPAN, ""))) return message;
  const named = (sentence.match(CODE_SPAN) ?? []).map(rename).join(" ");
  return [named, quoted].filter(Boolean).join("\n");
}

export function wordingOf(problem: Problem, names: Names = new Map()): Wording {
  const { code, subject = "" } = problem;
  const rename = (text: string) =>
    text.replace(CODE_SPAN, (span, id: string) => (names.has(id) ? `“${names.get(id)}”` : span));
  const general = explain(problem);
  const fault = code === "TOOL_INPUT_INVALID" && settingFaultIn(problem.message);
  const headline = fault || phraseFor(headlines, code, general.message);
  const isOwn = headline === problem.message;
  const next = problem.approval && problem.next.includes("cflow-cli") ? t.release : general.next;
  // A branch can decide by several of its fields, and the advice names them.
  const field = code === "BRANCH_CONDITION_REQUIRED" ? undefined : labelAt(problem.pointer);
  return {
    place: [names.get(problem.nodeId ?? subject), field].filter(Boolean).join(" · "),
    // Only the first line is the server's. The rest is what a command or a person said.
    message: isOwn ? headline.replace(/^.*/, rename) : headline,
    facts: isOwn || fault ? "" : factsOf(problem.message, rename),
    next: phraseFor(advice, code, next),
  };
}
