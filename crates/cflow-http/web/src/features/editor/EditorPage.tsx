import { ReactFlowProvider } from "@xyflow/react";
import { Workflow } from "lucide-react";
import { useCallback, useEffect, useState } from "react";
import { useQuery } from "@/api/query";
import type { FlowSource } from "@/api/types";
import { linkTo } from "@/app/routes";
import { useSurroundings } from "@/app/workspace";
import { AssistantPanel } from "@/features/assistant/AssistantPanel";
import { Canvas } from "@/features/canvas/Canvas";
import { Inspector } from "@/features/inspector/Inspector";
import { Library } from "@/features/library/Library";
import { Versions } from "@/features/versions/Versions";
import { draftRoute, isNotFound } from "@/flow/drafts";
import type { Selection } from "@/flow/edits";
import { titlesOf } from "@/flow/stepTypes";
import { useStore } from "@/lib/store";
import { NamesContext } from "@/ui/Findings";
import { Empty, Loaded } from "@/ui/Loaded";
import { SidePanel } from "@/ui/SidePanel";
import { Tabs } from "@/ui/Tabs";
import { EditorContext } from "./context";
import { Drawer } from "./Drawer";
import { EditorHeader } from "./EditorHeader";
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
  const query = useQuery<FlowSource>(draftRoute(flowId));
  if (!query.data && isNotFound(query.error)) {
    return (
      <Empty icon={Workflow} title={t.gone}>
        <a href={linkTo("flows")}>{t.seeFlows}</a>
      </Empty>
    );
  }
  return <Loaded query={query}>{(saved) => <Editor saved={saved} />}</Loaded>;
}

function Editor({ saved }: { saved: FlowSource }) {
  const [draft] = useState(() => openDraft(saved));
  const source = useStore(draft.state).history.present;
  const release = useRelease(draft, source);
  const [selection, setSelection] = useState<Selection>(null);
  const [tab, setTab] = useState<keyof typeof PANELS>("details");
  const { reshape, dialog } = useChoiceDialog(draft);
  const Panel = PANELS[tab];

  useEffect(() => draft.catchUp(saved), [draft, saved]);
  useAutoSave(draft, useSurroundings().settings.autoSaveDrafts);
  useShortcuts(draft);

  const select = useCallback((next: Selection) => {
    setSelection(next);
    if (next) setTab("details");
  }, []);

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
          {dialog}
        </ReactFlowProvider>
      </NamesContext>
    </EditorContext>
  );
}
