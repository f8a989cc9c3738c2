import { useState } from "react";
import { api } from "@/api/client";
import { refresh, useQuery } from "@/api/query";
import type { ConfigFile } from "@/api/types";
import { common } from "@/i18n/common";
import { Button } from "@/ui/Button";
import { TextField } from "@/ui/fields";
import { Failure } from "@/ui/Findings";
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
}

/** Edits one of the gate's files as text, which keeps its comments. The server validates it. */
export function RuleFile({ route, title, hint, example }: Props) {
  const file = useQuery<ConfigFile>(route);
  // An edit keeps the digest that it began from, so that a change made meanwhile is a conflict.
  const [edit, setEdit] = useState<Pick<ConfigFile, "text" | "digest">>();
  const { isBusy, error, perform } = useAction();

  async function save() {
    await api.put(route, edit).finally(() => refresh(route));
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
      <Failure error={error} />
      <div className="row end">
        {edit && <Button onClick={() => perform(() => setEdit(undefined))}>{t.discard}</Button>}
        <Button look="primary" disabled={!edit} isBusy={isBusy} onClick={() => perform(save)}>
          {common.save}
        </Button>
      </div>
    </section>
  );
}
