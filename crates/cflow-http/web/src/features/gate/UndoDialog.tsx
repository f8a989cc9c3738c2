import { useEffect, useState } from "react";
import { api, ApiError } from "@/api/client";
import { type Query, refresh } from "@/api/query";
import type { Undone, UndoPreview } from "@/api/types";
import { Status } from "@/ui/Badge";
import { Dialog } from "@/ui/Dialog";
import { Prose } from "@/ui/Findings";
import { Loaded } from "@/ui/Loaded";
import { toast, toastError } from "@/ui/toast";
import { t } from "./text";

/** Shows what an undo would do, and then has the server do exactly that. */
export function UndoDialog({ sessionId, onClose }: { sessionId: string; onClose: () => void }) {
  const [preview, setPreview] = useState<Query<UndoPreview>>({});

  useEffect(() => {
    api.post<UndoPreview>("/gate/undo-preview", { sessionId }).then(
      (data) => setPreview({ data }),
      (error: unknown) => setPreview({ error }),
    );
  }, [sessionId]);

  async function run() {
    const { paths, findings } = await api.post<Undone>("/gate/undo", {
      sessionId,
      planId: preview.data?.id,
    });
    refresh("/gate");
    const [left] = findings;
    if (left) toastError(new ApiError(left.code, left.message, findings));
    else toast(t.undone({ count: paths.length }));
  }

  return (
    <Dialog
      title={t.undo}
      onClose={onClose}
      action={{ label: t.undo, run, isDangerous: true, isDisabled: !preview.data?.steps.length }}
    >
      <Loaded query={preview}>
        {({ steps }) => (
          <>
            <p>
              <Prose text={steps.length > 0 ? t.undoBody : t.noChanges} />
            </p>
            <ul className="stack tight">
              {steps.map(({ path, action }) => (
                <li key={path} className="row">
                  <Status status={action} />
                  <code>{path}</code>
                </li>
              ))}
            </ul>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
