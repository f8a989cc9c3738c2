/** A finding in the words of this screen. The server words it in English, for a terminal. */

import type { Finding } from "@/api/types";
import { asList, asRecord, asString } from "@/lib/json";
import { explain } from "../codes";
import { dictionary, phraseFor, phraseWith } from "../locale";
import { advice, headlines } from "./advice";
import { breachLines } from "./breaches";
import { labelAt } from "./fieldLabels";
import { reports } from "./reports";
import { remainsOf, renamed } from "./unworded";
import { type Names, valuesOf } from "./values";
import { sentenceFor } from "./variants";
import { remedies } from "./variants/remedies";

export type { Names };

/** A step's error has the same core as a finding. */
export type Problem = Pick<Finding, "code" | "message" | "next"> & Partial<Finding>;

/** What was found. */
interface Account {
  message: string;
  /** Further lines in the screen's words, such as each breach of a contract. */
  details?: string[];
  /** What a command, an agent or a person said, as it was said. */
  quote?: string;
  /** The findings that led to it. */
  causes?: Problem[];
  /** What a refused agent had answered. */
  answer?: string;
}

export interface Wording extends Account {
  /** The step and the field that it is about. */
  place: string;
  /** The path, test or id that it is about, unless the rest says that. */
  subject: string;
  next: string;
}

const t = dictionary({
  release: ["Read the change, and approve it if it is right.", "审阅改动，确认无误后批准。"],
});

/** A finding that stands in an event or in another's fields, where no type describes it. */
export function asProblem(value: unknown): Problem {
  const { code, subject, message, fields } = asRecord(value);
  return {
    code: asString(code),
    subject: asString(subject),
    message: asString(message),
    next: "",
    fields: asRecord(fields),
  };
}

function fromFields(fields: Record<string, unknown>, values: Record<string, string>) {
  const message = sentenceFor(asString(fields.variant), values);
  if (!message) return undefined;
  return {
    message,
    details: breachLines(fields.breaches),
    quote: asString(fields.said).trim(),
    causes: asList(fields.causes).map(asProblem),
    answer: asString(fields.answer),
  };
}

function fromCode(problem: Problem, names: Names): Account {
  const { code, subject = "", fields } = problem;
  // A refusal that fails a step has its subject put before its message.
  const about = asString(fields?.subject);
  const text = problem.message.slice(
    about && problem.message.startsWith(about) ? about.length + 2 : 0,
  );
  const report = phraseWith(reports, code, { subject: about || subject });
  if (report) return { message: report, quote: text };
  const headline = phraseFor(headlines, code, explain({ ...problem, message: text }).message);
  if (headline === text) return { message: renamed(text || code, names) };
  const { named, quote } = remainsOf(code, text, names);
  return { message: headline, details: named ? [named] : [], quote };
}

function adviceFor(problem: Problem, values: Record<string, string>): string {
  const isForTerminal = problem.approval && problem.next.includes("cflow-cli");
  return (
    phraseWith(remedies, asString(problem.fields?.variant), values) ??
    phraseFor(advice, problem.code, isForTerminal ? t.release : explain(problem).next)
  );
}

export function wordingOf(problem: Problem, names: Names = new Map()): Wording {
  const { code, nodeId, pointer, file, line, subject = "" } = problem;
  const fields = asRecord(problem.fields);
  const values = valuesOf(fields, names);
  const account: Account = fromFields(fields, values) ?? fromCode(problem, names);
  // A branch can decide by several of its fields, and the advice names them.
  const field = code === "BRANCH_CONDITION_REQUIRED" ? undefined : labelAt(pointer);
  const place = [names.get(nodeId ?? subject), field].filter(Boolean).join(" · ");
  const about =
    [file, line].filter(Boolean).join(":") ||
    asString(fields.subject) ||
    (place || nodeId || pointer ? "" : subject);
  const isSaid = [account.message, ...(account.details ?? [])].some((it) =>
    it.includes(`\`${about}\``),
  );
  return { ...account, place, subject: isSaid ? "" : about, next: adviceFor(problem, values) };
}

/** All that was found as one text, for a row or a card. */
export function inOneLine(problem: Problem, names?: Names, isCause = false): string {
  const { subject, message, details = [], quote, causes = [] } = wordingOf(problem, names);
  // The row names the finding's own subject, but not what a refusal or a cause is about.
  const about = subject && (isCause || problem.fields?.subject) ? `\`${subject}\`` : "";
  const inner = causes.map((cause) => inOneLine(cause, names, true));
  return [about, message, ...details, quote, ...inner].filter(Boolean).join(" ");
}
