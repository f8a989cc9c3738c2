import { asString } from "@/lib/json";
import { explain } from "../codes";
import { dictionary, phraseFor, phraseWith } from "../locale";
import { advice } from "./advice";
import { gapAdvice } from "./gapAdvice";
import { gateAdvice } from "./gateAdvice";
import type { Problem } from "./problem";
import { renamed } from "./unworded";
import type { Names } from "./values";
import { remedyFor } from "./variants";

const t = dictionary({
  release: ["Read the change, and approve it if it is right.", "审阅改动，确认无误后批准。"],
});

/** What to do about a finding: the most specific advice that there is, and at last the server's. */
export function adviceFor(problem: Problem, values: Record<string, string>, names: Names): string {
  const isForTerminal = problem.approval && problem.next.includes("cflow-cli");
  return (
    remedyFor(asString(problem.fields?.variant), values) ??
    phraseWith(gapAdvice, asString(problem.fields?.gap), values) ??
    phraseWith(gateAdvice, problem.code, values) ??
    phraseFor(
      advice,
      problem.code,
      isForTerminal ? t.release : renamed(explain(problem).next, names),
    )
  );
}
