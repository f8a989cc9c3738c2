import { Check, ChevronRight, Download } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { linkTo } from "@/app/routes";
import { common } from "@/i18n/common";
import { formatVersion } from "@/i18n/format";
import { download } from "@/lib/download";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Dialog, DialogButton } from "@/ui/Dialog";
import { SelectField } from "@/ui/fields";
import { useEditor } from "./context";
import { ReleaseButtons } from "./ReleaseButtons";
import { t } from "./text";

export function EditorHeader() {
  const { draft, source, release } = useEditor();
  const [latest] = release.versions;
  return (
    <div className="editor-header">
      <a className="muted" href={linkTo("flows")}>
        {common.flows}
      </a>
      <ChevronRight className="muted" />
      <h1 className="clip">{source.flowDraft.name || t.untitled}</h1>
      {latest && <Badge tone="good">{formatVersion(latest.flowVersion)}</Badge>}
      <span className="row grow muted">
        {!draft.unsaved ? (
          <>
            <Check />
            {common.saved}
          </>
        ) : (
          <>
            {common.unsaved}
            {draft.isDirty && (
              <Button look="quiet" onClick={draft.save}>
                {common.save}
              </Button>
            )}
          </>
        )}
      </span>
      <DialogButton
        look="quiet"
        icon={Download}
        dialog={(close) => <ExportDialog onClose={close} />}
      >
        {t.export}
      </DialogButton>
      <ReleaseButtons />
    </div>
  );
}

function ExportDialog({ onClose }: { onClose: () => void }) {
  const { source } = useEditor();
  const [format, setFormat] = useState("yaml");

  async function run() {
    const { text } = await api.post<{ text: string }>("/flow-exports", { ...source, format });
    download(`${source.flowDraft.flowId}.${format}`, text);
  }

  return (
    <Dialog title={t.export} onClose={onClose} action={{ label: common.download, run }}>
      <p>{t.exportBody}</p>
      <SelectField
        label={t.format}
        value={format}
        onChange={setFormat}
        options={[
          ["yaml", "YAML"],
          ["json", "JSON"],
        ]}
      />
    </Dialog>
  );
}
