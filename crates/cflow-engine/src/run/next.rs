//! What a run does next by itself.

use std::collections::BTreeSet;
use std::time::Duration;

use cflow_core::{Code, Timestamp};
use serde_json::json;

use super::routes::Due;
use super::{Run, RunStatus, Spent};
use crate::{EffectState, Event, Fact, Payload, StepError, Unit, Usage};

impl Run {
    /// The event that is due at `now`. `None` means that the run has ended or paused, or has to
    /// wait for a step or for [`wake_at`](Self::wake_at).
    pub fn next(&self, now: Timestamp) -> Option<Event> {
        if self.status != RunStatus::Running {
            return None;
        }
        let paused_on = |units: &BTreeSet<Unit>| {
            BTreeSet::from_iter(units.iter().map(|it| it.node)).into_iter().collect()
        };
        let is_idle = self.agenda.running.is_empty();
        if let Some((&node, &due)) = self.due.first_key_value() {
            return Some(self.record(node, due).of(node));
        } else if self.abort().is_some() {
            return is_idle.then(|| self.end());
        } else if !self.agenda.uncertain.is_empty() {
            // Nobody knows what the work tree holds, so nothing else starts.
            let nodes = || {
                Fact::RunNeedsReconciliation { nodes: paused_on(&self.agenda.uncertain) }.of_run()
            };
            return is_idle.then(nodes);
        }
        let ready = self.agenda.first_ready(!self.is_closed());
        if self.time_left(now).is_some_and(|left| left.is_zero())
            && (!is_idle || ready.is_some_and(|it| self.is_call(it)))
        {
            return Some(stopping(
                over_budget("The run has used all its time.").with_variant("time-spent"),
                true,
            ));
        }
        let backoff = self.agenda.backoff.first().filter(|_| !self.is_closed());
        if let Some((_, unit)) = backoff.filter(|(until, _)| *until <= now) {
            return Some(Fact::Due.of(*unit));
        }
        let has_room =
            self.agenda.running.len() < self.graph.plan().limits.max_concurrency as usize;
        if let Some(unit) = ready.filter(|_| has_room) {
            return Some(self.start(unit));
        }
        match is_idle && backoff.is_none() {
            false => None,
            true if self.agenda.waiting.is_empty() || self.is_closed() => Some(self.end()),
            true => {
                let nodes = paused_on(&self.agenda.waiting);
                Some(if self.paused().any(|unit| self.is_parked_for_reconciliation(unit)) {
                    Fact::RunNeedsReconciliation { nodes }.of_run()
                } else {
                    Fact::RunWaiting { nodes }.of_run()
                })
            }
        }
    }

    /// When [`next`](Self::next) will have something though no step has ended.
    pub fn wake_at(&self) -> Option<Timestamp> {
        let is_free = self.agenda.uncertain.is_empty() && self.abort().is_none();
        let retry =
            self.agenda.backoff.first().filter(|_| !self.is_closed()).map(|(until, _)| *until);
        let left = self.time_left(self.last_at).filter(|_| !self.agenda.running.is_empty());
        retry.into_iter().chain(left.map(|left| self.last_at.after(left))).min().filter(|_| is_free)
    }

    /// What agents may still use, or why they may not take another turn. No limit is `None`.
    pub fn allowance(&self) -> Result<Usage, StepError> {
        let (limits, spent) = (&self.graph.plan().limits, self.spent);
        let Spent { turns_without_tokens, turns_without_cost, .. } = spent;
        let left = Usage {
            tokens: limits.max_tokens.map(|max| max.saturating_sub(spent.tokens.unwrap_or(0))),
            cost_usd: limits.max_cost_usd.map(|max| max - spent.cost_usd.unwrap_or(0.0)),
        };
        Err(match left {
            Usage { tokens: Some(0), .. } => {
                over_budget("The run has used all its tokens.").with_variant("tokens-spent")
            }
            Usage { cost_usd: Some(..=0.0), .. } => {
                over_budget("The run has spent all its money.").with_variant("money-spent")
            }
            Usage { tokens: Some(_), .. } if turns_without_tokens > 0 => {
                over_budget("An agent did not report its tokens, so the budget cannot be kept.")
                    .with_variant("tokens-unreported")
            }
            Usage { cost_usd: Some(_), .. } if turns_without_cost > 0 => {
                over_budget("An agent did not report its cost, so the budget cannot be kept.")
                    .with_variant("cost-unreported")
            }
            _ => return Ok(left),
        })
    }

