import { useEffect, useMemo } from "react";
import { api, ApiError, basedOn, path, type Versioned } from "@/api/client";
import { refresh, useWholeList } from "@/api/query";
import type {
  Compilation,
  Finding,
  FlowPlan,
  FlowSource,
  FlowVersion,
  RunStarted,
} from "@/api/types";
import type { RunRequest } from "@/features/runs/StartRunDialog";
import { useRun } from "@/features/runs/useRun";
import { contentKey } from "@/flow/revisions";
import { atCallingStep } from "@/flow/subflows";
import { patchStore, useStore } from "@/lib/store";
import { usePageState } from "@/ui/usePageState";
import type { OpenDraft } from "./OpenDraft";
import { t } from "./text";

export type Stage = "check" | "test" | "publish" | "run";
export type Release = ReturnType<typeof useRelease>;

/** A flow whose agent is missing compiles, for it may run elsewhere. Here it cannot be tested. */
const asProblemHere = (finding: Finding): Finding =>
  finding.code === "AGENT_NOT_READY" ? { ...finding, severity: "fail" } : finding;

/** Checks the draft as saved. There is a compilation only if nothing keeps it from a test. */
async function checkOf(draft: OpenDraft) {
  const { document } = await draft.save();
  const key = contentKey(draft.state.get().stored);
  const { runtimeId } = draft.trial.get();
  const onCanvas = (finding: Finding) => atCallingStep(document, finding);
  try {
    const compilation = await api.post<Compilation>("/flow-compilations", {
      ...document,
      runtimeId,
    });
    const findings = compilation.warnings.map(asProblemHere).map(onCanvas);
    const isReady = findings.every(({ severity }) => severity === "note");
    return { key, findings, compilation: isReady ? compilation : undefined };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { key, findings: error.findings.map(onCanvas) };
  }
}

/** A draft's way from check through test and publish to a run. */
export function useRelease(draft: OpenDraft, source: FlowSource) {
  const { flowId } = source.flowDraft;
  const { check: lastCheck, runId, runtimeId } = useStore(draft.trial);
  const [drawer, showDrawer] = usePageState<"check" | "run" | null>("drawer", runId ? "run" : null);
  const { data: versions = [], error: versionsError } = useWholeList<FlowVersion>(
    path`/flows?flowId=${flowId}`,
  );
  const watched = useRun(runId);
  const key = useMemo(() => contentKey(source), [source]);
  const isCheckCurrent = lastCheck?.key === key;

  // A problem that has been put right loses its mark as soon as the edit is saved.
  const needsRecheck = lastCheck && !lastCheck.compilation && !isCheckCurrent && !draft.unsaved;
  useEffect(() => {
    if (!needsRecheck) return;
    checkOf(draft).then(
      (check) => check.key === contentKey(draft.source) && patchStore(draft.trial, { check }),
      // The old check then stays, shown as out of date.
      () => undefined,
    );
  }, [draft, key, needsRecheck]);

  function nextStage(): Stage {
    const compilation = isCheckCurrent ? lastCheck.compilation : undefined;
    if (!compilation) return "check";
    const { contentHash } = compilation.plan;
    if (versions[0]?.contentHash === contentHash) return "run";
    const run = watched.data?.run;
    return compilation.testedBy || (run?.status === "completed" && run.contentHash === contentHash)
      ? "publish"
      : "test";
  }

  const submit = <Reply>(route: string, saved: Versioned<FlowSource>, more?: object) =>
    api.post<Reply>(route, { ...saved.document, runtimeId, ...more });

  /** The draft, if it is still what the check before the dialog was about. */
  async function asChecked(): Promise<Versioned<FlowSource>> {
    const saved = await draft.save();
    if (contentKey(draft.source) !== lastCheck?.key) throw new Error(t.changedSinceShown);
    return saved;
  }

  /** Gives the plan, or shows why there is none. */
  async function check(): Promise<FlowPlan | undefined> {
    const checked = await checkOf(draft);
    patchStore(draft.trial, { check: checked });
    if (!checked.compilation) showDrawer("check");
    return checked.compilation?.plan;
  }

  function watch(started: RunStarted) {
    patchStore(draft.trial, { runId: started.runId });
    showDrawer("run");
  }

  return {
    versions,
    versionsError,
    lastCheck,
    isCheckCurrent,
    runId,
    runtimeId,
    watched,
    drawer,
    showDrawer,
    check,
    watch,
    nextStage: nextStage(),
    test: async (request: RunRequest) =>
      watch(await submit<RunStarted>("/flow-tests", await asChecked(), request)),
    async publish() {
      const saved = await asChecked();
      const plan = await submit<FlowPlan>(basedOn("/flows", saved.digest), saved);
      refresh("/flows");
      return plan;
    },
  };
}
