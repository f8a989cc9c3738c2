import type { Edit } from "@/api/types";
import { phraseFor } from "@/i18n/locale";
import type { Margin } from "@/ui/Patch";
import { evidenceNames } from "./text";

/** Says of each added line of a file what the tests show of its edit. */
export function marginOf(path: string, edits: Edit[]): Margin | undefined {
  const own = edits.filter((edit) => edit.path === path && edit.evidence && edit.line);
  if (own.length === 0) return undefined;
  return (line) => {
    // A method comes after its class, and says more.
    const edit = own.findLast((it) => (it.line ?? 0) <= line && line <= (it.endLine ?? 0));
    // The other lines of such an edit were run, or are no statements.
    if (!edit?.evidence || (edit.evidence === "unrun" && !edit.unrunLines?.includes(line))) return;
    return phraseFor(evidenceNames, edit.evidence);
  };
}
