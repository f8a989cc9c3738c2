//! Taking a run over, and a person's decisions about it.

use std::time::{Duration, Instant};

use cflow_compiler::Contract;
use cflow_core::{Channel, Code, Error, Result};
use cflow_engine::{Decision, Event, Fact, Run, RunStatus, StepStatus, Unit};
use cflow_host::FileLock;
use cflow_store::{Page, RunFilter, RunRow};
use serde::{Deserialize, Serialize};

use super::driver::{Driver, Journal};
use super::history::Replayed;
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
    /// `None` if there is nothing to do, or another process is doing it.
    driver: Option<Box<Driver>>,
}

/// A decision on its way to the process that drives the run.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) decision: Decision,
    pub(super) step: Option<String>,
    pub(super) by: Channel,
}

impl Request {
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
            if let Some(breach) = contract.and_then(|contract| contract.breach(&output.value)) {
                let message = format!("The value breaks the step's contract: {breach}.");
                return Err(Error::new(
                    Code::CfOutputContractFailed,
                    run.graph().label(unit),
                    message,
                    "Give one that fits.",
                ));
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
        }
    }

    fn watching(workspace: &Workspace, row: RunRow) -> Self {
        Self { workspace: workspace.clone(), id: row.run.id, driver: None }
    }

    /// The run's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Drives the run until it ends or waits for a person. If another process drives it, this only
    /// says where it stands.
    pub async fn drive(self) -> Result<RunReport> {
        match self.driver {
            Some(driver) => driver.drive().await,
            None => self.workspace.show(&self.id).await,
        }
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
    pub async fn resume(&self, id: &str) -> Result<RunHandle> {
        let row = self.find_run(id).await?;
        let lock = self.lock_run(&row.run.id).await?.ok_or_else(|| busy(&row.run.id))?;
        let replayed = self.replay(&row).await?;
        if replayed.run.status() != RunStatus::Running
            && self.store().requests(row.key).await?.is_empty()
        {
            self.unlock_if_ended(&row.run.id, replayed.run.status());
            return Ok(RunHandle::watching(self, row));
        }
        Ok(RunHandle::owning(self.take_over(replayed, lock, true).await?))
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
        rows.sort_by_key(|row| row.key);
        Ok(rows
            .into_iter()
            .map(|row| row.run.id)
            .filter(|id| !FileLock::is_held(&self.lock_path(id)))
            .collect())
    }

    /// Records `decision` about the run `id`, for the step `step` if several wait. Drive the handle
    /// to carry the run on. The library cannot see who calls it; `by` names the way that was used.
    pub async fn decide(
        &self,
        id: &str,
        decision: Decision,
        step: Option<&str>,
        by: Channel,
    ) -> Result<RunHandle> {
        let (row, request) =
            (self.find_run(id).await?, Request { decision, step: step.map(Into::into), by });
        if by == Channel::Agent && request.decision != Decision::Cancel {
            return Err(Error::new(
                Code::NotFromAStep,
                id,
                "Only a person decides this.",
                "Ask the user.",
            ));
        }
        let (asked, mut sent) = (Instant::now(), None);
        loop {
            if let Some(lock) = self.lock_run(&row.run.id).await? {
                let replayed = self.replay(&row).await?;
                self.unlock_if_ended(&row.run.id, replayed.run.status());
                if let Some(sent) = sent
                    && !self.store().withdraw(sent).await?
                {
                    drop(lock);
                    return self.resume(&row.run.id).await;
                } else if replayed.run.status() != RunStatus::Running {
                    request.events(&replayed.run)?;
                }
                let mut driver =
                    self.take_over(replayed, lock, request.decision != Decision::Cancel).await?;
                driver.decide(&request).await?;
                return Ok(RunHandle::owning(driver));
            }
            let Some(sent) = sent else {
                request.events(&self.replay(&row).await?.run)?;
                sent = Some(
                    self.store().request(row.key, &serde_json::json!(request).to_string()).await?,
                );
                continue;
            };
            let is_heard =
                !self.store().requests(row.key).await?.iter().any(|(key, _)| *key == sent);
            let is_overdue = asked.elapsed() > OWNER_PATIENCE;
            if is_heard && (request.decision != Decision::Cancel || is_overdue) {
                return Ok(RunHandle::watching(self, row));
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
        let row = self.find_run(id).await?;
        let run = self.replay(&row).await?.run;
        let waiting =
            run.paused().map(|unit| run.step(unit)).filter(|it| it.status == StepStatus::Waiting);
        let named: Vec<_> = waiting
            .filter(|it| {
                step.is_none_or(|step| step == it.id || step == run.graph().node(it.node).id)
            })
            .collect();
        let [held] = &named[..] else { return Ok(None) };
        if held.hold.as_ref().is_none_or(|hold| hold.findings.is_empty()) {
            return Ok(None);
        }
        let unit = Unit { node: held.node, item: held.item };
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
    async fn take_over(
        &self,
        replayed: Replayed,
        lock: FileLock,
        needs_cast: bool,
    ) -> Result<Driver> {
        let Replayed { run, remarks, ledger, stored_apart } = replayed;
        self.check_stored(stored_apart).await?;
        let cast =
            if needs_cast && run.abort().is_none() { self.cast(&run).await? } else { Cast::new() };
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
