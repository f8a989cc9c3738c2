import { Upload } from "lucide-react";
import { useState } from "react";
import { api, ApiError } from "@/api/client";
import type { FlowSource } from "@/api/types";
import { freeFlowId, openAsNewDraft } from "@/flow/drafts";
import { FlowIdDialog } from "@/flow/FlowIdDialog";
import { readText } from "@/lib/readText";
import { FileButton } from "@/ui/Button";
import { TaskFilesDialog } from "./TaskFilesDialog";
import { t } from "./text";

interface FlowFile {
  name: string;
  text: string;
}

/** The path of each `does_file` that a refusal says could not be read. */
function missingFiles(error: unknown): string[] {
  const paths = new Set<string>();
  for (const { pointer, message } of error instanceof ApiError ? error.findings : []) {
    const path = /^`(.+)` cannot be read/.exec(message)?.[1];
    if (path && pointer?.endsWith("/does_file")) paths.add(path);
  }
  return [...paths];
}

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

  async function importFlow(flow: FlowFile, files: Record<string, string> = {}) {
    const source = await api.post<FlowSource>("/flow-imports", { ...flow, files });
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
        <TaskFilesDialog
          name={incomplete.flow.name}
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
