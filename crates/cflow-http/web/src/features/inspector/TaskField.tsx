import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { api } from "@/api/client";
import type { FileMatches } from "@/api/types";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { TextField } from "@/ui/fields";
import { t } from "./text";

const PAUSE_MS = 150;
const MAX_SUGGESTIONS = 6;
const KEY_STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };
const OPEN_MENTION = /@([^\s@{}]*)$/;

interface Props {
  value: string;
  onChange: (text: string) => void;
  onMention: (text: string, file: string) => void;
}

/** An agent's task. An `@` before the caret offers the project's files. */
export function TaskField({ value, onChange, onMention }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [caret, setCaret] = useState(0);
  const mention = OPEN_MENTION.exec(value.slice(0, caret));
  const files = useMatchingFiles(mention?.[1]);
  const textarea = () => frame.current?.querySelector("textarea");

  function putAway() {
    setCaret(0);
    textarea()?.focus();
  }

  function complete(file: string) {
    onMention(`${value.slice(0, mention?.index)}@{${file}}${value.slice(caret)}`, file);
    putAway();
  }

  /** While files are on offer, the arrow keys go through them and Escape puts them away. */
  function onKeyDown(event: KeyboardEvent) {
    if (files.length === 0 || event.nativeEvent.isComposing) return;
    const stops = [...(frame.current?.querySelectorAll<HTMLElement>("textarea, button") ?? [])];
    const step = KEY_STEPS[event.key];
    const next = step && stops[stops.findIndex((stop) => stop === event.target) + step];
    if (next) {
      event.preventDefault();
      next.focus();
    } else if (event.key === "Escape") putAway();
  }

  return (
    <div ref={frame} onKeyDown={onKeyDown}>
      <TextField
        label={fieldLabels.does}
        hint={t.doesHint}
        rows={5}
        value={value}
        onChange={(text) => {
          onChange(text);
          setCaret(textarea()?.selectionStart ?? 0);
        }}
      />
      {files.length > 0 && (
        <div role="group" aria-label={t.matchingFiles}>
          {files.map((file) => (
            <button key={file} type="button" className="list-item" onClick={() => complete(file)}>
              <code className="clip">{file}</code>
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

function useMatchingFiles(query: string | undefined): string[] {
  const [found, setFound] = useState<{ query: string; files: string[] }>();
  useEffect(() => {
    if (query === undefined) return;
    const search = async () => {
      // Suggestions are a convenience, so a failed search just offers none.
      const reply = await api
        .post<FileMatches>("/workspace/files/search", { query, selected: [] })
        .catch(() => undefined);
      setFound({ query, files: reply?.matches.slice(0, MAX_SUGGESTIONS) ?? [] });
    };
    const timer = setTimeout(search, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [query]);
  return found && found.query === query ? found.files : [];
}
