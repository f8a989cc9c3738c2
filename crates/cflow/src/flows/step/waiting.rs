//! The wait for a worker's answer, and what becomes of a step when none comes.

use std::time::{Duration, Instant};

use cflow_core::{Code, Error, Finding, Result};
use cflow_engine::{EffectState, Outcome, StepError, Unit, Workers};
use serde_json::json;

use super::away::{Assignment, is_for_the_ledger};
use super::guarded::Progress;
use super::link::stopped;
use super::{Job, Link, Site};
use crate::flows::remarks::STEP_TAKEN;
use crate::flows::workers::{Answer, Courier, News, Sent, is_about_workers};

/// The first look comes soon, to show who has the step.
const FIRST_LOOK: Duration = Duration::from_secs(1);
const LATER_LOOKS: Duration = Duration::from_secs(4);
const PAUSE: Duration = Duration::from_millis(500);
const MAX_REFUSALS: u32 = 10;
/// A step that is safe to repeat may itself be what kills its workers.
const MAX_LOSSES: u32 = 5;

impl Job {
    /// The answer to the order in `progress`, or else to a new one for `assignment`. An order is in
    /// a durable checkpoint before any worker hears of it, so a new driver waits for the same one.
    pub(super) async fn send(
        &self,
        assignment: &Assignment<'_>,
        progress: &mut Progress,
    ) -> Result<Answer, StepError> {
        let courier = self.patiently(|| self.site.courier()).await?;
        for _ in 0..MAX_LOSSES {
            let news = match self.order_and_wait(courier, assignment, progress).await {
                Ok(news) => news,
                Err(error) => return Err(self.call_off(error, progress).await),
            };
            let effects = match news {
                News::Answered(answer) if !was_stopped(&answer) => return Ok(*answer),
                news => self.give_up(news, progress.sent.as_ref()).await?,
            };
            if effects != EffectState::None && !self.can_be_repeated(assignment) {
                break;
            }
            progress.sent = None;
            self.link.checkpoint(Some(&progress)).await?;
        }
        Err(self.suspend(Outcome::Interrupted(EffectState::Unknown)))
    }

    async fn order_and_wait(
        &self,
        courier: &Courier,
        assignment: &Assignment<'_>,
        progress: &mut Progress,
    ) -> Result<News, StepError> {
        if let Some(sent) = &progress.sent {
            return self.wait(courier, sent).await;
        }
        let (name, so_far) = (self.site.mark(self.unit()), &*progress);
        let leave = || async {
            match self.pack(assignment, so_far).await {
                Ok(order) => courier.leave(order, &name, assignment.queue).await.map(Ok),
                Err(error) => Ok(Err(error)),
            }
        };
        let left = self.patiently(leave).await.and_then(|left| left);
        let sent = left.map_err(|error| error.with_effects(EffectState::None))?;
        progress.sent = Some(sent.clone());
        self.link.note("step.sent", json!({ "queue": sent.queue, "order": sent.id }));
        self.link.checkpoint(Some(&progress)).await?;
        self.patiently(|| courier.announce(&sent)).await?;
        self.wait(courier, &sent).await
    }

    /// Waits until `sent` is answered, withdrawn or lost.
    async fn wait(&self, courier: &Courier, sent: &Sent) -> Result<News, StepError> {
        let (mut look, mut holder, mut refusals) = (FIRST_LOOK, None, 0);
        loop {
            let follow = || async {
                let news = courier.follow(sent, look).await?;
                if matches!(news, News::Queued) && look == LATER_LOOKS {
                    courier.need_worker(&sent.queue).await?;
                }
                Ok(news)
            };
            match self.patiently(follow).await? {
                News::Queued => {}
                News::Taken(worker) => {
                    if holder.as_ref() != Some(&worker) {
                        self.link.note(STEP_TAKEN, json!({ "worker": worker }));
                    }
                    holder = Some(worker);
                }
                News::Refused(refusal) => {
                    refusals += 1;
                    self.bear(refusal, refusals == 1, refusals < MAX_REFUSALS).await?;
                }
                news => return Ok(news),
            }
            look = LATER_LOOKS;
        }
    }

    /// Repeats `attempt` while the server, the remote or the workers are away. When the run's
    /// patience is over the step is parked, and its order stays where it is.
    async fn patiently<T, Attempt: Future<Output = Result<T>>>(
        &self,
        attempt: impl Fn() -> Attempt,
    ) -> Result<T, StepError> {
        let patience = self.site.workers.as_ref().map_or(0, |it| it.patience_ms);
        let mut failing_since = None;
        loop {
            match self.stop.run_until_cancelled(attempt()).await.ok_or_else(stopped)? {
                Ok(done) => return Ok(done),
                Err(error) => {
                    let is_first = failing_since.is_none();
                    let waited = failing_since.get_or_insert_with(Instant::now).elapsed();
                    let goes_on =
                        is_about_workers(error.worst()) && waited < Duration::from_millis(patience);
                    self.bear(error, is_first, goes_on).await?;
                }
            }
        }
    }

