/** What a finding is about, as it is shown above the sentence. */

import { asString } from "@/lib/json";
import type { Problem } from "./problem";

/** The variants whose subject is only an English label, such as `work tree`, or is named below. */
export const WITHOUT_SUBJECT = [
  "bypass-asked",
  "card-loosened",
  "control-waived",
  "date-unreadable",
  "flow-too-large",
  "goal-blank",
  "hidden-fail",
  "hidden-not-found",
  "kind-changed",
  "message-too-long",
  "no-new-test-fails",
  "no-sandbox-here",
  "no-scope",
  "nothing-changed",
  "order-altered",
  "order-held-up",
  "proof-not-run",
  "proof-stale",
  "refactor-needs-person",
  "refactor-uncovered",
  "released",
  "report-too-large",
  "request-too-large",
  "request-unreadable",
  "sandbox-fails",
  "scope-entry-refused",
  "scope-too-long",
  "scope-widened",
  "step-id-unusable",
  "worker-has-no-sandbox",
  "wrap-fails",
  "wrap-meets-sandbox",
  "wrap-needs-unix",
];

/** The path, test or command, and the line. `hasPlace` if a step or a field is named already. */
export function subjectsOf(problem: Problem, hasPlace: boolean): string[] {
  const { fields, file, line, nodeId, pointer, subject = "" } = problem;
  const spot = [file, line].filter(Boolean).join(":");
  const own = asString(fields?.subject) || (hasPlace || nodeId || pointer ? "" : subject);
  const isLabel = WITHOUT_SUBJECT.includes(asString(fields?.variant));
  const isSpot = file && own.replace(/:\d+$/, "").endsWith(file);
  return [isLabel || isSpot ? "" : own, spot].filter(Boolean);
}
