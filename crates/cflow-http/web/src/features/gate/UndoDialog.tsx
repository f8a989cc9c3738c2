import { useEffect, useState } from "react";
import { api, ApiError, path } from "@/api/client";
import { type Query, refresh } from "@/api/query";
import type { TaskDetail, Undone, UndoPreview } from "@/api/types";
import { useSurroundings } from "@/app/workspace";
import { Status } from "@/ui/Badge";
import { Dialog } from "@/ui/Dialog";
import { CheckField } from "@/ui/fields";
import { Prose } from "@/ui/Findings";
import { Fold } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import { Patch } from "@/ui/Patch";
import { toast, toastError } from "@/ui/toast";
import { FEW_FILES } from "./Changes";
import { reversedDiff } from "./reversedDiff";
import { t } from "./text";

type Preview = UndoPreview & { detail: TaskDetail };

/** The diffs are read second: an edit between the two makes the server refuse the plan. */
async function loadPreview(sessionId: string): Promise<Preview> {
  const plan = await api.post<UndoPreview>("/gate/undo-preview", { sessionId });
  return { ...plan, detail: await api.get(path`/gate/task?sessionId=${sessionId}`) };
}

/** Shows what an undo would do, and then has the server do exactly that. */
export function UndoDialog({ sessionId, onClose }: { sessionId: string; onClose: () => void }) {
  const { root } = useSurroundings().workspace;
  const [preview, setPreview] = useState<Query<Preview>>({});
  const [acceptsUnseen, setAcceptsUnseen] = useState(false);
  const { id: planId, steps = [], detail } = preview.data ?? {};
  const diffs = new Map(detail?.files.map((file) => [file.path, file.diff]));
  // Only an open task's diffs are of the files as they are now.
  const isAllShown = detail?.task.state === "open" && steps.every((step) => diffs.has(step.path));

  useEffect(() => {
    loadPreview(sessionId).then(
      (data) => setPreview({ data }),
      (error: unknown) => setPreview({ error }),
    );
  }, [sessionId]);

  async function run() {
    const { paths, findings } = await api.post<Undone>("/gate/undo", { sessionId, planId });
    refresh("/gate");
    const [left] = findings;
    if (left) toastError(new ApiError(left.code, left.message, findings));
    else toast(t.undone({ count: paths.length }));
  }

  const isDisabled = steps.length === 0 || !(isAllShown || acceptsUnseen);
  return (
    <Dialog
      isWide
      title={t.undo}
      onClose={onClose}
      action={{ label: t.undo, run, isDangerous: true, isDisabled }}
    >
      <Loaded query={preview}>
        {() => (
          <>
            <p>
              <Prose text={steps.length > 0 ? t.undoBody({ folder: root }) : t.nothingToUndo} />
            </p>
            {steps.length > 0 && !isAllShown && (
              <div className="finding warn">
                <div className="stack tight">
                  <p>{detail?.task.state === "open" ? t.undoUnshown : t.undoLaterWork}</p>
                  <CheckField
                    label={t.acceptUnseen}
                    value={acceptsUnseen}
                    onChange={setAcceptsUnseen}
                  />
                </div>
              </div>
            )}
            <div>
              {steps.map(({ path: file, action }) => (
                <Fold
                  key={file}
                  startsOpen={steps.length <= FEW_FILES}
                  title={
                    <>
                      <Status status={action} />
                      <code>{file}</code>
                    </>
                  }
                >
                  {diffs.has(file) ? (
                    <Patch text={reversedDiff(diffs.get(file) ?? "")} />
                  ) : (
                    <small>{t.noDiff}</small>
                  )}
                </Fold>
              ))}
            </div>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
