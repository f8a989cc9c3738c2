//! Where a run stands, why, and what to do about it.

use std::collections::BTreeMap;

use cflow_core::{Code, Digest, Finding, Result, Severity};
use cflow_engine::{EffectState, Parent, Run, RunStatus, Spent, StepState, StepStatus};
use cflow_store::RunRow;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::remarks::{ChildRun, RefusedTry, Remarks};
use super::workers::is_about_workers;
use super::{RunSummary, Workspace};

/// The result of a run.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RunValue {
    /// The output that gave it.
    pub output_id: String,
    /// The value.
    pub value: Value,
}

/// One event of a run, for a listener.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunEvent {
    /// The run.
    pub run_id: String,
    /// Its type, such as `node.completed`.
    pub r#type: String,
    /// Its data, as the ledger has it.
    pub data: Value,
    /// The step that it is about, as that stood after it.
    pub step: Option<StepState>,
    /// For a subflow: the outermost run, and the path of the step there, as in `fixes[3]/fix`.
    pub within: Option<Parent>,
}

/// A run, as its ledger tells it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RunReport {
    /// What a list shows of it.
    #[serde(flatten)]
    pub summary: RunSummary,
    /// The flow's name for people.
    pub name: String,
    /// Its input, with secrets masked.
    pub input: Value,
    /// Why it has no result or what it waits for, and then what is worth knowing.
    pub findings: Vec<Finding>,
    /// Every step, in the order of the plan.
    pub steps: Vec<StepState>,
    /// For each gated step that passed, what showed it: `{proof, witnesses, sessionId, tries, review}`.
    pub proofs: BTreeMap<String, Value>,
    /// The tries of gated steps that the gate, a reviewer or a person refused.
    pub refusals: Vec<RefusedTry>,
    /// For each step that runs a flow, its latest run.
    pub children: BTreeMap<String, ChildRun>,
    /// For each step that went to a worker, the name of the last that had it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub workers: BTreeMap<String, String>,
    /// The branch that an isolated run left.
    pub branch: Option<String>,
    /// What it has used.
    pub spent: Spent,
    /// Its plan's `planHash`.
    pub plan_hash: Digest,
    /// Its plan's `contentHash`.
    pub content_hash: Digest,
}

impl std::ops::Deref for RunReport {
    type Target = RunSummary;

    fn deref(&self) -> &RunSummary {
        &self.summary
    }
}

impl Workspace {
    /// Where the run `id` stands. Its plan and its whole ledger are checked first.
    pub async fn show(&self, id: &str) -> Result<RunReport> {
        let replayed = self.replay(&self.find_run(id).await?).await?;
        self.check_stored(replayed.stored_apart).await?;
        self.report(&replayed.ledger.row, &replayed.run, replayed.remarks).await
    }

    pub(super) async fn report(
        &self,
        row: &RunRow,
        run: &Run,
        remarks: Remarks,
    ) -> Result<RunReport> {
        let is_queued = row.status == RunStatus::Queued.as_str() && run.spent().dispatches == 0;
        let status = if is_queued { RunStatus::Queued } else { run.status() };
        let mut summary = self.summary(row, status).await?;
        summary.waits_for_person = !run.status().is_final() && run.paused().next().is_some();
        let steps: Vec<_> = run.steps().collect();
        let mut findings = explain(&summary, run, &steps);
        if let Some((output_id, payload)) =
            run.result().filter(|_| run.status() == RunStatus::Completed)
        {
            summary.value = Some(RunValue {
                output_id: output_id.into(),
                value: self.whole(payload.clone()).await?,
            });
        }
        let graph = run.graph();
        let proofs = remarks.passes(graph).into_iter().map(|it| (it.step, it.shown)).collect();
        findings.extend(edits_that_stayed(run, &proofs));
        let (refusals, children) = (remarks.refusals(graph), remarks.children(graph));
        let workers = remarks.workers(graph);
        findings.extend(remarks.notices);
        let mut input = self.whole(run.flow_input().clone()).await?;
        self.shared.redactor.json(&mut input);
        let plan = run.graph().plan();
        Ok(RunReport {
            summary,
            name: plan.name.clone(),
            input,
            findings,
            steps,
            proofs,
            refusals,
            children,
            workers,
            branch: remarks.branch.map(|branch| branch.branch),
            spent: run.spent(),
            plan_hash: plan.plan_hash,
            content_hash: plan.content_hash,
        })
    }
}

