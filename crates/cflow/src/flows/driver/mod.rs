//! The owner of a run: asks the engine what is next, makes that durable, and then does it.
//!
//! Whatever happens while one commit is written goes into the next, so steps that run side by side
//! share their commits, and a step's result shares one with its successor's start.

mod clock;
mod decisions;
mod journal;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use cflow_core::{Code, Result};
use cflow_engine::{EffectState, Fact, Outcome, Run, RunStatus, StepError, Unit, Usage};
use cflow_gate::session::Closing;
use cflow_host::Cancel;
use cflow_host::FileLock;
use cflow_store::Lease;
use futures_util::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::MissedTickBehavior;

pub(super) use self::journal::Journal;
use super::pins::Cast;
use super::remarks::{DELIVERED, Remarks};
use super::step::{Job, Link, List, Message, Site, StepRequest};
use super::{Workspace, blocking};

/// How often a driver looks for a cancel, and for decisions from other processes.
const TICK: Duration = Duration::from_millis(100);

pub(super) struct Driver {
    journal: Journal,
    lease: Lease,
    lock: FileLock,
    site: Arc<Site>,
    /// The steps whose start is in the next commit.
    starting: Vec<Job>,
    running: JoinSet<Outcome>,
    units: HashMap<Id, Unit>,
    /// The list of each node whose items are running.
    lists: BTreeMap<usize, List>,
    messages: (mpsc::UnboundedSender<Message>, mpsc::UnboundedReceiver<Message>),
    /// The steps that wait for the next commit.
    waiters: Vec<oneshot::Sender<()>>,
    /// Those that ask what agents may still use. Runs above count a turn only after that commit.
    askers: Vec<oneshot::Sender<Result<Usage, StepError>>>,
    /// The steps that were woken while they still ran, and so must not stay parked.
    woken_early: BTreeSet<Unit>,
    /// Its steps are being stopped, and the run is to be resumed later.
    is_pausing: bool,
    stop: Cancel,
}

/// A run that has ended, waits for a person, or was paused.
pub(super) struct Rest {
    pub(super) id: String,
    pub(super) run: Run,
    pub(super) remarks: Remarks,
}

impl Driver {
    pub(super) fn new(
        workspace: &Workspace,
        journal: Journal,
        lease: Lease,
        lock: FileLock,
        cast: Cast,
    ) -> Result<Self> {
        workspace.sign(&journal.id);
        let mut site = Site::of(workspace, &journal.id, &journal.run)?;
        site.cast = cast;
        Ok(Self {
            site: Arc::new(site),
            journal,
            lease,
            lock,
            starting: Vec::new(),
            running: JoinSet::new(),
            units: HashMap::new(),
            lists: BTreeMap::new(),
            messages: mpsc::unbounded_channel(),
            waiters: Vec::new(),
            askers: Vec::new(),
            woken_early: BTreeSet::new(),
            is_pausing: false,
            stop: Cancel::default(),
        })
    }

    pub(super) fn workspace(&self) -> &Workspace {
        &self.journal.workspace
    }

    pub(super) fn id(&self) -> &str {
        &self.journal.id
    }

    /// Records what became of the steps that a dead owner left running.
    pub(super) async fn recover(&mut self) -> Result<()> {
        if self.journal.run.status() != RunStatus::Running
            || self.journal.run.spent().dispatches == 0
        {
            return Ok(());
        }
        self.journal.record(Fact::RunResumed.of_run())?;
        for unit in Vec::from_iter(self.journal.run.running()) {
            let mark = self.site.mark(unit);
            let processes = blocking(move || Ok(cflow_host::process::end_orphans(&mark))).await?;
            // No worker hears of a step before its checkpoint.
            let is_undone = self.journal.run.checkpoint(unit).is_none()
                && (self.site.queue(&[unit.node]).is_some() || self.site.discard(unit).await);
            self.journal.record(self.journal.run.interrupt(unit, is_undone, processes))?;
        }
        self.commit().await
    }

