import { useEditor } from "@/features/editor/context";
import { isAlike } from "@/flow/difference";
import { FlowDifference } from "@/flow/FlowDifference";
import { placed } from "@/flow/layout";
import { Button } from "@/ui/Button";
import type { Conversation, Message } from "./conversation";
import { t } from "./text";

interface Props {
  revision: NonNullable<Conversation["revision"]>;
  verdict: Message["verdict"];
  onVerdict: (verdict: Message["verdict"]) => void;
}

/** The assistant's revision, as a difference from the flow as it now stands. */
export function RevisionCard({ revision: { before, after }, verdict, onVerdict }: Props) {
  const { draft, source } = useEditor();

  function accept() {
    draft.edit(() => placed(after));
    onVerdict("accepted");
  }

  function undo() {
    draft.edit(() => before);
    onVerdict(undefined);
  }

  if (verdict === "discarded") return null;
  // Once the flow has moved on, going back to `before` would take later edits with it.
  if (verdict === "accepted")
    return isAlike(source, after) && <Button onClick={undo}>{t.undo}</Button>;
  return (
    <section className="card stack" aria-label={t.proposal}>
      <h3>{t.proposal}</h3>
      {!isAlike(source, before) && <p className="finding warn">{t.overtaken}</p>}
      <FlowDifference before={source} after={after} />
      <div className="row end">
        <Button onClick={() => onVerdict("discarded")}>{t.discard}</Button>
        <Button look="primary" onClick={accept}>
          {t.accept}
        </Button>
      </div>
    </section>
  );
}
