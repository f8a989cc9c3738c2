//! Taking a run over, and a person's decisions about it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use cflow_compiler::Contract;
use cflow_core::{Channel, Code, Error, Finding, Result};
use cflow_engine::{Decision, Event, Fact, Run, RunStatus, StepStatus};
use cflow_host::FileLock;
use cflow_store::{Page, RunFilter, RunRow};
use serde::{Deserialize, Serialize};

use super::driver::{Driver, Journal, Rest};
use super::family::OpenStep;
use super::history::Replayed;
use super::listing::indexed_status;
use super::pins::Cast;
use super::step::Site;
use super::{RunReport, Workspace, not_found};
use crate::Gate;

const POLL: Duration = Duration::from_millis(25);
/// A process that only looks at a lock holds it for a moment, and so does a child before its exec.
const LOCK_TRIES: u32 = 6;
/// How long a live owner has to act on a decision.
const OWNER_PATIENCE: Duration = Duration::from_secs(30);

/// A run that this process may drive. Dropping it lets another take the run over.
#[must_use = "no step starts until the run is driven"]
pub struct RunHandle {
    workspace: Workspace,
    id: String,
    /// `None` if there is nothing to do, or another process is doing it. For a subflow it drives the
    /// outermost run.
    driver: Option<Box<Driver>>,
    /// What its report is to say beside what the ledger does.
    notice: Option<Finding>,
}

/// A decision on its way to the process that drives the run.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) decision: Decision,
    pub(super) step: Option<String>,
    pub(super) by: Channel,
}

impl Request {
    /// Has the parked step `step`, or all of them, look again.
    pub(super) fn wake(step: Option<String>) -> Self {
        Self { decision: Decision::Wake, step, by: Channel::Flow }
    }

    /// The events that carry it out, or why it cannot be.
    pub(super) fn events(&self, run: &Run) -> Result<Vec<Event>> {
        let events = run.decide(&self.decision, self.step.as_deref(), self.by)?;
        for event in &events {
            let (Fact::Completed { output, .. }, Some(unit)) = (&event.fact, event.unit) else {
                continue;
            };
            let plan = run.graph().plan();
            let contract = plan
                .contracts(&plan.nodes[unit.node])
                .and_then(|[_, output]| Contract::new(output).ok());
            if let Some(contract) = contract
                && let Some(breach) = contract.breach(&output.value)
            {
                let message = format!("The value breaks the step's contract: {breach}.");
                return Err(Error::new(
                    Code::CfOutputContractFailed,
                    run.graph().label(unit),
                    message,
                    "Give one that fits.",
                )
                .with_variant("output-breaks-contract")
                .with_field("breaches", contract.breaches(&output.value)));
            }
        }
        Ok(events)
    }
}

impl RunHandle {
    pub(super) fn owning(driver: Driver) -> Self {
        Self {
            workspace: driver.workspace().clone(),
            id: driver.id().into(),
            driver: Some(Box::new(driver)),
            notice: None,
        }
    }

    pub(super) fn watching(workspace: &Workspace, id: &str) -> Self {
        Self { workspace: workspace.clone(), id: id.into(), driver: None, notice: None }
    }

    pub(super) fn with_notice(self, notice: Finding) -> Self {
        Self { notice: Some(notice), ..self }
    }

    /// The run's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Drives the run until it ends or waits for a person. If another process drives it, this only
    /// says where it stands.
    pub async fn drive(self) -> Result<RunReport> {
        let Self { workspace, id, driver, notice } = self;
        let driven = match driver {
            Some(driver) => Some(driver.drive().await?),
            None => None,
        };
        let mut report = match driven.filter(|driven| driven.id == id) {
            Some(Rest { run, remarks, .. }) => {
                workspace.report(&workspace.find_run(&id).await?, &run, remarks).await?
            }
            None => workspace.show(&id).await?,
        };
        report.findings.extend(notice);
        Ok(report)
    }
}

