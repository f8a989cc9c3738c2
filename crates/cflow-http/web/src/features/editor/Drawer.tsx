import { ChevronDown, CircleCheck } from "lucide-react";
import { path } from "@/api/client";
import { POLL_MS, useList } from "@/api/query";
import type { RunSummary } from "@/api/types";
import { linkTo } from "@/app/routes";
import { useReveal } from "@/features/canvas/useReveal";
import { RunView } from "@/features/runs/RunView";
import { RunRow } from "@/features/runs/RunRow";
import { AgentField } from "@/features/settings/AgentField";
import { nodeById } from "@/flow/stepTypes";
import type { Problem } from "@/i18n/messages";
import { patchStore } from "@/lib/store";
import { Button, IconButton } from "@/ui/Button";
import { Failure, Findings } from "@/ui/Findings";
import { Fold, Technical } from "@/ui/Fold";
import { Tabs } from "@/ui/Tabs";
import { useEditor } from "./context";
import { t } from "./text";

export function Drawer() {
  const { drawer, showDrawer, runId } = useEditor().release;
  return (
    <section className={drawer ? "drawer open" : "drawer"}>
      <div className="panel-head">
        <Tabs
          current={drawer}
          onChange={showDrawer}
          tabs={[
            ["check", t.checkTab],
            ["run", t.runTab],
          ]}
        />
        {drawer === "run" && runId && <a href={linkTo("runs", runId)}>{t.openRun}</a>}
        {drawer && (
          <IconButton icon={ChevronDown} label={t.hideDrawer} onClick={() => showDrawer(null)} />
        )}
      </div>
      {drawer && (
        <div key={drawer} className="scroll padded stack">
          {drawer === "check" ? <CheckResult /> : <RunLog />}
        </div>
      )}
    </section>
  );
}

/** Leads from a finding to its step, if the draft has that. */
function ShowStep({ finding: { nodeId, subject } }: { finding: Problem }) {
  const node = nodeById(useEditor().source, nodeId ?? subject ?? "");
  const reveal = useReveal();
  return node && <Button onClick={() => reveal(node.id)}>{t.showStep}</Button>;
}

const showStep = (finding: Problem) => <ShowStep finding={finding} />;

function CheckResult() {
  const { draft, release } = useEditor();
  const { lastCheck, isCheckCurrent } = release;
  return (
    <>
      {!isCheckCurrent && <p className="muted">{lastCheck ? t.checkOutdated : t.notChecked}</p>}
      {isCheckCurrent && lastCheck?.compilation && (
        <p className="finding good">
          <CircleCheck />
          {t.checkPassed}
        </p>
      )}
      <Findings findings={lastCheck?.findings ?? []} aside={showStep} />
      <AgentField
        label={t.agentForSteps}
        value={release.runtimeId}
        onChange={(runtimeId) => patchStore(draft.trial, { runtimeId, check: undefined })}
      />
      {lastCheck?.compilation && <Technical value={lastCheck.compilation.plan} />}
    </>
  );
}

function RunLog() {
  const { runId, watched } = useEditor().release;
  return (
    <>
      {runId ? (
        <RunView key={runId} watched={watched} aside={showStep} />
      ) : (
        <p className="muted">{t.noRun}</p>
      )}
      <Fold title={t.recentRuns} startsOpen={!runId}>
        <RecentRuns />
      </Fold>
    </>
  );
}

function RecentRuns() {
  const { source, release } = useEditor();
  const { data: runs = [], error } = useList<RunSummary>(
    path`/runs?limit=5&flowId=${source.flowDraft.flowId}`,
    1,
    POLL_MS,
  );
  return (
    <div>
      <Failure error={error} />
      {runs.map((run) => (
        <button
          key={run.runId}
          type="button"
          className="list-item"
          onClick={() => release.watch(run)}
        >
          <RunRow run={run} name={source.flowDraft.name} />
        </button>
      ))}
    </div>
  );
}
