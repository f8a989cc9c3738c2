/** A finding in the words of this screen. The server words it in English, for a terminal. */

import { asList, asRecord, asString } from "@/lib/json";
import { explain } from "../codes";
import { phraseWith } from "../locale";
import { notesOf, type Quotation, quotationsOf } from "./additions";
import { adviceFor } from "./adviceFor";
import { breachLines } from "./breaches";
import { fieldAt } from "./fieldLabels";
import { asProblem, type Problem } from "./problem";
import { reports } from "./reports";
import { subjectsOf } from "./subject";
import { remainsOf, renamed } from "./unworded";
import { type Names, valuesOf } from "./values";
import { sentenceFor } from "./variants";

export { asProblem, type Names, type Problem };

/** What was found. */
interface Account {
  message: string;
  /** Further lines in the screen's words, such as each breach of a contract. */
  details?: string[];
  /** What a command, an agent or a person said, as it was said. */
  quote?: string;
  /** The findings that led to it. */
  causes?: Wording[];
  /** What else was said, such as by a refused agent. */
  quotations?: Quotation[];
  /** Lines that follow all that, such as the other tests that fail alike. */
  notes?: string[];
}

export interface Wording extends Account {
  /** The step and the field that it is about. */
  place: string;
  /** That field alone. */
  field?: string;
  /** The path, test or id that it is about, unless the rest says that. */
  subject: string;
  next: string;
}

function fromFields(fields: Record<string, unknown>, values: Record<string, string>) {
  const message = sentenceFor(asString(fields.variant), values);
  if (!message) return undefined;
  return {
    message,
    details: breachLines(fields.breaches),
    quote: asString(fields.said).trim(),
    quotations: quotationsOf(fields),
    notes: notesOf(fields, values),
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
  const headline = explain({ ...problem, message: text }).message;
  if (headline === text) return { message: renamed(text || code, names) };
  const { named, quote } = remainsOf(code, text, names);
  return { message: headline, details: named ? [named] : [], quote };
}

/** `shown` is what the findings that it led to have named already, which is not named again. */
export function wordingOf(
  problem: Problem,
  names: Names = new Map(),
  shown: string[] = [],
): Wording {
  const { code, nodeId, pointer, subject = "" } = problem;
  const fields = asRecord(problem.fields);
  const { label, scale } = fieldAt(pointer);
  const values = valuesOf(fields, names, scale);
  const worded = fromFields(fields, values);
  const account: Account = worded ?? fromCode(problem, names);
  // A branch can decide by several of its fields, and the advice names them.
  const field = code === "BRANCH_CONDITION_REQUIRED" ? undefined : label;
  const place = [names.get(nodeId ?? subject), field].filter(Boolean).join(" · ");
  const subjects = subjectsOf(problem, Boolean(place));
  const lines = [account.message, ...(account.details ?? [])];
  const isNew = (it: string) =>
    !shown.includes(it) && !lines.some((line) => line.includes(`\`${it}\``));
  // Without a sentence, the message is shown, and that repeats its causes.
  const causes = worded ? asList(fields.causes).map(asProblem) : [];
  return {
    ...account,
    place: shown.includes(place) ? "" : place,
    field,
    subject: subjects.filter(isNew).join(" · "),
    causes: causes.map((cause) => wordingOf(cause, names, [...shown, place, ...subjects])),
    next: adviceFor(problem, values, names),
  };
}

function joined(wording: Wording, hasSubject: boolean): string {
  const { subject, message, details = [], quote, causes = [], notes = [] } = wording;
  const about = subject && hasSubject ? `\`${subject}\`` : "";
  const inner = causes.map((cause) => joined(cause, true));
  return [about, message, ...details, quote, ...inner, ...notes].filter(Boolean).join(" ");
}

/** All that was found as one text, for a row or a card. */
export function inOneLine(problem: Problem, names?: Names): string {
  // The row names the finding's own subject, but not what a refusal or a cause is about.
  return joined(wordingOf(problem, names), Boolean(problem.fields?.subject));
}

/** The same for a step's card, which names the step but not the field. */
export function inOneLineWithField(problem: Problem, names: Names): string {
  const { field, message } = wordingOf(problem, names);
  const line = inOneLine(problem, names);
  return field && !message.includes(`“${field}”`) ? `${field} · ${line}` : line;
}

/** For a place that cannot show code as such. */
export const withoutBackticks = (text: string) => text.replaceAll("`", "");
