import { useState } from "react";
import { api, ApiError, hasCode } from "@/api/client";
import { refresh, useReadOnce } from "@/api/query";
import type { Undone, UndoPreview } from "@/api/types";
import { Badge, Status } from "@/ui/Badge";
import { Dialog } from "@/ui/Dialog";
import { CheckField } from "@/ui/fields";
import { Prose } from "@/ui/Findings";
import { Fold } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import { Patch } from "@/ui/Patch";
import { toast, toastError } from "@/ui/toast";
import { useIsSettled } from "@/ui/useIsSettled";
import { FEW_FILES } from "./Changes";
import { t } from "./text";
import { previewUndo } from "./useCanUndo";

/** Shows what an undo would do, and then has the server do exactly that. */
export function UndoDialog({ sessionId, onClose }: { sessionId: string; onClose: () => void }) {
  const first = useReadOnce(() => previewUndo(sessionId));
  const [fresh, setFresh] = useState<UndoPreview>();
  const preview = fresh ? { data: fresh } : first;
  // A second click must not carry out a plan that has only just replaced the one that was read.
  const isSettled = useIsSettled(fresh?.id ?? "") || !fresh;
  const [acceptsLoss, setAcceptsLoss] = useState(false);
  const { id: planId, root = "", steps = [], diffs = [] } = preview.data ?? {};
  const laterCount = steps.filter((step) => step.changedSince).length;
  const unshownCount = steps.length - diffs.length;
  const needsConsent = laterCount > 0 || unshownCount > 0;

  async function showAgain(error: unknown): Promise<never> {
    if (hasCode(error, "SUPERSEDED")) {
      setFresh(await previewUndo(sessionId));
      setAcceptsLoss(false);
    }
    throw error;
  }

  async function run() {
    const { paths, findings } = await api
      .post<Undone>("/gate/undo", { sessionId, planId })
      .catch(showAgain);
    refresh("/gate");
    const [left] = findings;
    if (left) toastError(new ApiError(left.code, left.message, findings));
    else toast(t.undone({ count: paths.length }));
  }

  const isDisabled = !isSettled || steps.length === 0 || (needsConsent && !acceptsLoss);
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
            {needsConsent && (
              <div className="finding warn">
                <div className="stack tight">
                  {laterCount > 0 && <p>{t.undoLaterWork({ count: laterCount })}</p>}
                  {unshownCount > 0 && <p>{t.moreChanges({ count: unshownCount })}</p>}
                  <CheckField label={t.acceptLoss} value={acceptsLoss} onChange={setAcceptsLoss} />
                </div>
              </div>
            )}
            <div>
              {steps.map(({ path: file, action, changedSince }, index) => (
                <Fold
                  key={file}
                  startsOpen={
                    steps.length <= FEW_FILES || (changedSince && laterCount <= FEW_FILES)
                  }
                  title={
                    <>
                      <Status status={action} />
                      <code>{file}</code>
                      {changedSince && <Badge tone="warn">{t.changedSince}</Badge>}
                    </>
                  }
                >
                  {index < diffs.length ? (
                    <Patch text={diffs[index] ?? ""} />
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
