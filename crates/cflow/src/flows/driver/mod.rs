//! The owner of a run: asks the engine what is next, makes that durable, and then does it.
//!
//! Whatever happens while one commit is written goes into the next, so steps that run side by side
//! share their commits, and a step's result shares one with its successor's start.

mod clock;
mod journal;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use cflow_core::{Channel, Code, Finding, Result};
use cflow_engine::{Decision, Event, Fact, Outcome, RunStatus, StepError, Unit};
use cflow_host::Cancel;
use cflow_host::FileLock;
use cflow_store::Lease;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::MissedTickBehavior;

pub(super) use self::journal::Journal;
use super::control::Request;
use super::pins::Cast;
use super::report::{DELIVERED, NOTICE};
use super::step::{Job, Link, List, Message, Site};
use super::{RunReport, Workspace, blocking};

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
    stop: Cancel,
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
        Ok(Self {
            site: Arc::new(Site { cast, ..Site::of(workspace, &journal.id, &journal.run)? }),
            journal,
            lease,
            lock,
            starting: Vec::new(),
            running: JoinSet::new(),
            units: HashMap::new(),
            lists: BTreeMap::new(),
            messages: mpsc::unbounded_channel(),
            waiters: Vec::new(),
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
            let is_undone =
                self.journal.run.checkpoint(unit).is_none() && self.site.discard(unit).await;
            self.journal.record(self.journal.run.interrupt(unit, is_undone, processes))?;
        }
        self.commit().await
    }

    /// Makes a person's decision durable.
    pub(super) async fn decide(&mut self, request: &Request) -> Result<()> {
        self.carry_out(request.events(&self.journal.run)?).await?;
        self.commit().await
    }

    pub(super) async fn drive(mut self) -> Result<RunReport> {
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
            if self.journal.run.status() != RunStatus::Running {
                break;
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
        let Self { journal: Journal { workspace, id, run, remarks, .. }, lock, .. } = self;
        workspace.unlock_if_ended(&id, run.status());
        drop(lock);
        workspace.report(&workspace.find_run(&id).await?, &run, remarks).await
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
                let link = Link::new(unit, self.messages.0.clone());
                self.starting.push(Job::new(
                    &self.site,
                    &self.journal.run,
                    &self.journal.remarks,
                    link,
                    list,
                    self.stop.clone(),
                ));
            }
        }
        self.commit().await?;
        if self.journal.run.abort().is_some() {
            self.stop.cancel();
        }
        for job in self.starting.drain(..) {
            let unit = job.unit();
            self.units.insert(self.running.spawn(job.run()).id(), unit);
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
        Ok(())
    }

    fn finish(&mut self, ended: Result<(Id, Outcome), JoinError>) -> Result<()> {
        // What a step said comes before its end.
        self.hear_all()?;
        let (id, outcome) = ended.unwrap_or_else(|panic| {
            (
                panic.id(),
                Outcome::Failed(StepError::other(format!("The executor panicked: {panic}"))),
            )
        });
        let Some(unit) = self.units.remove(&id) else { return Ok(()) };
        let outcome = match (outcome, self.journal.run.abort()) {
            // A step knows that it was stopped, and the run knows why.
            (Outcome::Failed(error), Some(cause))
                if matches!(error.code, Code::RunCancelled | Code::Cancelled) =>
            {
                Outcome::Failed(cause.clone().with_effects(error.effect_state))
            }
            (outcome, _) => outcome,
        };
        self.journal.record(self.journal.run.finish(unit, outcome, self.journal.now()))
    }

    fn hear_all(&mut self) -> Result<()> {
        while let Ok(message) = self.messages.1.try_recv() {
            self.hear(message)?;
        }
        Ok(())
    }

    fn hear(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Record(event, waiter) => {
                self.waiters.extend(waiter);
                self.journal.record(*event)
            }
            Message::Allowance(asker) => {
                let _ = asker.send(self.journal.run.allowance());
                Ok(())
            }
        }
    }

    /// Acts on a cancel in this process, and on the decisions that others have left.
    async fn listen(&mut self) -> Result<()> {
        let workspace = self.workspace().clone();
        if workspace.cancel.is_cancelled() {
            self.carry_out(
                self.journal
                    .run
                    .decide(&Decision::Cancel, None, Channel::Embedder)
                    .unwrap_or_default(),
            )
            .await?;
        }
        for (key, body) in workspace.store().requests(self.lease.key()).await? {
            // One that no longer fits was overtaken, as its sender will see.
            let events = serde_json::from_str::<Request>(&body)
                .ok()
                .and_then(|it| it.events(&self.journal.run).ok());
            // The steps that are running must not fall with one decision, such as a merge that clashes.
            if let Err(error) = self.carry_out(events.unwrap_or_default()).await {
                let Finding { subject, next, .. } = error.worst();
                let message = format!("A decision could not be carried out: {}", error.worst());
                self.notice(&Finding::new(Code::DecisionFailed, subject, message, next))?;
            }
            self.journal.answered.push(key);
        }
        Ok(())
    }

    /// Records a person's decision. A step that it ends is cleared up first, which can be done twice.
    async fn carry_out(&mut self, events: Vec<Event>) -> Result<()> {
        for event in events {
            match (&event.fact, event.unit) {
                (Fact::Completed { .. }, Some(unit)) => {
                    if let Some(notice) = self.site.keep(unit).await? {
                        self.notice(&notice)?;
                    }
                }
                (Fact::Failed { .. }, Some(unit)) => self.clear_up(unit).await?,
                _ => {}
            }
            self.journal.record(event)?;
        }
        Ok(())
    }

    async fn clear_up(&mut self, unit: Unit) -> Result<()> {
        let checkpoint = self.journal.run.checkpoint(unit).cloned().unwrap_or_default();
        let checkpoint = self.workspace().whole(checkpoint).await?;
        let notices = self.site.set_aside(unit, &checkpoint, true).await;
        notices.iter().try_for_each(|notice| self.notice(notice))
    }

    fn notice(&mut self, notice: &Finding) -> Result<()> {
        self.journal
            .record(Fact::Note { r#type: NOTICE.into(), data: serde_json::json!(notice) }.of_run())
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
            self.clear_up(unit).await?;
        }
        if self.site.copy.is_some() && !self.journal.remarks.is_delivered {
            let delivered = Fact::Note { r#type: DELIVERED.into(), data: serde_json::json!({}) };
            for note in self
                .site
                .deliver(&self.journal.run, has_result)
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
