import { ReactFlowProvider } from "@xyflow/react";
import { Workflow } from "lucide-react";
import { useCallback, useEffect } from "react";
import { hasCode } from "@/api/client";
import { useVersioned } from "@/api/query";
import type { FlowSource } from "@/api/types";
import { linkTo } from "@/app/routes";
import { useSurroundings } from "@/app/workspace";
import { AssistantPanel } from "@/features/assistant/AssistantPanel";
import { Canvas } from "@/features/canvas/Canvas";
import { Inspector } from "@/features/inspector/Inspector";
import { Library } from "@/features/library/Library";
import { Versions } from "@/features/versions/Versions";
import { draftRoute } from "@/flow/drafts";
import type { Selection } from "@/flow/edits";
import { titlesOf } from "@/flow/stepTypes";
import { useStore } from "@/lib/store";
import { NamesContext } from "@/ui/Findings";
import { Empty, Loaded } from "@/ui/Loaded";
import { SidePanel } from "@/ui/SidePanel";
import { Tabs } from "@/ui/Tabs";
import { usePageState } from "@/ui/usePageState";
import { EditorContext } from "./context";
import { Drawer } from "./Drawer";
import { EditorHeader } from "./EditorHeader";
import { InvalidTexts } from "./InvalidTexts";
import type { OpenDraft } from "./OpenDraft";
import { openDraft } from "./openDrafts";
import { SaveTrouble } from "./SaveTrouble";
import { t } from "./text";
import { useAutoSave } from "./useAutoSave";
import { useChoiceDialog } from "./useChoiceDialog";
import { useRelease } from "./useRelease";
import { useShortcuts } from "./useShortcuts";
import "./editor.css";

const PANELS = { details: Inspector, library: Library, versions: Versions };

export function EditorPage({ flowId }: { flowId: string }) {
  const { root } = useSurroundings().workspace;
  const query = useVersioned<FlowSource>(draftRoute(flowId));
  const { data, error } = query;
  const isGone = hasCode(error, "NOT_FOUND");
  const draft = data || error ? openDraft(root, flowId, data) : undefined;

  useEffect(() => draft?.catchUp(data), [draft, data]);

  if (isGone && !draft?.isDirty) {
    return (
      <Empty icon={Workflow} title={t.gone}>
        <a href={linkTo("flows")}>{t.seeFlows}</a>
      </Empty>
    );
  }
  return draft ? <Editor draft={draft} /> : <Loaded query={query}>{() => null}</Loaded>;
}

function Editor({ draft }: { draft: OpenDraft }) {
  const source = useStore(draft.state).history.present;
  const release = useRelease(draft, source);
  const [selection, setSelection] = usePageState<Selection>("selection", null);
  const [tab, setTab] = usePageState<keyof typeof PANELS>("panel", "details");
  const { reshape, dialog } = useChoiceDialog(draft);
  const Panel = PANELS[tab];

  useAutoSave(draft, useSurroundings().settings.autoSaveDrafts);
  useShortcuts(draft);

  const select = useCallback(
    (next: Selection) => {
      setSelection(next);
      if (next) setTab("details");
    },
    [setSelection, setTab],
  );

  return (
    <EditorContext value={{ draft, source, selection, select, reshape, release }}>
      <NamesContext value={titlesOf(source)}>
        <ReactFlowProvider>
          <EditorHeader />
          <SaveTrouble />
          <div className="columns">
            <SidePanel
              side="left"
              label={t.panel}
              header={
                <Tabs
                  current={tab}
                  onChange={setTab}
                  tabs={[
                    ["details", t.details],
                    ["library", t.library],
                    ["versions", t.versions],
                  ]}
                />
              }
            >
              <Panel />
            </SidePanel>
            <div className="stage">
              <Canvas />
              <Drawer />
            </div>
            <AssistantPanel />
          </div>
          <InvalidTexts />
          {dialog}
        </ReactFlowProvider>
      </NamesContext>
    </EditorContext>
  );
}
