//! The events that follow from outside: a step's outcome, a crash, a person's decision.

use std::time::Duration;

use cflow_compiler::ErrorAction;
use cflow_core::{Channel, Code, Error, Finding, Result, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Phase, Run};
use crate::{Choice, Claim, EffectState, Event, Fact, Hold, Payload, StepError, Unit};

const DEFAULT_BACKOFF_MS: u64 = 1000;
const MAX_BACKOFF_MS: u64 = 300_000;
/// A rate limit is nobody's mistake, so it is waited out without `retry`.
const RATE_LIMIT_ATTEMPTS: u32 = 6;
const RATE_LIMIT_BACKOFF_MS: u64 = 2000;

/// How a try ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// With an output.
    Completed(Payload),
    /// With a branch's choice. Its input is passed on.
    Chose(Choice),
    /// With the length of the list of an `each`.
    Listed(u32),
    /// With a question for a person.
    Held(Hold),
    /// With what keeps the run or the workers that it waits for from going on.
    Parked(Vec<Finding>),
    /// Without an end. If it had no effects, it goes on from its checkpoint; else a person decides.
    Interrupted(EffectState),
    /// With a failure.
    Failed(StepError),
}

/// What a person decides about a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decision {
    /// Yes to a step that waits, with a note that may be empty.
    Approve(String),
    /// No to a step that waits, with a reason that may be empty. The step fails, unless it is a gated
    /// agent with tries left: that gets the reason, and tries again.
    Reject(String),
    /// An interrupted step runs again.
    Retry,
    /// An interrupted step counts as done, with this output.
    Accept(Value),
    /// An interrupted step fails.
    Abandon,
    /// The run ends, and its steps are stopped.
    Cancel,
    /// A step that waits for another run looks at that again. No answer is given.
    Wake,
}

impl Run {
    /// The event for `outcome`, with which a try of `unit` ended.
    pub fn finish(&self, unit: Unit, outcome: Outcome, now: Timestamp) -> Event {
        let fact = match outcome {
            Outcome::Completed(output) => Fact::Completed { output, choice: None, by: None },
            Outcome::Chose(choice) => Fact::Completed {
                output: self.passed_on(unit.node),
                choice: Some(choice),
                by: None,
            },
            Outcome::Listed(count) => Fact::Expanded { count },
            Outcome::Held(hold) => Fact::Waiting(hold),
            Outcome::Parked(findings) => Fact::Parked { findings },
            Outcome::Interrupted(effect_state) => Fact::Interrupted { effect_state, processes: 0 },
            Outcome::Failed(mut error) => {
                if self.graph.claim(unit) == Claim::None && self.graph.subflow(unit).is_none() {
                    error.effect_state = EffectState::None;
                }
                match self.backoff(unit, &error) {
                    Some(delay) => Fact::Retry {
                        attempt: self.attempt(unit) + 1,
                        error,
                        not_before: now.after(delay),
                    },
                    None => {
                        let has_retry = self
                            .graph
                            .node(unit.node)
                            .on_error
                            .as_ref()
                            .is_some_and(|it| it.action == ErrorAction::Retry);
                        if has_retry && error.retryable && error.effect_state != EffectState::None {
                            error.next += " It was not tried again, since it may have had effects; `effects: []` says that it is safe to repeat.";
                        }
                        Fact::Failed { error, by: None }
                    }
                }
            }
        };
        fact.of(unit)
    }

    /// The wait before another try, if there may be one.
    fn backoff(&self, unit: Unit, error: &StepError) -> Option<Duration> {
        let policy = self
            .graph
            .node(unit.node)
            .on_error
            .as_ref()
            .filter(|it| it.action == ErrorAction::Retry);
        let (attempts, first) = match error.code {
            Code::RateLimited => (RATE_LIMIT_ATTEMPTS, RATE_LIMIT_BACKOFF_MS),
            _ => (1, DEFAULT_BACKOFF_MS),
        };
        let attempts = policy.and_then(|it| it.max_attempts).unwrap_or(1).max(attempts);
        let first = policy.and_then(|it| it.backoff_ms).unwrap_or(first);
        let failures = self.task(unit).failures;
        let delay =
            first.saturating_mul(2_u64.saturating_pow(failures)).min(MAX_BACKOFF_MS.max(first));
        let is_safe = error.retryable && error.effect_state == EffectState::None;
        (is_safe && failures + 1 < attempts && !self.is_closed())
            .then(|| Duration::from_millis(delay))
    }

