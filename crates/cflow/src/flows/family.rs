//! Finding one's way between a run and the runs that are its steps.
//!
//! A decision is recorded in the ledger of the step that it is about. Each run above is then woken,
//! and the outermost drives them all, so that its budget, its sandbox and its cancel always apply.

use cflow_core::{Channel, Code, Error, Finding, Result};
use cflow_engine::{Decision, StepStatus, Unit};
use cflow_store::RunRow;

use super::control::Request;
use super::history::Replayed;
use super::listing::indexed_status;
use super::step::Round;
use super::{RunHandle, Workspace};

const MAX_NAMED: usize = 10;

/// A step that waits for a person, at any depth.
pub(super) struct OpenStep {
    /// The run that it is a step of.
    pub(super) row: RunRow,
    pub(super) unit: Unit,
    /// Its name in that run.
    label: String,
    /// Its name from the run that was asked about.
    path: String,
}

impl Workspace {
    /// The run above `row`, unless that has been pruned.
    async fn parent_of(&self, row: &RunRow) -> Result<Option<(RunRow, String)>> {
        let Some((id, step)) = &row.run.parent else { return Ok(None) };
        Ok(self.try_find_run(id).await?.map(|parent| (parent, step.clone())))
    }

    pub(super) async fn outermost(&self, mut row: RunRow) -> Result<RunRow> {
        for _ in 0..cflow_compiler::MAX_NESTING {
            let Some((parent, _)) = self.parent_of(&row).await? else { break };
            row = parent;
        }
        Ok(row)
    }

    /// The steps in and under `row` that have `status`, and that `step` names if it is given.
    pub(super) async fn open_steps(
        &self,
        row: &RunRow,
        step: Option<&str>,
        status: StepStatus,
    ) -> Result<Vec<OpenStep>> {
        let mut found = Vec::new();
        let mut open = vec![(row.clone(), String::new(), step)];
        while let Some((row, above, step)) = open.pop() {
            let run = self.replay(&row).await?.run;
            for unit in run.suspended().chain(run.running()) {
                let label = run.graph().label(unit);
                let path = format!("{above}{label}");
                let is_named = run.is_named(unit, step);
                if run.graph().subflow(unit).is_none() {
                    let state = run.step(unit);
                    if is_named && state.status == status && !state.parked {
                        found.push(OpenStep { row: row.clone(), unit, label, path });
                    }
                    continue;
                }
                let rest = step.and_then(|it| it.strip_prefix(&label)?.strip_prefix('/'));
                if (is_named || rest.is_some())
                    && let Some(round) = Round::of(self, run.checkpoint(unit)).await?
                    && let Some(child) = self.try_find_run(&round.run_id).await?
                {
                    open.push((child, format!("{path}/"), rest));
                }
            }
        }
        Ok(found)
    }

    /// The runs that are to record `decision`, each with the step that it is about there.
    pub(super) async fn addressees(
        &self,
        row: &RunRow,
        decision: &Decision,
        step: Option<&str>,
    ) -> Result<Vec<(RunRow, Option<String>)>> {
        let own = vec![(row.clone(), step.map(Into::into))];
        let status = match decision {
            Decision::Approve(_) | Decision::Reject(_) => StepStatus::Waiting,
            Decision::Retry | Decision::Accept(_) | Decision::Abandon => {
                StepStatus::NeedsReconciliation
            }
            _ => return Ok(own),
        };
        if self.plan_in(row).await?.subflows.is_empty() {
            return Ok(own);
        }
        let open = self.open_steps(row, step, status).await?;
        if open.iter().all(|it| it.row.key == row.key) {
            return Ok(own);
        }
        if open.len() > 1 && matches!(decision, Decision::Approve(_) | Decision::Accept(_)) {
            let mut paths = Vec::from_iter(open.iter().map(|it| it.path.as_str()));
            paths.sort_unstable();
            paths.truncate(MAX_NAMED);
            let message = format!("{} steps wait, such as {}.", open.len(), paths.join(", "));
            return Err(Error::new(Code::StepAmbiguous, "run", message, "Name one with `--step`."));
        }
        Ok(open.into_iter().map(|it| (it.row, Some(it.label))).collect())
    }

    /// Wakes each step above `row`, which `handle` is on, and returns a handle on the outermost run.
    pub(super) async fn wake_parents(
        &self,
        mut row: RunRow,
        mut handle: RunHandle,
        is_cancelled: bool,
    ) -> Result<RunHandle> {
        if is_cancelled && row.run.parent.is_some() {
            // It starts no more steps, so it can end without them.
            handle.drive().await?;
            handle = RunHandle::watching(self, &row.run.id);
        }
        while let Some((parent, step)) = self.parent_of(&row).await? {
            if indexed_status(&parent).is_final() {
                break;
            }
            drop(handle);
            handle = self.decide_alone(&parent, &Request::wake(Some(step))).await?;
            row = parent;
        }
        Ok(handle)
    }

    /// Cancels the subflow `id`, if it has begun and not ended. Returns its notes, which say where
    /// its edits are.
    pub(super) async fn end_subflow(&self, id: &str) -> Result<Vec<Finding>> {
        let Some(row) = self.try_find_run(id).await? else { return Ok(Vec::new()) };
        if !indexed_status(&row).is_final() {
            let cancel = Request { decision: Decision::Cancel, step: None, by: Channel::Flow };
            self.decide_alone(&row, &cancel).await?.drive().await?;
        }
        Ok(self.replay(&row).await?.remarks.notices)
    }

    /// The run in or under `id` that has the step at `path`, and the step's name there.
    pub(super) async fn descend<'a>(&self, id: &str, path: &'a str) -> Result<(RunRow, &'a str)> {
        let (mut row, mut path) = (self.find_run(id).await?, path);
        while path.contains('/') {
            let Replayed { run, remarks, .. } = self.replay(&row).await?;
            let below = remarks.children(run.graph()).into_iter().find_map(|(step, child)| {
                Some((child.run_id, path.strip_prefix(&step)?.strip_prefix('/')?))
            });
            let Some((id, rest)) = below else { break };
            (row, path) = (self.find_run(&id).await?, rest);
        }
        Ok((row, path))
    }
}
