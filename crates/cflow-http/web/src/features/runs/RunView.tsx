import { CircleStop, Play } from "lucide-react";
import { useMemo, useState } from "react";
import type { RunDetail, RunEvent, RunReport } from "@/api/types";
import { linkTo } from "@/app/routes";
import { formatCount, formatDollars, formatDuration, formatMoment } from "@/i18n/format";
import { Badge, Status } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { ConfirmButton } from "@/ui/Dialog";
import { type Aside, Findings, NamesContext } from "@/ui/Findings";
import { Technical } from "@/ui/Fold";
import { Loaded } from "@/ui/Loaded";
import { Facts } from "@/ui/Table";
import { Tabs } from "@/ui/Tabs";
import { Answers } from "./Answers";
import { batchLink } from "./batches";
import { Decisions } from "./Decisions";
import { MissedDocuments } from "./MissedDocuments";
import { originOf } from "./RunRow";
import { hasEnded, namesIn, statusOf, titled, waitsForResume } from "./standing";
import { Steps } from "./Steps";
import { TaskLink } from "./StepTask";
import { t } from "./text";
import { Timeline } from "./Timeline";
import { useQuestions } from "./useQuestions";
import { steer, type WatchedRun } from "./useRun";
import { ValueView } from "./ValueView";
import "./runs.css";

/** Findings that a card of their own already puts in words. */
const SHOWN_BY_CARD = ["APPROVAL_REQUIRED", "NEEDS_RECONCILIATION", "PARTIAL_EXTRACTION"];

export function RunView({ watched, aside }: { watched: WatchedRun; aside?: Aside }) {
  return (
    <Loaded query={watched}>
      {(detail) => <Report untitled={detail} events={watched.events} aside={aside} />}
    </Loaded>
  );
}

interface ReportProps {
  untitled: RunDetail;
  events: RunEvent[];
  aside?: Aside;
}

function Report({ untitled, events, aside }: ReportProps) {
  const detail = useMemo(() => titled(untitled), [untitled]);
  const { run } = detail;
  const [tab, setTab] = useState<"steps" | "timeline" | "input">("steps");
  const { runId, flowId, planHash, contentHash, spent } = run;
  const questions = useQuestions(detail);
  const held = new Set(
    questions.asked.flatMap(({ step }) => step.hold?.findings ?? []).map(({ code }) => code),
  );
  const isShown = ({ code }: RunReport["findings"][number]) =>
    SHOWN_BY_CARD.includes(code) ||
    held.has(code) ||
    (run.interrupted && code === "RUN_INTERRUPTED");
  // On the run's own page, its id says nothing.
  const findings = run.findings
    .filter((finding) => !isShown(finding))
    .map((finding) => (finding.subject === runId ? { ...finding, subject: "" } : finding));
  return (
    <NamesContext value={namesIn(run)}>
      <div className="stack run">
        <div className="row wrap run-head">
          <span role="status">
            <Status status={statusOf(run)} />
          </span>
          <span className="grow">
            <Badge>{originOf(run)}</Badge>{" "}
            {run.batchId && <a href={batchLink(flowId, run.batchId)}>{t.wholeBatch}</a>}
            {run.parent && <a href={linkTo("runs", run.parent.runId)}>{t.outerRun}</a>}
          </span>
          {(run.interrupted || run.status === "queued" || run.findings.some(waitsForResume)) && (
            <Button look="primary" icon={Play} onClick={() => steer(runId, "resume")}>
              {t.resume}
            </Button>
          )}
          {!hasEnded(run.status) && (
            <ConfirmButton
              icon={CircleStop}
              label={t.cancelRun}
              warning={t.cancelWarning}
              dismissLabel={t.keep}
              onConfirm={() => steer(runId, "cancel")}
            >
              {t.cancelRun}
            </ConfirmButton>
          )}
        </div>
        {run.interrupted && <p className="finding warn">{t.interrupted}</p>}
        <Decisions {...questions} />
        <Findings
          findings={findings}
          aside={(finding) =>
            finding.code === "EDITS_LEFT" ? (
              <TaskLink run={run} stepId={finding.subject ?? ""} />
            ) : (
              aside?.(finding)
            )
          }
        />
        <MissedDocuments events={events} />
        {run.value && (
          <section className="card" aria-label={t.result}>
            <ValueView title={t.result} name={run.value.outputId} value={run.value.value} />
          </section>
        )}
        <Answers run={run} events={events} />
        <Facts facts={factsOf(run)} />
        <Tabs
          current={tab}
          onChange={setTab}
          tabs={[
            ["steps", t.steps],
            ["timeline", t.timeline],
            ["input", t.input],
          ]}
        />
        {tab === "steps" && <Steps detail={detail} events={events} />}
        {tab === "timeline" && <Timeline steps={run.steps} events={events} />}
        {tab === "input" && <ValueView title={t.input} name="input" value={run.input} />}
        <Technical value={{ runId, flowId, planHash, contentHash, spent }} />
      </div>
    </NamesContext>
  );
}

function factsOf({ createdAt, spent, steps, branch }: RunReport): [string, string][] {
  // What an agent did not report is unknown, not zero.
  function used(
    amount: number | null | undefined,
    turnsUnknown: number,
    format: (amount: number) => string,
  ) {
    if (amount == null) return spent.turns === 0 ? "—" : t.unknown;
    return turnsUnknown > 0 ? t.atLeast({ amount: format(amount) }) : format(amount);
  }
  const due = steps.filter((step) => step.item == null && step.status !== "inactive");
  const facts: [string, string][] = [
    [t.started, formatMoment(createdAt)],
    [t.stepsDone, `${due.filter((step) => step.status === "completed").length} / ${due.length}`],
    [t.busy, formatDuration(spent.busyMs)],
    [t.tokens, used(spent.tokens, spent.turnsWithoutTokens, formatCount)],
    [t.cost, used(spent.costUsd, spent.turnsWithoutCost, formatDollars)],
  ];
  return branch ? [...facts, [t.branch, branch]] : facts;
}
