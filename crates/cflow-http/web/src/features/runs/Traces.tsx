import type { Trace } from "@/api/types";
import { Status } from "@/ui/Badge";
import { Code, Fold } from "@/ui/Fold";
import { t } from "./text";

export function Traces({ traces }: { traces: Trace[] }) {
  if (traces.length === 0) return <p className="muted">{t.nothingYet}</p>;
  return (
    <ol className="traces">
      {traces.map(({ kind, title, detail, status }, index) => {
        const line = (
          <>
            {title} {(status || kind === "error") && <Status status={status || "failed"} />}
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
