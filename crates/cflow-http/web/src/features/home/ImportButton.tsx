import { Upload } from "lucide-react";
import { useState } from "react";
import { api, ApiError } from "@/api/client";
import type { FlowSource } from "@/api/types";
import { freeFlowId, openAsNewDraft } from "@/flow/drafts";
import { FlowIdDialog } from "@/flow/FlowIdDialog";
import { readText } from "@/lib/readText";
import { FileButton } from "@/ui/Button";
import { t } from "./text";

async function readFlow(file: File): Promise<FlowSource> {
  try {
    return await api.post("/flow-imports", { name: file.name, text: await readText(file) });
  } catch (error) {
    // The browser gives the server this one file, and none beside it.
    const needsFiles =
      error instanceof ApiError && error.findings.some((it) => it.pointer?.endsWith("/does_file"));
    throw needsFiles ? new Error(t.needsFiles({ name: file.name })) : error;
  }
}

export function ImportButton() {
  const [clash, setClash] = useState<{ source: FlowSource; suggestion: string }>();

  async function open([file]: File[]) {
    if (!file) return;
    const source = await readFlow(file);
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