    fn is_call(&self, unit: Unit) -> bool {
        self.graph.node(unit.node).cf_ref.is_some()
    }

    fn time_left(&self, now: Timestamp) -> Option<Duration> {
        let budget = Duration::from_millis(self.graph.plan().limits.max_duration_ms?);
        Some(budget.saturating_sub(self.busy(now)))
    }

    fn start(&self, unit: Unit) -> Event {
        let (task, limit) = (self.task(unit), self.graph.plan().limits.max_node_dispatches);
        let has_agent = self.graph.links(unit.node).has_agent;
        if task.is_approved || task.is_woken || task.checkpoint.is_some() {
            Fact::Resumed.of(unit)
        } else if task.attempts == 0 && self.spent.dispatches >= limit {
            let message = format!(
                "The run has started {limit} steps, which is its limit, and has no result."
            );
            stopping(
                StepError::new(Code::StepLimitExceeded, message, "Raise `maxNodeDispatches`.")
                    .with_variant("step-limit-reached")
                    .with_field("limit", limit),
                false,
            )
        } else if let Some(spent) =
            self.allowance().err().filter(|_| has_agent && task.attempts == 0)
        {
            stopping(spent, false)
        } else {
            Fact::Started { attempt: task.attempts + 1 }.of(unit)
        }
    }

    fn record(&self, node: usize, due: Due) -> Fact {
        let state = &self.nodes[node];
        let failure = state
            .failed_item
            .and_then(|item| Some((item, state.items[item as usize].error.as_deref()?)));
        match (due, failure) {
            (Due::Skip, _) => Fact::Inactive,
            (Due::Block, _) => Fact::Blocked,
            (Due::Gather, Some((item, error))) => {
                let mut error = error.clone();
                if error.code != Code::RunCancelled {
                    error = error
                        .passed_up(&format!("Item {item} failed."))
                        .with_variant("item-failed")
                        .with_field("item", item);
                }
                Fact::Failed { error, by: None }
            }
            (Due::Gather, None) => {
                let outputs = state.items.iter().map(|item| match &item.output {
                    Some(output) => Payload::clone(output),
                    None => json!({ "error": item.error }).into(),
                });
                Fact::Completed { output: Payload::list(outputs), choice: None, by: None }
            }
        }
    }

    fn end(&self) -> Event {
        // The result of an isolated run is yet to be made a branch. That can fail for good, and
        // must not keep a cancel from ending the run.
        let is_cancelled = self.abort().is_some_and(|cause| cause.code == Code::RunCancelled);
        if is_cancelled && self.setting().base_commit.is_some() {
            return Fact::RunCancelled.of_run();
        }
        let fact = match (self.result(), self.failure()) {
            (Some((output_id, _)), _) => Fact::RunCompleted { output_id: output_id.into() },
            (None, (_, error)) if error.code == Code::RunCancelled => Fact::RunCancelled,
            (None, (_, error)) => Fact::RunFailed { code: error.code },
        };
        fact.of_run()
    }
}

fn over_budget(message: &str) -> StepError {
    let next = "Raise the flow's budget, or remove one that its agents do not report.";
    StepError::new(Code::BudgetExceeded, message, next).permanent().with_effects(EffectState::None)
}

fn stopping(error: StepError, abort: bool) -> Event {
    Fact::RunStopping { error: error.permanent().with_effects(EffectState::None), abort, by: None }
        .of_run()
}
