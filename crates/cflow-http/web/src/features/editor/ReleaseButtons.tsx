import { FlaskConical, ListChecks, Play, Rocket } from "lucide-react";
import { useState } from "react";
import type { FlowPlan } from "@/api/types";
import { RunVersionDialog, StartRunDialog } from "@/features/runs/StartRunDialog";
import { Button } from "@/ui/Button";
import { DialogButton } from "@/ui/Dialog";
import { useEditor } from "./context";
import { PublishDialog } from "./PublishDialog";
import { t } from "./text";
import type { Stage } from "./useRelease";

/** Check, test, publish and run. Only the next sensible one is highlighted. */
export function ReleaseButtons() {
  const { draft, release } = useEditor();
  const [asking, setAsking] = useState<{ stage: Stage; plan: FlowPlan }>();
  const [latest] = release.versions;
  const isBlocked = draft.invalid.length > 0;
  const lookOf = (stage: Stage) => (stage === release.nextStage ? "primary" : "plain");
  const close = () => setAsking(undefined);

  async function check() {
    await release.check();
    release.showDrawer("check");
  }

  async function checkThenAsk(stage: Stage) {
    const plan = await release.check();
    if (plan) setAsking({ stage, plan });
  }

  return (
    <div className="row" role="group" aria-label={t.stages}>
      <Button look={lookOf("check")} icon={ListChecks} disabled={isBlocked} onClick={check}>
        {t.check}
      </Button>
      <Button
        look={lookOf("test")}
        icon={FlaskConical}
        disabled={isBlocked}
        onClick={() => checkThenAsk("test")}
      >
        {t.test}
      </Button>
      <Button
        look={lookOf("publish")}
        icon={Rocket}
        disabled={isBlocked}
        onClick={() => checkThenAsk("publish")}
      >
        {t.publish}
      </Button>
      <DialogButton
        look={lookOf("run")}
        icon={Play}
        disabled={!latest}
        dialog={(closeRun) =>
          latest && (
            <RunVersionDialog version={latest} onStarted={release.watch} onClose={closeRun} />
          )
        }
      >
        {t.run}
      </DialogButton>
      {asking?.stage === "test" && (
        <StartRunDialog
          title={t.testTitle}
          label={t.startTest}
          plan={asking.plan}
          isTest
          onStart={release.test}
          onClose={close}
        />
      )}
      {asking?.stage === "publish" && <PublishDialog onClose={close} />}
    </div>
  );
}
