import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import { createContext, Fragment, type ReactNode, use } from "react";
import { ApiError } from "@/api/client";
import { common } from "@/i18n/common";
import { phraseFor } from "@/i18n/locale";
import { type Names, type Problem, type Wording, wordingOf } from "@/i18n/messages";
import { asString } from "@/lib/json";

/** What the findings within it call the things that the server names by id. */
export const NamesContext = createContext<Names>(new Map());

/** By variant, the advice that fits the findings within it better than the usual one. */
export const RemediesContext = createContext<Readonly<Record<string, string>>>({});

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

/** Something to put beside a finding, such as a link to its step. */
export type Aside = (finding: Problem) => ReactNode;

interface Props {
  findings: readonly Problem[];
  aside?: Aside;
}

export function Findings({ findings, aside }: Props) {
  if (findings.length === 0) return null;
  return (
    <ul className="stack tight">
      {findings.map((finding, index) => (
        <FindingItem key={index} finding={finding} aside={aside?.(finding)} />
      ))}
    </ul>
  );
}

function Lines({ texts }: { texts: string[] }) {
  return texts.map((text, index) => (
    <p key={index}>
      <Prose text={text} />
    </p>
  ));
}

/** What was found, and below it what led to that. */
function Account({ wording }: { wording: Wording }) {
  const { place, subject, message, details = [], quote } = wording;
  const { causes = [], quotations = [], notes = [] } = wording;
  return (
    <>
      {place && <strong>{place}</strong>}
      {subject && (
        <p>
          <code>{subject}</code>
        </p>
      )}
      <Lines texts={[message, ...details]} />
      {quote && <blockquote className="quote">{quote}</blockquote>}
      {causes.map((cause, index) => (
        <div key={index} className="cause">
          <Account wording={cause} />
        </div>
      ))}
      {quotations.map(({ label, text }) => (
        <Fragment key={label}>
          <p>{label}</p>
          <blockquote className="quote">{text}</blockquote>
        </Fragment>
      ))}
      <Lines texts={notes} />
    </>
  );
}

function FindingItem({ finding, aside }: { finding: Problem; aside: ReactNode }) {
  const wording = wordingOf(finding, use(NamesContext));
  const next = phraseFor(use(RemediesContext), asString(finding.fields?.variant), wording.next);
  const [tone, Icon] =
    finding.severity === "note"
      ? ["info", Info]
      : finding.severity === "hold"
        ? ["warn", TriangleAlert]
        : ["bad", CircleAlert];
  return (
    <li className={`finding ${tone}`}>
      <Icon />
      <div className="grow">
        <Account wording={wording} />
        <p className="muted">
          <Prose text={next} />
        </p>
        <details>
          <summary>{common.technical}</summary>
          <pre lang="en">
            {[
              finding.code,
              finding.pointer || finding.subject,
              finding.message,
              finding.output,
              finding.next,
            ]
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
