import { callsPublishedFlow } from "@/flow/subflows";
import { formatVersion } from "@/i18n/format";
import { shellWord } from "@/lib/terminalText";
import { Dialog } from "@/ui/Dialog";
import { Prose } from "@/ui/Findings";
import { toast } from "@/ui/toast";
import { useEditor } from "./context";
import { t } from "./text";

export function PublishDialog({ onClose }: { onClose: () => void }) {
  const { source, release } = useEditor();
  const [latest] = release.versions;
  const untested = callsPublishedFlow(source) ? t.untestedWithCalls : t.untested;

  async function publish() {
    toast(t.published({ version: formatVersion((await release.publish()).flowVersion) }));
  }

  return (
    <Dialog title={t.publishTitle} onClose={onClose} action={{ label: t.publish, run: publish }}>
      {release.nextStage === "test" && <p className="finding warn">{untested}</p>}
      {release.nextStage === "run" && latest && (
        <p className="finding warn">{t.sameAs({ version: formatVersion(latest.flowVersion) })}</p>
      )}
      <p>
        <Prose text={t.publishBody({ id: shellWord(source.flowDraft.flowId) })} />
      </p>
    </Dialog>
  );
}
