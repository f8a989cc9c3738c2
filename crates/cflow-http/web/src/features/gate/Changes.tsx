import type { TaskDetail } from "@/api/types";
import { common } from "@/i18n/common";
import { Badge, Status } from "@/ui/Badge";
import { Code, Fold } from "@/ui/Fold";
import { Patch } from "@/ui/Patch";
import { marginOf } from "./margin";
import { t } from "./text";

/** With more files than this, their diffs start folded. */
export const FEW_FILES = 5;
/** The server gives no more diffs than this. */
const MAX_FILES = 500;

export function Changes({ detail: { task, files, question } }: { detail: TaskDetail }) {
  const isOpen = task.state === "open";
  const others = task.changes.slice(files.length);
  // Whether an ended task changed nothing, or its files are gone, cannot be told.
  if (!isOpen && files.length === 0) return null;
  const wasClosedByFlow = task.closing && task.closing !== "lapsed";
  return (
    <section className="card stack tight">
      <h2>{t.changes}</h2>
      {files.length === 0 && <p className="muted">{t.noChanges}</p>}
      {!isOpen && <small>{wasClosedByFlow ? t.asTested : t.asEnded}</small>}
      {!isOpen && files.length === MAX_FILES && (
        <p className="finding warn">{common.firstOnly({ count: MAX_FILES })}</p>
      )}
      {others.length > 0 && (
        <Fold title={t.moreChanges({ count: others.length })}>
          <Code value={others.map(({ path }) => path).join("\n")} />
        </Fold>
      )}
      <div>
        {files.map(({ path, change, inScope, diff }) => (
          <Fold
            key={path}
            startsOpen={!question && files.length <= FEW_FILES}
            title={
              <>
                <span className="grow">
                  <code>{path}</code>
                </span>
                <Status status={change} />
                <Badge tone={inScope ? "good" : "bad"}>{inScope ? t.inScope : t.outOfScope}</Badge>
              </>
            }
          >
            <Patch text={diff} margin={marginOf(path, task.edits ?? [])} />
          </Fold>
        ))}
      </div>
    </section>
  );
}
