import type { ReactNode } from "react";
import { statusWords } from "@/i18n/common";
import { phraseFor } from "@/i18n/locale";

type Tone = "good" | "bad" | "warn" | "info" | "neutral";

const STATUSES: [Tone, string[]][] = [
  ["good", ["completed", "available", "passed", "pass", "added", "tests-written", "released"]],
  [
    "bad",
    [
      "failed",
      "fail",
      "not-passed",
      "unavailable",
      "unloadable",
      "removed",
      "deleted",
      "delete",
      "damaged",
    ],
  ],
  [
    "warn",
    [
      "waiting",
      "needs-reconciliation",
      "interrupted",
      "hold",
      "inconclusive",
      "untrusted",
      "unproved",
      "gave-up",
    ],
  ],
  ["info", ["running", "retrying", "open", "changed", "modified"]],
];

export function toneOf(status: string): Tone {
  return STATUSES.find(([, statuses]) => statuses.includes(status))?.[0] ?? "neutral";
}

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Status({ status }: { status: string }) {
  return (
    <span className={`badge dotted ${toneOf(status)}`} data-status={status}>
      {phraseFor(statusWords, status)}
    </span>
  );
}
