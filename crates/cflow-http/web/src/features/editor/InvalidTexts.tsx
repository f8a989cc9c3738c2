import { type ReactNode, useCallback, useEffect, useRef } from "react";
import { titleById } from "@/flow/stepTypes";
import { common } from "@/i18n/common";
import { Button } from "@/ui/Button";
import { InvalidTextContext, type Typed } from "@/ui/parsedFields";
import { useEditor } from "./context";
import { t } from "./text";

/**
 * Has the draft keep the invalid text of the form within it, which is that of `nodeId`. The text
 * outlasts the form, but not a field that the form no longer has, for nobody could correct it.
 */
export function KeepInvalidText({ nodeId, children }: { nodeId?: string; children: ReactNode }) {
  const { draft } = useEditor();
  const goneFields = useRef(new Set<string>());
  const show = useCallback((name: string) => {
    goneFields.current.delete(name);
    return () => void goneFields.current.add(name);
  }, []);

  // This runs after the fields' own effects, and not when the whole form goes.
  useEffect(() => {
    for (const { name } of draft.invalid.filter((it) => it.nodeId === nodeId))
      if (goneFields.current.has(name)) draft.setInvalid(nodeId, name, undefined);
  });

  const keeper = {
    show,
    get: (name: string) => draft.invalid.find((it) => it.nodeId === nodeId && it.name === name),
    set: (name: string, typed?: Typed) => draft.setInvalid(nodeId, name, typed),
  };
  return <InvalidTextContext value={keeper}>{children}</InvalidTextContext>;
}

/** Names each field whose text is not in the flow, for the field itself may be out of sight. */
export function InvalidTexts() {
  const { draft, source, select } = useEditor();
  return draft.invalid.map(({ nodeId, name, label }) => (
    <div key={`${nodeId} ${name}`} className="banner warn" role="status">
      <span className="grow">
        {t.invalid({ field: nodeId ? `${titleById(source, nodeId)} · ${label}` : label })}
      </span>
      <Button onClick={() => select(nodeId ? { kind: "node", id: nodeId } : null)}>{t.show}</Button>
      <Button onClick={() => draft.setInvalid(nodeId, name, undefined)}>{common.discard}</Button>
    </div>
  ));
}
