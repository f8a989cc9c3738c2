import { Braces, Copy, Download } from "lucide-react";
import { useState } from "react";
import { common } from "@/i18n/common";
import { download } from "@/lib/download";
import { asRecord, asString, asText, isRecord, pretty } from "@/lib/json";
import { readable } from "@/lib/terminalText";
import { Badge } from "@/ui/Badge";
import { IconButton } from "@/ui/Button";
import { Code, Fold } from "@/ui/Fold";
import { toast } from "@/ui/toast";
import { reasonOf } from "./MissedDocuments";
import { t } from "./text";

const MAX_SHOWN_CHARS = 50_000;
const MAX_FIELDS = 30;
const MAX_INLINE_CHARS = 72;

interface Props {
  /** The name of its file, without an ending. */
  name: string;
  value: unknown;
}

/** A value as labelled text, or as JSON on demand. Whatever it holds is shown as text. */
export function ValueView({ title, name, value }: Props & { title: string }) {
  const [isRaw, setRaw] = useState(false);
  return (
    <div className="stack tight">
      <div className="row">
        <h3 className="grow">{title}</h3>
        <IconButton
          icon={Braces}
          label={t.showJson}
          aria-pressed={isRaw}
          onClick={() => setRaw(!isRaw)}
        />
        <TakeAway name={name} value={value} />
      </div>
      {isRaw ? <Text text={pretty(value)} /> : <Plain value={value} />}
    </div>
  );
}

function Plain({ value }: Pick<Props, "value">) {
  if (!isRecord(value)) return <Text text={asText(value)} />;
  if (value.kind === "file-extraction" && Array.isArray(value.documents))
    return <Documents documents={value.documents.map(asRecord)} />;
  const fields = Object.entries(value);
  if (fields.length === 0 || fields.length > MAX_FIELDS) return <Text text={pretty(value)} />;
  return (
    <dl className="fields">
      {fields.map(([name, field]) => {
        const text = asText(field);
        const isShort = text.length <= MAX_INLINE_CHARS && !text.includes("\n");
        return (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              {isShort ? (
                readable(text)
              ) : isExtraction(field) ? (
                <Plain value={field} />
              ) : (
                <Passage name={name} value={field} />
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

const isExtraction = (value: unknown) => asRecord(value).kind === "file-extraction";

function Documents({ documents }: { documents: Record<string, unknown>[] }) {
  const missed = documents.filter((document) => document.error);
  const read = documents.filter((document) => !document.error);
  return (
    <div className="stack tight">
      <p>
        <Badge tone={missed.length > 0 ? "warn" : "good"}>
          {t.read({ read: read.length, total: documents.length })}
        </Badge>
      </p>
      {missed.map(({ path, error }, index) => (
        <p key={index}>
          <Badge tone="bad">{t.notRead}</Badge> <code>{asString(path)}</code> {reasonOf(error)}
        </p>
      ))}
      <div>
        {read.map(({ path, text }, index) => (
          <Fold key={index} title={asString(path)}>
            <Passage name={asString(path)} value={text} />
          </Fold>
        ))}
      </div>
    </div>
  );
}

function Passage({ name, value }: Props) {
  return (
    <div className="row top">
      <div className="grow">
        <Text text={asText(value)} />
      </div>
      <TakeAway name={name} value={value} />
    </div>
  );
}

function Text({ text }: { text: string }) {
  return (
    <>
      <Code value={readable(text.slice(0, MAX_SHOWN_CHARS))} />
      {text.length > MAX_SHOWN_CHARS && <small>{t.cutShort}</small>}
    </>
  );
}

function TakeAway({ name, value }: Props) {
  const ending =
    typeof value !== "string" ? "json" : /^\s*<(!doctype|html)/i.test(value) ? "html" : "txt";

  async function copy() {
    await navigator.clipboard.writeText(asText(value));
    toast(common.copied);
  }

  return (
    <>
      <IconButton icon={Copy} label={common.copy} onClick={copy} />
      <IconButton
        icon={Download}
        label={common.download}
        onClick={() => download(`${name}.${ending}`, asText(value))}
      />
    </>
  );
}
