/** A code can say several things. A finding's `variant` field tells which, and has a sentence here. */

import { type Phrases, phraseWith } from "../../locale";
import { agents } from "./agents";
import { checks } from "./checks";
import { edits } from "./edits";
import { steps } from "./steps";

export const SENTENCES: Phrases[] = [checks, steps, agents, edits];

/** Nothing for a finding without fields, or with a variant that this page does not know. */
export function sentenceFor(variant: string, values: Record<string, string>): string | undefined {
  return SENTENCES.map((phrases) => phraseWith(phrases, variant, values)).find(Boolean);
}