pub(super) fn busy(id: &str) -> Error {
    let next = format!(
        "Follow it with `cflow-cli runs show {id}`, or stop it with `cflow-cli runs cancel {id}`."
    );
    Error::new(Code::RunBusy, id, "Another process is driving the run.", next)
}

impl Workspace {
    /// The lock that shows a run to have a live owner. It ends with its process, so a dead owner's
    /// run is free at once.
    pub(super) async fn lock_run(&self, id: &str) -> Result<Option<FileLock>> {
        for _ in 0..LOCK_TRIES {
            if let Some(lock) = FileLock::try_take(&self.lock_path(id), false)? {
                return Ok(Some(lock));
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(None)
    }

    /// Takes over the run `id` from an owner that has gone. What is left of its steps' processes is
    /// ended. A step without effects will run again; one with effects waits for a person.
    ///
    /// A subflow is carried on by the outermost run around it.
    pub async fn resume(&self, id: &str) -> Result<RunHandle> {
        let row = self.find_run(id).await?;
        let id = row.run.id.clone();
        Ok(RunHandle { id, ..self.resume_alone(&self.outermost(row).await?).await? })
    }

    async fn resume_alone(&self, row: &RunRow) -> Result<RunHandle> {
        let lock = self.lock_run(&row.run.id).await?.ok_or_else(|| busy(&row.run.id))?;
        let replayed = self.replay(row).await?;
        if !self.can_go_on(&replayed).await? {
            return Ok(RunHandle::watching(self, &row.run.id));
        }
        let mut driver = self.take_over(replayed, lock, true).await?;
        driver.decide(&Request::wake(None)).await?;
        Ok(RunHandle::owning(driver))
    }

    /// Whether an owner would have anything to do. The caller has the run's lock.
    pub(super) async fn can_go_on(&self, Replayed { run, ledger, .. }: &Replayed) -> Result<bool> {
        self.unlock_if_ended(&ledger.row.run.id, run.status());
        Ok(!run.status().is_final()
            && (run.status() == RunStatus::Running
                || run.paused().any(|unit| run.parked_for(unit).is_some())
                || !self.store().requests(ledger.row.key).await?.is_empty()))
    }

    /// The ids of the runs that have not ended, wait for nobody and have no owner, the oldest first.
    pub async fn interrupted(&self) -> Result<Vec<String>> {
        let mut rows = Vec::new();
        for status in [RunStatus::Running, RunStatus::Queued] {
            rows.extend(
                self.store()
                    .runs(
                        RunFilter { status: Some(status.as_str()), ..RunFilter::default() },
                        Page::ALL,
                    )
                    .await?,
            );
        }
        let mut ids = BTreeMap::new();
        for row in rows {
            let row = self.outermost(row).await?;
            if !indexed_status(&row).is_final() && self.was_left_at(&row).await? {
                ids.insert(row.key, row.run.id);
            }
        }
        Ok(ids.into_values().collect())
    }

    /// Records `decision` about the run `id`, for the step `step` if several wait. Drive the handle
    /// to carry the run on. The library cannot see who calls it; `by` names the way that was used.
    ///
    /// A step of a subflow is named by its path, as in `fixes[3]/ask`, or by the subflow's own id.
    pub async fn decide(
        &self,
        id: &str,
        decision: Decision,
        step: Option<&str>,
        by: Channel,
    ) -> Result<RunHandle> {
        let row = self.find_run(id).await?;
        if by == Channel::Agent && decision != Decision::Cancel {
            return Err(Error::new(
                Code::NotFromAStep,
                id,
                "Only a person decides this.",
                "Ask the user.",
            ));
        }
        let mut handle = RunHandle::watching(self, &row.run.id);
        for (target, step) in self.addressees(&row, &decision, step).await? {
            // It may hold the lock of the outermost run, which the next decision needs.
            drop(handle);
            handle = self
                .decide_alone(&target, &Request { decision: decision.clone(), step, by })
                .await?;
            handle = self.wake_parents(target, handle, decision == Decision::Cancel).await?;
        }
        Ok(RunHandle { id: row.run.id, ..handle })
    }

    /// Records `request` in the ledger of `row`, or has the process that drives it do so.
    pub(super) async fn decide_alone(&self, row: &RunRow, request: &Request) -> Result<RunHandle> {
        let (asked, mut sent, id) = (Instant::now(), None, &row.run.id);
        loop {
            if let Some(lock) = self.lock_run(&row.run.id).await? {
                let replayed = self.replay(row).await?;
                self.unlock_if_ended(id, replayed.run.status());
                if let Some(sent) = sent
                    && !self.store().withdraw(sent).await?
                {
                    drop(lock);
                    return match self.resume_alone(row).await {
                        Err(error) if error.code() == Code::RunBusy => {
                            Ok(RunHandle::watching(self, id))
                        }
                        resumed => resumed,
                    };
                } else if replayed.run.status() != RunStatus::Running {
                    request.events(&replayed.run)?;
                }
                let mut driver =
                    self.take_over(replayed, lock, request.decision != Decision::Cancel).await?;
                driver.decide(request).await?;
                return Ok(RunHandle::owning(driver));
            }
            let Some(sent) = sent else {
                request.events(&self.replay(row).await?.run)?;
                sent = Some(
                    self.store().request(row.key, &serde_json::json!(request).to_string()).await?,
                );
                continue;
            };
            let is_heard =
                !self.store().requests(row.key).await?.iter().any(|(key, _)| *key == sent);
            let is_overdue = asked.elapsed() > OWNER_PATIENCE;
            if is_heard && (request.decision != Decision::Cancel || is_overdue) {
                return Ok(RunHandle::watching(self, id));
            } else if is_overdue && self.store().withdraw(sent).await? {
                let next = "Resume that process if it is suspended, or end it and try again.";
                return Err(Error::new(
                    Code::RunBusy,
                    id,
                    "The process that drives the run does not answer.",
                    next,
                ));
            }
        }
    }

    /// The gate, at the task of the run's step that it holds. A person releases the findings there,
    /// and then approves the step. `None` if no such step waits.
    pub async fn held_task(&self, id: &str, step: Option<&str>) -> Result<Option<Gate>> {
        let named = self.find_run(id).await?;
        let waiting = self.open_steps(&named, step, StepStatus::Waiting).await?;
        let [OpenStep { row, unit, .. }] = &waiting[..] else { return Ok(None) };
        let (run, unit) = (self.replay(row).await?.run, *unit);
        let held = run.step(unit);
        if held.hold.as_ref().is_none_or(|hold| hold.findings.is_empty()) {
            return Ok(None);
        }
        let checkpoint = run
            .checkpoint(unit)
            .cloned()
            .ok_or_else(|| not_found("held step", &held.id, "Reject the step."))?;
        Site::of(self, &row.run.id, &run)?
            .held_task(unit, &self.whole(checkpoint).await?)
            .await
            .map(Some)
    }

    /// Nothing runs unless the plan, the ledger, its values and the pinned agents are all in order.
    pub(super) async fn take_over(
        &self,
        replayed: Replayed,
        lock: FileLock,
        needs_cast: bool,
    ) -> Result<Driver> {
        let Replayed { run, remarks, ledger, stored_apart } = replayed;
        self.check_stored(stored_apart).await?;
        let cast = if needs_cast && run.abort().is_none() {
            self.cast(&run, run.workers()).await?
        } else {
            Cast::new()
        };
        let lease = self.store().lease(&ledger).await?;
        let mut journal = Journal::new(self, ledger.row.run.id, run);
        journal.remarks = remarks;
        let mut driver = Driver::new(self, journal, lease, lock, cast)?;
        driver.recover().await.map(|()| driver)
    }

    /// A run that has ended needs no owner, so nobody can be misled by its lock's removal.
    pub(super) fn unlock_if_ended(&self, id: &str, status: RunStatus) {
        if status.is_final() {
            let _ = std::fs::remove_dir_all(self.printed_folder(id));
            let _ = std::fs::remove_file(self.lock_path(id));
        }
    }
}
