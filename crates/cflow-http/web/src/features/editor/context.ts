import { createContext, use } from "react";
import type { FlowSource } from "@/api/types";
import type { Selection } from "@/flow/edits";
import type { OpenDraft } from "./OpenDraft";
import type { Reshape } from "./useChoiceDialog";
import type { Release } from "./useRelease";

export interface Editor {
  draft: OpenDraft;
  source: FlowSource;
  selection: Selection;
  select: (selection: Selection) => void;
  reshape: Reshape;
  release: Release;
}

export const EditorContext = createContext<Editor | null>(null);

export function useEditor(): Editor {
  const editor = use(EditorContext);
  if (!editor) throw new Error("A part of the editor was rendered outside it.");
  return editor;
}
