import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "@/api/client";
import type { Finding } from "@/api/types";
import { explain } from "@/i18n/codes";
import { common } from "@/i18n/common";

/** Text in which `backticks` mark code. Nothing else in it is interpreted. */
export function Prose({ text }: { text: string }) {
  return (
    <span>
      {text
        .split(/`([^`]+)`/)
        .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </span>
  );
}

/** A step's error has the same core as a finding. */
type Problem = Pick<Finding, "code" | "message" | "next"> & Partial<Finding>;

interface Props {
  findings: readonly Problem[];
  /** Something to put beside a finding, such as a link to its step. */
  aside?: (finding: Problem) => ReactNode;
  /** What the step that a finding is about is called. */
  stepName?: (finding: Problem) => string | undefined;
}

export function Findings({ findings, aside, stepName }: Props) {
  if (findings.length === 0) return null;
  return (
    <ul className="stack tight">
      {findings.map((finding, index) => (
        <FindingItem
          key={index}
          finding={finding}
          step={stepName?.(finding)}
          aside={aside?.(finding)}
        />
      ))}
    </ul>
  );
}

function FindingItem({
  finding,
  step,
  aside,
}: {
  finding: Problem;
  step?: string;
  aside: ReactNode;
}) {
  const { message, next } = explain(finding);
  const [tone, Icon] =
    finding.severity === "note"
      ? ["info", Info]
      : finding.severity === "hold"
        ? ["warn", TriangleAlert]
        : ["bad", CircleAlert];
  const place =
    [finding.file, finding.line].filter(Boolean).join(":") ||
    (step || finding.nodeId ? "" : finding.subject);
  return (
    <li className={`finding ${tone}`}>
      <Icon />
      <div className="grow">
        {step && <strong>{step}</strong>}
        <p>
          <Prose text={message} />{" "}
          {place && !message.includes(place) && !place.startsWith("/") && <code>{place}</code>}
        </p>
        <p className="muted">
          <Prose text={next} />
        </p>
        <details>
          <summary>{common.technical}</summary>
          <pre lang="en">
            {[finding.code, finding.pointer || finding.subject, finding.message, finding.next]
              .filter(Boolean)
              .join("\n")}
          </pre>
        </details>
      </div>
      {aside}
    </li>
  );
}

/** Whatever was thrown, in words. */
export function Failure({ error }: { error: unknown }) {
  if (!error) return null;
  const findings = error instanceof ApiError ? error.findings : [];
  // `fetch` tells of a broken connection with a bare TypeError.
  const text =
    error instanceof TypeError
      ? common.unreachable
      : error instanceof Error
        ? error.message
        : String(error);
  return (
    <div role="alert">
      {findings.length > 0 ? (
        <Findings findings={findings} />
      ) : (
        <p className="finding bad">
          <Prose text={text} />
        </p>
      )}
    </div>
  );
}
