import type { Question } from "@/api/types";
import { Findings } from "@/ui/Findings";
import { Patch } from "@/ui/Patch";
import { t } from "./text";

/** What the gate asks a person to release, and how far a yes reaches. */
export function GateQuestion({ question: { findings, diff } }: { question: Question }) {
  const isBypass = findings.some(({ code }) => code === "BYPASS_REQUESTED");
  return (
    <>
      <Findings findings={findings} />
      <Patch text={diff} />
      <p className={isBypass ? "finding warn" : "muted"}>
        {isBypass ? t.bypassBody : t.decideBody}
      </p>
    </>
  );
}
