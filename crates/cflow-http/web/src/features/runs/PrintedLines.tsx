import { useLayoutEffect, useRef } from "react";
import { path } from "@/api/client";
import { useQuery } from "@/api/query";
import type { Printed, RunReport, StepState } from "@/api/types";
import { readable } from "@/lib/terminalText";
import { Loaded } from "@/ui/Loaded";
import { isDriven } from "./standing";
import { t } from "./text";

/** No event tells that a command has printed something. */
const POLL_MS = 700;
/** How near to the end still counts as being there. */
const END_SLACK_PX = 8;

/** The last lines of a command that runs, or that was interrupted. */
export function PrintedLines({ run, step }: { run: RunReport; step: StepState }) {
  const isLive = isDriven(run) && step.status === "running";
  const route = path`/runs/${run.runId}/printed?step=${step.id}`;
  const printed = useQuery<Printed>(route, isLive ? POLL_MS : undefined);
  return (
    <>
      <h3>{t.printed}</h3>
      <Loaded query={printed}>
        {({ text }) =>
          text ? <Tail text={readable(text)} /> : <p className="muted">{t.nothingYet}</p>
        }
      </Loaded>
    </>
  );
}

/** Keeps its last line in view, unless the person has scrolled away from it. */
function Tail({ text }: { text: string }) {
  const block = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) block.current?.scrollTo({ top: block.current.scrollHeight });
  }, [text]);
  return (
    <pre
      ref={block}
      className="block printed"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < END_SLACK_PX;
      }}
    >
      {text}
    </pre>
  );
}
