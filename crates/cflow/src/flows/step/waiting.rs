//! The wait for a worker's answer, through servers that are away and workers that are lost.

use std::time::{Duration, Instant};

use cflow_core::{Code, Error, Finding, Result};
use cflow_engine::{EffectState, Outcome, StepError};
use serde_json::json;

use super::Job;
use super::away::Assignment;
use super::calling_off::lost;
use super::guarded::Progress;
use super::link::stopped;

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
        let label = self.site.graph.label(self.unit());
        for _ in 0..MAX_LOSSES {
            let (sent, news) = match self.order_and_wait(courier, assignment, progress).await {
                Ok(ended) => ended,
                Err(error) => return Err(self.call_off(error, progress).await),
            };
            match news {
                News::Answered(answer) if !was_stopped(&answer) => return Ok(*answer),
                News::Answered(ref answer) => self.link.notice(&lost(&label, Some(&answer.worker))),
                _ => {}
            }
            let effects = self.take(self.site.drop_order(self.unit(), news, &sent).await?);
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
    ) -> Result<(Sent, News), StepError> {
        if let Some(sent) = progress.sent.clone() {
            return self.wait(courier, &sent).await.map(|news| (sent, news));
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
        self.wait(courier, &sent).await.map(|news| (sent, news))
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
            let mut reason = error.worst().clone();
            // Whatever it is, the way on is to resume the run.
            if !is_about_workers(&reason) {
                let Finding { subject, message, next, .. } = reason;
                reason = Finding::new(Code::WorkersUnreachable, subject, message, next)
                    .with_variant("order-held-up")
                    .with_causes([error.worst()]);
            }
            return Err(self.suspend(Outcome::Parked(vec![reason])));
        }
        if is_first {
            self.link.note("step.delayed", error.worst());
        }
        self.stop.run_until_cancelled(tokio::time::sleep(PAUSE)).await.ok_or_else(stopped)
    }
}

/// Whether its worker stopped it unasked, as when the server had given up on that worker.
fn was_stopped(answer: &Answer) -> bool {
    let is_stop = |code| matches!(code, Code::RunCancelled | Code::Cancelled);
    matches!(&answer.outcome, Outcome::Failed(error) if is_stop(error.code))
}
