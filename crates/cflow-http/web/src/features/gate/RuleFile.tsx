import type { ReactNode } from "react";
import { api } from "@/api/client";
import { POLL_MS, refresh, useQuery } from "@/api/query";
import type { ConfigFile } from "@/api/types";
import { useKept } from "@/app/workspace";
import { common } from "@/i18n/common";
import { unsavedRemedies } from "@/i18n/messages/variants/unsavedRemedies";
import { Button } from "@/ui/Button";
import { TextField } from "@/ui/fields";
import { Failure, RemediesContext } from "@/ui/Findings";
import { Code } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import { SectionHead } from "@/ui/SectionHead";
import { toast } from "@/ui/toast";
import { useAction } from "@/ui/useAction";
import { t } from "./text";

interface Props {
  route: string;
  title: string;
  hint: string;
  example: string;
  /** What a blank box is saved as, if an empty file is not valid. */
  blank?: string;
  /** What there is to say about the text as it is saved. */
  remarkOn?: (text: string) => ReactNode;
}

/** Edits one of the gate's files as text, which keeps its comments. The server validates it. */
export function RuleFile({ route, title, hint, example, blank, remarkOn }: Props) {
  const file = useQuery<ConfigFile>(route, POLL_MS);
  // An edit keeps the digest that it began from, so that a change made meanwhile is a conflict.
  const [edit, setEdit] = useKept<Pick<ConfigFile, "text" | "digest"> | undefined>(
    route,
    undefined,
  );
  const { isBusy, error, perform } = useAction();

  async function save() {
    if (!edit) return;
    const typed = edit.text.trim() ? edit.text : (blank ?? edit.text);
    // A text box has only line feeds.
    const text = file.data?.text.includes("\r\n") ? typed.replace(/\r?\n/g, "\r\n") : typed;
    await api.put(route, { ...edit, text }).finally(() => refresh(route));
    setEdit(undefined);
    toast(common.saved);
  }

  return (
    <section className="card stack" aria-label={title}>
      <SectionHead title={title} hint={hint} />
      <Loaded query={file}>
        {({ path, text, digest }) => (
          <TextField
            label={path}
            isCode
            rows={8}
            placeholder={example}
            value={edit?.text ?? text}
            onChange={(typed) => setEdit({ digest, ...edit, text: typed })}
          />
        )}
      </Loaded>
      {file.data && remarkOn?.(file.data.text)}
      {edit && file.data && edit.digest !== file.data.digest && !isBusy && (
        <div className="record" role="alert">
          <p>{t.fileChanged}</p>
          <Code value={file.data.text} />
          <Button
            onClick={() => perform(() => setEdit({ ...edit, digest: file.data?.digest ?? "" }))}
          >
            {t.keepMine}
          </Button>
        </div>
      )}
      <RemediesContext value={unsavedRemedies}>
        <Failure error={error} />
      </RemediesContext>
      <div className="row end">
        {edit && <small className="grow">{common.unsaved}</small>}
        {edit && (
          <Button onClick={() => perform(() => setEdit(undefined))}>{common.discard}</Button>
        )}
        <Button look="primary" disabled={!edit} isBusy={isBusy} onClick={() => perform(save)}>
          {common.save}
        </Button>
      </div>
    </section>
  );
}