    async fn bear(&self, error: Error, is_first: bool, goes_on: bool) -> Result<(), StepError> {
        if !goes_on {
            return Err(self.suspend(Outcome::Parked(vec![error.worst().clone()])));
        }
        if is_first {
            self.link.note("step.delayed", error.worst());
        }
        self.stop.run_until_cancelled(tokio::time::sleep(PAUSE)).await.ok_or_else(stopped)
    }

    /// Stops the order in `progress`, if the step is to end with `error`. Returns that with what
    /// is then known of its effects.
    pub(super) async fn call_off(&self, error: StepError, progress: &mut Progress) -> StepError {
        if self.suspension().is_some() {
            return error;
        }
        let Some(sent) = progress.sent.take() else { return error };
        let (effects, notices) = self.site.call_off(self.unit(), &sent, Some(&self.link)).await;
        notices.iter().for_each(|notice| self.link.notice(notice));
        error.with_effects(effects)
    }

    async fn give_up(&self, news: News, sent: Option<&Sent>) -> Result<EffectState, StepError> {
        let mut notices = Vec::new();
        if let News::Answered(answer) = &news {
            notices.push(lost(&self.site.graph.label(self.unit()), Some(&answer.worker)));
        }
        let effects =
            self.site.drop_order(self.unit(), news, sent, Some(&self.link), &mut notices).await?;
        notices.iter().for_each(|notice| self.link.notice(notice));
        Ok(effects)
    }
}

impl Site {
    pub(super) async fn courier(&self) -> Result<&Courier> {
        let workers = self.workers.clone().unwrap_or_else(|| Workers::at(""));
        self.courier.get_or_try_init(|| self.workspace.courier(&workers)).await
    }

    /// Stops the order `sent` of `unit`. Returns what it may have done, and what to say of that.
    pub(super) async fn call_off(
        &self,
        unit: Unit,
        sent: &Sent,
        link: Option<&Link>,
    ) -> (EffectState, Vec<Finding>) {
        let mut notices = Vec::new();
        let stopped = async {
            let news = self.courier().await?.call_off(sent).await?;
            self.drop_order(unit, news, Some(sent), link, &mut notices).await
        };
        let effects = stopped.await.unwrap_or_else(|error| {
            let message = format!("Its worker could not be told to stop: {}", error.worst());
            let next =
                format!("It may still run. Cancel the activity `{}` at the server.", sent.id);
            notices.push(Finding::new(Code::WorkerLost, self.graph.label(unit), message, next));
            EffectState::Unknown
        });
        (effects, notices)
    }

    /// Ends the order `sent`, whose last `news` is of no use to its step. What it made is set aside.
    async fn drop_order(
        &self,
        unit: Unit,
        news: News,
        sent: Option<&Sent>,
        link: Option<&Link>,
        notices: &mut Vec<Finding>,
    ) -> Result<EffectState> {
        match news {
            News::Answered(answer) => {
                let Answer { outcome, facts, changes, .. } = *answer;
                notices.extend(self.save_parcel(unit, changes).await?);
                for fact in facts.into_iter().filter(is_for_the_ledger) {
                    link.iter().for_each(|link| link.send(fact.clone()));
                }
                if let Some(sent) = sent {
                    self.courier().await?.forget(sent).await;
                }
                Ok(match outcome {
                    Outcome::Failed(error) => error.effect_state,
                    _ => EffectState::Committed,
                })
            }
            News::Lost(worker) => {
                notices.push(lost(&self.graph.label(unit), worker.as_deref()));
                Ok(EffectState::Unknown)
            }
            _ => Ok(EffectState::None),
        }
    }
}

/// Whether its worker stopped it unasked, as when the server had given up on that worker.
fn was_stopped(answer: &Answer) -> bool {
    let is_stop = |code| matches!(code, Code::RunCancelled | Code::Cancelled);
    matches!(&answer.outcome, Outcome::Failed(error) if is_stop(error.code))
}

fn lost(step: &str, worker: Option<&str>) -> Finding {
    let worker = worker.map_or("Its worker".into(), |name| format!("The worker `{name}`"));
    let message = format!("{worker} stopped answering. Nothing that it sends from now on is used.");
    let next =
        "If it made edits, they are on that machine, under `aside` or `worktrees` in cflow's home.";
    Finding::new(Code::WorkerLost, step, message, next)
}