    /// It is boxed, since the steps that it starts may drive runs too.
    pub(super) fn drive(mut self) -> BoxFuture<'static, Result<Rest>> {
        Box::pin(async move {
            // Without the run above, a subflow would have neither its budget nor its sandbox.
            let Journal { run, workspace, .. } = &self.journal;
            if run.parent().is_none() || workspace.outer.is_some() || run.abort().is_some() {
                self.work().await?;
            }
            let Self { journal: Journal { workspace, id, run, remarks, .. }, lock, .. } = self;
            workspace.unlock_if_ended(&id, run.status());
            drop(lock);
            Ok(Rest { id, run, remarks })
        })
    }

    async fn work(&mut self) -> Result<()> {
        // However this ends, work on other threads is told to stop.
        let _stop = self.stop.cancel_on_drop();
        if !self.journal.remarks.is_delivered {
            self.site.enter(&self.journal.run).await?;
        }
        self.listen().await?;
        let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + TICK, TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            self.advance().await?;
            if self.journal.run.status() != RunStatus::Running
                || (self.is_pausing && self.running.is_empty())
            {
                return Ok(());
            }
            let wake = self.journal.run.wake_at().map(|at| at.since(self.journal.now()));
            tokio::select! {
                biased;
                _ = ticks.tick() => self.listen().await?,
                Some(ended) = self.running.join_next_with_id() => self.finish(ended)?,
                Some(message) = self.messages.1.recv() => self.hear(message)?,
                () = async { tokio::time::sleep(wake.unwrap_or_default()).await }, if wake.is_some() => {}
            }
            while let Some(ended) = self.running.try_join_next_with_id() {
                self.finish(ended)?;
            }
            self.hear_all()?;
        }
    }

    /// Records all that is due, and starts the steps among it once that is durable.
    async fn advance(&mut self) -> Result<()> {
        while let Some(event) = self.journal.run.next(self.journal.now()) {
            let ends_run = matches!(
                event.fact,
                Fact::RunCompleted { .. } | Fact::RunFailed { .. } | Fact::RunCancelled
            );
            if ends_run {
                self.wind_up(matches!(event.fact, Fact::RunCompleted { .. })).await?;
            }
            let started =
                event.unit.filter(|_| matches!(event.fact, Fact::Started { .. } | Fact::Resumed));
            if started.is_some() && self.is_pausing {
                break;
            }
            if let (Some(Unit { node, item: None }), Fact::Completed { .. } | Fact::Failed { .. }) =
                (event.unit, &event.fact)
            {
                self.lists.remove(&node);
            }
            self.journal.record(event)?;
            if let Some(unit) = started {
                let list = self
                    .journal
                    .run
                    .graph()
                    .node(unit.node)
                    .each
                    .is_some()
                    .then(|| self.lists.entry(unit.node).or_default().clone());
                let link = Link::new(unit, self.messages.0.clone(), self.workspace());
                let has_input = list.as_ref().is_some_and(List::is_read);
                let request =
                    StepRequest::new(&self.journal.run, &self.journal.remarks, unit, has_input);
                self.starting.push(Job::new(&self.site, request, link, list, self.stop.clone()));
            }
        }
        self.commit().await?;
        if self.journal.run.abort().is_some() || self.is_pausing {
            self.stop.cancel();
        }
        for job in self.starting.drain(..) {
            let unit = job.unit();
            self.units.insert(self.running.spawn(async move { job.run().await }).id(), unit);
        }
        Ok(())
    }

    async fn commit(&mut self) -> Result<()> {
        if !self.journal.is_empty() {
            let append = self.journal.take();
            self.journal.workspace.store().append(&mut self.lease, &append).await?;
        }
        self.journal.announce();
        self.waiters.drain(..).for_each(|waiter| _ = waiter.send(()));
        for asker in self.askers.drain(..) {
            let _ = asker.send(self.journal.run.allowance());
        }
        Ok(())
    }

    fn finish(&mut self, ended: Result<(Id, Outcome), JoinError>) -> Result<()> {
        // What a step said comes before its end.
        self.hear_all()?;
        let (id, outcome) = ended.unwrap_or_else(|panic| {
            let error = StepError::other(format!("The executor panicked: {panic}"))
                .with_variant("executor-panicked")
                .with_field("said", panic.to_string());
            (panic.id(), Outcome::Failed(error))
        });
        let Some(unit) = self.units.remove(&id) else { return Ok(()) };
        let was_woken = self.woken_early.remove(&unit);
        let run = &self.journal.run;
        let outcome = match outcome {
            Outcome::Failed(error)
                if matches!(error.code, Code::RunCancelled | Code::Cancelled) =>
            {
                let is_subflow = run.graph().subflow(unit).is_some();
                let is_paused = self.workspace().pause.is_cancelled() && self.stop.is_cancelled();
                match run.abort() {
                    // A paused subflow has not ended. If this run is to, it ends that first.
                    abort if is_paused && (abort.is_none() || is_subflow) => {
                        return self.interrupt(unit, error.effect_state);
                    }
                    // A step knows that it was stopped, and the run knows why.
                    Some(cause) => Outcome::Failed(cause.clone().with_effects(error.effect_state)),
                    None => Outcome::Failed(error),
                }
            }
            outcome => outcome,
        };
        let is_parked = matches!(outcome, Outcome::Parked(_));
        let is_lost = matches!(outcome, Outcome::Interrupted(EffectState::Unknown));
        let end = run.finish(unit, outcome, self.journal.now());
        if is_lost {
            // If a person has it run again, it starts anew and does not wait for the same order.
            self.journal.record(Fact::Checkpoint { state: None }.of(unit))?;
        }
        self.journal.record(end)?;
        if is_parked && was_woken {
            self.journal.record(Fact::Woken.of(unit))?;
        }
        Ok(())
    }

    /// Records that a pause has stopped `unit`, which had those `effects`.
    fn interrupt(&mut self, unit: Unit, effects: EffectState) -> Result<()> {
        let run = &self.journal.run;
        // Its edits have been set aside, so it has nothing to go on from.
        if run.checkpoint(unit).is_some() && run.graph().subflow(unit).is_none() {
            self.journal.record(Fact::Checkpoint { state: None }.of(unit))?;
        }
        self.journal.record(self.journal.run.interrupt(unit, effects == EffectState::None, 0))
    }

    fn hear_all(&mut self) -> Result<()> {
        while let Ok(message) = self.messages.1.try_recv() {
            self.hear(message)?;
        }
        Ok(())
    }

    fn hear(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Record(events, waiter) => {
                self.waiters.extend(waiter);
                events.into_iter().try_for_each(|event| self.journal.record(event))
            }
            Message::Allowance(asker) => {
                self.askers.push(asker);
                Ok(())
            }
        }
    }

    /// Does what has to be done before the run ends. All of it can be done twice.
    async fn wind_up(&mut self, has_result: bool) -> Result<()> {
        if self.journal.run.suspended().next().is_none()
            && self.journal.run.setting().base_commit.is_none()
        {
            return Ok(());
        }
        self.commit().await?;
        for unit in Vec::from_iter(self.journal.run.suspended()) {
            self.clear_up(unit, Closing::StepStopped).await?;
        }
        if self.journal.run.setting().base_commit.is_none() {
            return Ok(());
        }
        if !self.journal.remarks.is_delivered {
            let delivered = Fact::Note { r#type: DELIVERED.into(), data: serde_json::json!({}) };
            for note in self
                .site
                .deliver(&self.journal.run, &self.journal.remarks, has_result)
                .await?
                .into_iter()
                .chain([delivered])
            {
                self.journal.record(note.of_run())?;
            }
            self.commit().await?;
        }
        // The copy goes before the run ends, so that a run that has ended never leaves one behind.
        self.site.leave().await;
        Ok(())
    }
}
