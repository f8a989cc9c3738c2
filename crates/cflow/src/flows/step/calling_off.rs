//! The end of an order whose answer its step will not use.

use cflow_core::{Code, Finding, Result};
use cflow_engine::{EffectState, Fact, Outcome, StepError, Unit};

use super::away::is_for_the_ledger;
use super::guarded::Progress;
use super::{Job, Site};
use crate::flows::workers::{Answer, News, Sent};

/// What is known of such an order.
pub(super) struct Remains {
    effects: EffectState,
    /// Its traces and notes, and its agents' turns.
    facts: Vec<Fact>,
    pub(super) notices: Vec<Finding>,
}

impl Remains {
    fn new(effects: EffectState, notice: Option<Finding>) -> Self {
        Self { effects, facts: Vec::new(), notices: Vec::from_iter(notice) }
    }
}

impl Job {
    /// Stops the order in `progress`, if the step is to end with `error`. Returns that with what
    /// is then known of its effects.
    pub(super) async fn call_off(&self, error: StepError, progress: &mut Progress) -> StepError {
        if self.suspension().is_some() {
            return error;
        }
        let Some(sent) = progress.sent.take() else { return error };
        error.with_effects(self.take(self.site.call_off(self.unit(), &sent).await))
    }

    /// Records `remains`, and returns what the order may have done.
    pub(super) fn take(&self, remains: Remains) -> EffectState {
        for fact in remains.facts {
            self.link.send(fact);
        }
        for notice in &remains.notices {
            self.link.notice(notice);
        }
        remains.effects
    }
}

impl Site {
    /// Stops the order `sent` of `unit`.
    pub(super) async fn call_off(&self, unit: Unit, sent: &Sent) -> Remains {
        let stopped = async {
            let news = self.courier().await?.call_off(sent).await?;
            self.drop_order(unit, news, sent).await
        };
        stopped.await.unwrap_or_else(|error| {
            let message = format!("Its worker may not have been told to stop: {}", error.worst());
            let next =
                format!("Cancel the activity `{}` at the server, if it still runs.", sent.id);
            let notice = Finding::new(Code::WorkerLost, self.graph.label(unit), message, next)
                .with_variant("worker-not-told")
                .with_field("activity", &sent.id)
                .with_causes([error.worst()]);
            Remains::new(EffectState::Unknown, Some(notice))
        })
    }

    /// Ends the order `sent`, whose last `news` is of no use to its step. Its edits are set aside.
    pub(super) async fn drop_order(&self, unit: Unit, news: News, sent: &Sent) -> Result<Remains> {
        let Answer { outcome, mut facts, changes, .. } = match news {
            News::Answered(answer) => *answer,
            News::Lost(worker) => {
                let notice = lost(&self.graph.label(unit), worker.as_deref());
                return Ok(Remains::new(EffectState::Unknown, Some(notice)));
            }
            _ => return Ok(Remains::new(EffectState::None, None)),
        };
        let notice = self.save_parcel(unit, changes).await?;
        self.courier().await?.forget(sent).await;
        let effects = match outcome {
            Outcome::Failed(error) => error.effect_state,
            _ => EffectState::Committed,
        };
        facts.retain(is_for_the_ledger);
        Ok(Remains { facts, ..Remains::new(effects, notice) })
    }
}

pub(super) fn lost(step: &str, worker: Option<&str>) -> Finding {
    let who = worker.map_or("Its worker".into(), |name| format!("The worker `{name}`"));
    let message = format!("{who} stopped answering. Nothing that it sends from now on is used.");
    let next =
        "If it made edits, they are on that machine, under `aside` or `worktrees` in cflow's home.";
    Finding::new(Code::WorkerLost, step, message, next)
        .with_variant("worker-lost")
        .with_field("worker", worker)
}
