import { Upload } from "lucide-react";
import { useState } from "react";
import type { FlowSource } from "@/api/types";
import { freeFlowId, openAsNewDraft } from "@/flow/drafts";
import { FlowIdDialog } from "@/flow/FlowIdDialog";
import { readText } from "@/lib/readText";
import { FileButton } from "@/ui/Button";
import { type FlowFile, missingFiles, readFlow, type Texts } from "./flowFiles";
import { NamedFilesDialog } from "./NamedFilesDialog";
import { t } from "./text";

export function ImportButton() {
  const [clash, setClash] = useState<{ source: FlowSource; suggestion: string }>();
  const [incomplete, setIncomplete] = useState<{ flow: FlowFile; paths: string[] }>();

  async function open([file]: File[]) {
    if (!file) return;
    const flow = { name: file.name, text: await readText(file) };
    try {
      await importFlow(flow);
    } catch (error) {
      const paths = missingFiles(error);
      if (paths.length === 0) throw error;
      setIncomplete({ flow, paths });
    }
  }

  async function importFlow(flow: FlowFile, files: Texts = {}) {
    const source = await readFlow(flow, files);
    const suggestion = await freeFlowId(source.flowDraft.flowId || "flow");
    if (source.flowDraft.flowId && suggestion !== source.flowDraft.flowId)
      setClash({ source, suggestion });
    else await openAsNewDraft(source, suggestion);
  }

  return (
    <>
      <FileButton icon={Upload} accept=".yaml,.yml,.json" onFiles={open}>
        {t.import}
      </FileButton>
      {incomplete && (
        <NamedFilesDialog
          flow={incomplete.flow}
          paths={incomplete.paths}
          onChosen={(files) => importFlow(incomplete.flow, files)}
          onClose={() => setIncomplete(undefined)}
        />
      )}
      {clash && (
        <FlowIdDialog
          title={t.import}
          body={t.idTaken({ id: clash.source.flowDraft.flowId })}
          suggestion={clash.suggestion}
          onChosen={(flowId) => openAsNewDraft(clash.source, flowId)}
          onClose={() => setClash(undefined)}
        />
      )}
    </>
  );
}