    /// The event for `unit`, which was running when its owner died. `is_undone` says that all it
    /// could have done has been taken back; `processes` of it had to be ended.
    pub fn interrupt(&self, unit: Unit, is_undone: bool, processes: usize) -> Event {
        // The steps of a subflow are in a ledger of their own, which says what became of each.
        let is_safe = is_undone
            || self.graph.claim(unit) == Claim::None
            || self.checkpoint(unit).is_some()
            || self.graph.subflow(unit).is_some();
        let effect_state = if is_safe { EffectState::None } else { EffectState::Unknown };
        Fact::Interrupted { effect_state, processes }.of(unit)
    }

    /// The events for `decision`, about the step labelled `step` or else about all that it fits.
    /// A yes or a value is never spread over several steps.
    pub fn decide(
        &self,
        decision: &Decision,
        step: Option<&str>,
        by: Channel,
    ) -> Result<Vec<Event>> {
        if self.status.is_final() {
            let message = format!("The run has ended: it is {}.", self.status.as_str());
            return Err(Error::new(Code::RunNotRunning, "run", message, "Start another run."));
        }
        let failed = |code, message: &str, reason: &str, effect_state| {
            let message = format!("{message} {reason}").trim_end().to_owned();
            let error = StepError::new(code, message, "Start another run when it is wanted.");
            error.permanent().with_effects(effect_state)
        };
        let (phase, fact) = match decision {
            Decision::Cancel if self.abort().is_some() => return Ok(Vec::new()),
            Decision::Cancel => {
                let error =
                    failed(Code::RunCancelled, "The run was cancelled.", "", EffectState::None);
                return Ok(vec![Fact::RunStopping { error, abort: true, by: Some(by) }.of_run()]);
            }
            Decision::Wake => {
                let parked = self.paused().filter(|it| self.parked_for(*it).is_some());
                let named = parked.filter(|it| self.is_named(*it, step));
                return Ok(named.map(|unit| Fact::Woken.of(unit)).collect());
            }
            Decision::Approve(note) => (Phase::Waiting, Fact::Approved { by, note: note.clone() }),
            Decision::Reject(reason) => {
                let error =
                    failed(Code::ApprovalRejected, "A person said no.", reason, EffectState::None)
                        .with_variant("person-refused")
                        .with_field("said", reason);
                (Phase::Waiting, Fact::Failed { error, by: Some(by) })
            }
            Decision::Retry => (Phase::Uncertain, Fact::Resolved { by }),
            Decision::Accept(value) => {
                let output =
                    Payload::checked(value.clone()).map_err(|error| error.about("value"))?;
                (Phase::Uncertain, Fact::Completed { output, choice: None, by: Some(by) })
            }
            Decision::Abandon => {
                let error = failed(
                    Code::StepAbandoned,
                    "A person gave the interrupted step up.",
                    "",
                    EffectState::Unknown,
                );
                (Phase::Uncertain, Fact::Failed { error, by: Some(by) })
            }
        };
        let is_single = matches!(decision, Decision::Approve(_) | Decision::Accept(_));
        let mut events = Vec::new();
        for unit in self.choose(phase, step, is_single)? {
            let node = &self.graph.plan().nodes[unit.node];
            let can_try_again = node.node.gate.is_some() && node.executor_profile.is_some();
            events.push(match decision {
                Decision::Reject(reason) if can_try_again && !reason.trim().is_empty() => {
                    Fact::Rejected { by, reason: reason.clone() }.of(unit)
                }
                _ => fact.clone().of(unit),
            });
        }
        Ok(events)
    }

    /// Whether `step` is the label of `unit` or the id of its node. No name fits every unit.
    pub fn is_named(&self, unit: Unit, step: Option<&str>) -> bool {
        step.is_none_or(|it| it == self.graph.label(unit) || it == self.graph.node(unit.node).id)
    }

    fn choose(&self, phase: Phase, step: Option<&str>, is_single: bool) -> Result<Vec<Unit>> {
        let in_phase = self.paused().filter(|it| self.task(*it).phase == phase);
        let units: Vec<_> = in_phase.filter(|it| self.is_named(*it, step)).collect();
        match units.len() {
            0 => {
                let message = match phase {
                    Phase::Waiting => "No such step waits for a yes or no.",
                    _ => "No such step needs to be reconciled.",
                };
                Err(Error::new(
                    Code::NotWaiting,
                    step.unwrap_or("run"),
                    message,
                    "`cflow-cli runs show` says what the run waits for.",
                ))
            }
            2.. if is_single => {
                let labels: Vec<_> =
                    units.iter().take(10).map(|unit| self.graph.label(*unit)).collect();
                let message = format!("{} steps wait, such as {}.", units.len(), labels.join(", "));
                Err(Error::new(Code::StepAmbiguous, "run", message, "Name one with `--step`."))
            }
            _ => Ok(units),
        }
    }
}
