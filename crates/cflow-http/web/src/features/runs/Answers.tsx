import type { RunEvent, StepState } from "@/api/types";
import { channelNames } from "@/i18n/common";
import { formatMoment } from "@/i18n/format";
import { phraseFor } from "@/i18n/locale";
import { asRecord, asString } from "@/lib/json";
import { stepTitle } from "./standing";
import { answerNames, t } from "./text";

/** What people decided in a run, through which channel, and why. */
export function Answers({ steps, events }: { steps: StepState[]; events: RunEvent[] }) {
  const answers = events.filter(
    ({ type, data }) => /^(node|run)\./.test(type) && asRecord(data).by,
  );
  if (answers.length === 0) return null;
  return (
    <section className="card stack tight" aria-label={t.answers}>
      <h3>{t.answers}</h3>
      <ul className="stack tight">
        {answers.map(({ seq, type, node, item, data, at }) => {
          const { by, note, reason: sentBack, error } = asRecord(data);
          const step = steps.find((it) => it.node === node && it.item === item);
          const { code, message } = asRecord(error);
          // The reason for a rejection follows the first sentence of its error.
          const reason =
            code === "APPROVAL_REJECTED"
              ? asString(message).replace(/^[^.]*\. ?/, "")
              : asString(note ?? sentBack);
          const what = type === "node.failed" ? asString(code) : type;
          return (
            <li key={seq}>
              {step && <strong>{stepTitle(step)}: </strong>}
              {phraseFor(answerNames, what)}{" "}
              <small>
                · {phraseFor(channelNames, asString(by))} · {formatMoment(at)}
              </small>
              {reason && <p className="quote">{reason}</p>}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
