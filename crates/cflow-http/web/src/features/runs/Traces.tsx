import type { Trace } from "@/api/types";
import { Status } from "@/ui/Badge";
import { Code, Fold } from "@/ui/Fold";
import { t } from "./text";
import { detailOf, titleOf } from "./traceWords";

export function Traces({ traces }: { traces: Trace[] }) {
  if (traces.length === 0) return <p className="muted">{t.nothingYet}</p>;
  return (
    <ol className="traces">
      {traces.map((trace, index) => {
        const { kind, status } = trace;
        const detail = detailOf(trace);
        const line = (
          <>
            {titleOf(trace)}{" "}
            {(status || kind === "error") && <Status status={status || "failed"} />}
          </>
        );
        return (
          <li key={index}>
            {detail ? (
              <Fold className="" title={line}>
                <Code value={detail} />
              </Fold>
            ) : (
              line
            )}
          </li>
        );
      })}
    </ol>
  );
}