fn explain(summary: &RunSummary, run: &Run, steps: &[StepState]) -> Vec<Finding> {
    let id = &summary.run_id;
    let mut findings = Vec::new();
    let mut blamed = None;
    if matches!(summary.status, RunStatus::Failed | RunStatus::Cancelled) {
        let (node, error) = run.failure();
        blamed = node;
        let mut finding = error.about(node.map_or(id, |node| &run.graph().node(node).id));
        // Whatever went wrong in a step, what the run did is fail.
        finding.severity = Severity::Fail;
        findings.push(finding);
    } else if summary.interrupted || summary.status == RunStatus::Queued {
        let message = if summary.interrupted {
            "The process that drove the run has gone."
        } else {
            "The run has not begun."
        };
        findings.push(Finding::new(
            Code::RunInterrupted,
            id,
            message,
            format!("Run `cflow-cli runs resume {id}`."),
        ));
    }
    let resumed = summary.batch_id.as_ref().unwrap_or(id);
    findings.extend(with_next_steps(waits_of(run), id, resumed));
    for (step, error) in steps.iter().filter_map(|step| Some((step, step.error.as_ref()?))) {
        if step.status == StepStatus::Failed && Some(step.node) != blamed {
            findings.push(
                Finding::new(
                    Code::StepIncomplete,
                    &step.id,
                    format!("It failed with {error}"),
                    &error.next,
                )
                .with_variant("step-failed-aside")
                .with_causes([&error.about("")]),
            );
        } else if step.status == StepStatus::Cancelled && error.effect_state != EffectState::None {
            let message = "It was stopped on the way, and may have done part of its work.";
            findings.push(
                Finding::new(
                    Code::StepIncomplete,
                    &step.id,
                    message,
                    "See what it did before you run the flow again.",
                )
                .with_variant("step-stopped"),
            );
        }
    }
    findings
}

/// A note on each step that passed in the user's own tree, in a run that then came to nothing.
fn edits_that_stayed(run: &Run, proofs: &BTreeMap<String, Value>) -> Vec<Finding> {
    let is_in_copy = run.setting().base_commit.is_some() || run.copy_of().is_some();
    if is_in_copy || !matches!(run.status(), RunStatus::Failed | RunStatus::Cancelled) {
        return Vec::new();
    }
    let mut notes = Vec::new();
    for (step, shown) in proofs {
        let Some(session) = shown["sessionId"].as_str() else { continue };
        let message = "It passed, so its edits stayed in the work tree when the run ended.";
        let next = format!(
            "Another run would start from them. To take them back first, run `cflow-cli undo --session {session}`."
        );
        let note = Finding::new(Code::EditsLeft, step, message, next);
        notes.push(note.with_variant("passed-edits-stay"));
    }
    notes
}

/// What `run` waits for, at any depth, with no next steps yet. The subject of a finding that is
/// [about a step](is_about_step) is that step's path. The findings of a gate follow their step's.
pub(super) fn waits_of(run: &Run) -> Vec<Finding> {
    let mut findings = Vec::new();
    for unit in run.paused() {
        let step = run.step(unit);
        if let Some(inner) = run.parked_for(unit) {
            for mut finding in inner.iter().cloned() {
                if is_about_step(&finding) && run.graph().subflow(unit).is_some() {
                    finding.subject = format!("{}/{}", step.id, finding.subject);
                }
                // Many steps may wait for one server.
                if !findings.contains(&finding) || !is_about_workers(&finding) {
                    findings.push(finding);
                }
            }
        } else if let Some(hold) = step.hold {
            let message = format!("{}\n{}", hold.question, hold.preview);
            findings.push(Finding::new(Code::ApprovalRequired, &step.id, message.trim_end(), ""));
            findings.extend(hold.findings);
        } else {
            let message =
                "The step was interrupted, and may have done all, part or none of its work.";
            findings.push(Finding::new(Code::NeedsReconciliation, &step.id, message, ""));
        }
    }
    findings
}

fn is_about_step(finding: &Finding) -> bool {
    matches!(finding.code, Code::ApprovalRequired | Code::NeedsReconciliation | Code::TreeQueued)
}

/// Gives `waits` the commands that answer them in the run `id`. `resumed` is that run or its batch.
fn with_next_steps(mut waits: Vec<Finding>, id: &str, resumed: &str) -> Vec<Finding> {
    let has_several = |code| waits.iter().filter(|it| it.code == code).nth(1).is_some();
    let ambiguous = Vec::from_iter(
        [Code::ApprovalRequired, Code::NeedsReconciliation]
            .into_iter()
            .filter(|it| has_several(*it)),
    );
    let mut next = String::new();
    for finding in &mut waits {
        let mut which = id.to_owned();
        if ambiguous.contains(&finding.code) {
            which += &format!(" --step '{}'", finding.subject);
        }
        next = match finding.code {
            Code::ApprovalRequired => {
                format!("Run `cflow-cli runs approve {which}`, or `cflow-cli runs reject {which}`.")
            }
            Code::NeedsReconciliation => format!(
                "See what it did. Then run `cflow-cli runs resolve {which}` with `--retry`, `--accept JSON` or `--abandon`."
            ),
            Code::TreeQueued => {
                format!("Settle that task, then run `cflow-cli runs resume {resumed}`.")
            }
            _ if is_about_workers(finding) => {
                format!("{} Then run `cflow-cli runs resume {resumed}`.", finding.next)
            }
            _ => next,
        };
        finding.next.clone_from(&next);
    }
    waits
}
