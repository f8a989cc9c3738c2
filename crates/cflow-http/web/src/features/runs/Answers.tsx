import type { RunEvent, RunReport } from "@/api/types";
import { channelNames } from "@/i18n/common";
import { formatMoment } from "@/i18n/format";
import { phraseFor } from "@/i18n/locale";
import { asRecord, asString } from "@/lib/json";
import { Button } from "@/ui/Button";
import { Failure } from "@/ui/Findings";
import { answerNames, t } from "./text";
import { type Answer, useAnswers } from "./useAnswers";

/** What people decided in a run and in those below it, through which channel, and why. */
export function Answers({ run, events }: { run: RunReport; events: RunEvent[] }) {
  const { answers, error, showMore } = useAnswers(run, events);
  if (answers.length === 0) return <Failure error={error} />;
  return (
    <section className="card stack tight" aria-label={t.answers}>
      <h3>{t.answers}</h3>
      <ul className="stack tight">
        {answers.map((answer) => (
          <AnswerLine key={`${answer.runId} ${answer.event.seq}`} {...answer} />
        ))}
      </ul>
      <Failure error={error} />
      {showMore && <Button onClick={showMore}>{t.moreAnswers}</Button>}
    </section>
  );
}

function AnswerLine({ title, event: { type, data, at } }: Answer) {
  const { by, note, reason: sentBack, error } = asRecord(data);
  const { code, message } = asRecord(error);
  // The reason for a rejection follows the first sentence of its error.
  const reason =
    code === "APPROVAL_REJECTED"
      ? asString(message).replace(/^[^.]*\. ?/, "")
      : asString(note ?? sentBack);
  const what = type === "node.failed" ? asString(code) : type;
  return (
    <li>
      {title && <strong>{title}: </strong>}
      {phraseFor(answerNames, what)}{" "}
      <small>
        · {phraseFor(channelNames, asString(by))} · {formatMoment(at)}
      </small>
      {reason && <p className="quote">{reason}</p>}
    </li>
  );
}
