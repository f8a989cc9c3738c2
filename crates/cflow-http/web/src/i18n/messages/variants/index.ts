/** A code can say several things. A finding's `variant` field tells which, and has a sentence here. */

import { type Phrases, phraseWith } from "../../locale";
import { agents } from "./agents";
import { checks } from "./checks";
import { edits } from "./edits";
import { failures } from "./failures";
import { flowFiles } from "./flowFiles";
import { gateRemedies } from "./gateRemedies";
import { machine } from "./machine";
import { proof } from "./proof";
import { refusalRemedies } from "./refusalRemedies";
import { remedies } from "./remedies";
import { requests } from "./requests";
import { runners } from "./runners";
import { scope } from "./scope";
import { settingsFiles } from "./settingsFiles";
import { shortcuts } from "./shortcuts";
import { steps } from "./steps";
import { workers } from "./workers";

export const SENTENCES: Phrases[] = [
  checks,
  steps,
  agents,
  edits,
  failures,
  runners,
  proof,
  shortcuts,
  scope,
  settingsFiles,
  flowFiles,
  machine,
  workers,
  requests,
];

export const REMEDIES: Phrases[] = [remedies, gateRemedies, refusalRemedies];

const phraseIn = (all: Phrases[]) => (variant: string, values: Record<string, string>) =>
  all.map((phrases) => phraseWith(phrases, variant, values)).find(Boolean);

/** Nothing for a finding without fields, or with a variant that this page does not know. */
export const sentenceFor = phraseIn(SENTENCES);

/** Nothing if the advice of the variant's code fits it. */
export const remedyFor = phraseIn(REMEDIES);
