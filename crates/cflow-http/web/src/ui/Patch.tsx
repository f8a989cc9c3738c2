import { useState } from "react";
import { common } from "@/i18n/common";
import { Button } from "./Button";

const LINES_AT_A_TIME = 1000;

function classOf(line: string): string | undefined {
  if (/^(--- a\/|\+\+\+ b\/|(---|\+\+\+) \/dev\/null)/.test(line)) return "file";
  if (line.startsWith("@@")) return "muted";
  return { "+": "good", "-": "bad" }[line.charAt(0)];
}

/** A unified diff. */
export function Patch({ text }: { text: string }) {
  const [limit, setLimit] = useState(LINES_AT_A_TIME);
  const lines = text.trimEnd().split("\n");
  if (!text) return null;
  return (
    <>
      <pre className="block patch" tabIndex={0}>
        {lines.slice(0, limit).map((line, index) => (
          <span key={index} className={classOf(line)}>
            {line || " "}
          </span>
        ))}
      </pre>
      {lines.length > limit && (
        <Button onClick={() => setLimit(limit + LINES_AT_A_TIME)}>{common.more}</Button>
      )}
    </>
  );
}
