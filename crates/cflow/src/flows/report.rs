//! Where a run stands, why, and what to do about it.

use std::collections::BTreeMap;

use cflow_core::{Code, Digest, Finding, Result, Severity};
use cflow_engine::{EffectState, Event, Fact, Run, RunStatus, Spent, StepState, StepStatus, Unit};
use cflow_store::RunRow;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{RunSummary, Workspace};

/// The types of the notes that a report reads.
pub(super) const NOTICE: &str = "notice";
pub(super) const GATE_PASSED: &str = "gate.passed";
pub(super) const BRANCH_MADE: &str = "git.branch";
/// All that an isolated run made is in its branch or set aside, so its private copy may be gone.
pub(super) const DELIVERED: &str = "tree.delivered";
const MAX_NOTICES: usize = 200;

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
    /// For each gated step that passed, what showed it: `{proof, witnesses, sessionId}`.
    pub proofs: BTreeMap<String, Value>,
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

/// What the notes of a run say. The engine has no use for them.
#[derive(Clone, Debug, Default)]
pub(super) struct Remarks {
    notices: Vec<Finding>,
    proofs: BTreeMap<Unit, Value>,
    branch: Option<String>,
    pub(super) is_delivered: bool,
}

impl Remarks {
    /// The sessions of the gated steps that have passed.
    pub(super) fn passed_gates(&self) -> Vec<String> {
        self.proofs.values().filter_map(|proof| Some(proof["sessionId"].as_str()?.into())).collect()
    }

    pub(super) fn hear(&mut self, event: &Event) {
        let Fact::Note { r#type, data } = &event.fact else { return };
        match (r#type.as_str(), event.unit) {
            (NOTICE, _) if self.notices.len() < MAX_NOTICES => {
                self.notices.extend(
                    Finding::deserialize(data).ok().filter(|it| !self.notices.contains(it)),
                );
            }
            (GATE_PASSED, Some(unit)) => drop(self.proofs.insert(unit, data.clone())),
            (BRANCH_MADE, _) => self.branch = data["branch"].as_str().map(Into::into),
            (DELIVERED, _) => self.is_delivered = true,
            _ => {}
        }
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
        let mut summary =
            self.summary(row, if is_queued { RunStatus::Queued } else { run.status() });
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
            proofs: remarks
                .proofs
                .into_iter()
                .map(|(unit, proof)| (run.graph().label(unit), proof))
                .collect(),
            branch: remarks.branch,
            spent: run.spent(),
            plan_hash: plan.plan_hash,
            content_hash: plan.content_hash,
        })
    }
}

fn explain(summary: &RunSummary, run: &Run, steps: &[StepState]) -> Vec<Finding> {
    let id = &summary.run_id;
    let with = |status| steps.iter().filter(move |step| step.status == status);
    let choice = |status, step: &StepState| {
        if with(status).nth(1).is_some() { format!(" --step '{}'", step.id) } else { String::new() }
    };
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
    for step in with(StepStatus::NeedsReconciliation) {
        let command =
            format!("cflow-cli runs resolve {id}{}", choice(StepStatus::NeedsReconciliation, step));
        let message = "The step was interrupted, and may have done all, part or none of its work.";
        let next = format!(
            "See what it did. Then run `{command}` with `--retry`, `--accept JSON` or `--abandon`."
        );
        findings.push(Finding::new(Code::NeedsReconciliation, &step.id, message, next));
    }
    for (step, hold) in
        with(StepStatus::Waiting).filter_map(|step| Some((step, step.hold.as_ref()?)))
    {
        let which = choice(StepStatus::Waiting, step);
        let next = format!(
            "Run `cflow-cli runs approve {id}{which}`, or `cflow-cli runs reject {id}{which}`."
        );
        findings.push(Finding::new(
            Code::ApprovalRequired,
            &step.id,
            format!("{}\n{}", hold.question, hold.preview).trim_end(),
            &next,
        ));
        findings.extend(hold.findings.iter().cloned().map(|mut held| {
            held.next.clone_from(&next);
            held
        }));
    }
    for (step, error) in steps.iter().filter_map(|step| Some((step, step.error.as_ref()?))) {
        if step.status == StepStatus::Failed && Some(step.node) != blamed {
            findings.push(Finding::new(
                Code::StepIncomplete,
                &step.id,
                format!("It failed with {error}"),
                &error.next,
            ));
        } else if step.status == StepStatus::Cancelled && error.effect_state != EffectState::None {
            let message = "It was stopped on the way, and may have done part of its work.";
            findings.push(Finding::new(
                Code::StepIncomplete,
                &step.id,
                message,
                "See what it did before you run the flow again.",
            ));
        }
    }
    findings
}
