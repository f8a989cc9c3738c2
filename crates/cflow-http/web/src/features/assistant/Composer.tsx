import { ArrowUp, Paperclip, X } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import type { Attachment } from "@/api/types";
import { linkTo } from "@/app/routes";
import { useKept, useSurroundings } from "@/app/workspace";
import { AgentField, isUsable } from "@/features/settings/AgentField";
import { common } from "@/i18n/common";
import { isSendKey } from "@/lib/keys";
import { readText } from "@/lib/readText";
import { Button, FileButton } from "@/ui/Button";
import { t } from "./text";
import "./assistant.css";

const MAX_ATTACHMENT_BYTES = 1_000_000;

export interface Prompt {
  text: string;
  runtimeId?: string;
  attachments: Attachment[];
}

interface Props {
  /** The name under which the browser keeps what is typed. */
  keptAs: string;
  label: string;
  placeholder?: string;
  sendLabel: string;
  isBusy: boolean;
  /** Leaves the text in place after sending, for when no conversation shows it. */
  keepsText?: boolean;
  onSend: (prompt: Prompt) => void;
}

async function readAttachment(file: File): Promise<Attachment> {
  const content = file.size <= MAX_ATTACHMENT_BYTES ? await readText(file) : undefined;
  if (content === undefined || content.includes("\0"))
    throw new Error(t.unfitFile({ name: file.name }));
  return { path: file.name, content };
}

export function Composer({
  keptAs,
  label,
  placeholder = label,
  sendLabel,
  isBusy,
  keepsText,
  onSend,
}: Props) {
  const { agents } = useSurroundings();
  const [text, setText] = useKept(keptAs, "");
  const [runtimeId, setRuntimeId] = useState<string>();
  const [attachments, setAttachments] = useState<Attachment[]>([]);

  function send() {
    if (isBusy || !text.trim()) return;
    onSend({ text, runtimeId, attachments });
    if (keepsText) return;
    setText("");
    setAttachments([]);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (!isSendKey(event)) return;
    event.preventDefault();
    send();
  }

  async function attach(files: File[]) {
    const read = await Promise.all(files.map(readAttachment));
    setAttachments((old) => [
      ...old.filter(({ path }) => !read.some((file) => file.path === path)),
      ...read,
    ]);
  }

  return (
    <div className="stack tight">
      <div className="composer">
        <textarea
          aria-label={label}
          placeholder={placeholder}
          rows={3}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={onKeyDown}
        />
        <div className="row wrap">
          {attachments.map((file) => (
            <Button
              key={file.path}
              icon={X}
              aria-label={t.detach({ name: file.path })}
              onClick={() => setAttachments(attachments.filter((other) => other !== file))}
            >
              {file.path}
            </Button>
          ))}
        </div>
        <div className="row">
          <FileButton
            className="button quiet square"
            icon={Paperclip}
            aria-label={t.attach}
            title={t.attach}
            multiple
            onFiles={attach}
          />
          <div className="grow">
            <AgentField label={common.agent} value={runtimeId} onChange={setRuntimeId} />
          </div>
          <Button
            look="primary"
            icon={ArrowUp}
            isBusy={isBusy}
            disabled={!text.trim()}
            onClick={send}
          >
            {sendLabel}
          </Button>
        </div>
      </div>
      {!agents.some(isUsable) && (
        <small>
          {t.noAgent} <a href={linkTo("settings")}>{t.setUp}</a>
        </small>
      )}
    </div>
  );
}
