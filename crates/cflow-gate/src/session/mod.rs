//! A session's state, as a fold of its audit records, and the rules that guard each step.

mod event;
mod task;

use std::collections::BTreeMap;
use std::time::Duration;

use cflow_core::{Code, Error, Finding, Result, Timestamp};

pub use event::{AuditorReview, Event, Evidence, RunSummary, Stamp, Verdict};
pub use task::{Baseline, GitMark, MAX_DISPATCHES, Task, TaskState, release};

use crate::card::{Card, Tier};
use crate::contract::Role;

const CARD_LIFETIME: Duration = Duration::from_secs(4 * 60 * 60);
const MESSAGES_KEPT: usize = 20;

/// The card in force.
#[derive(Clone, Debug)]
pub struct HeldCard {
    /// The card.
    pub card: Card,
    /// Its tier.
    pub tier: Tier,
    /// Its audit record. Evidence belongs to one card, and this tells them apart.
    pub stamp: Stamp,
}

/// A request to waive the control run.
#[derive(Clone, Debug)]
pub struct Bypass {
    /// Why.
    pub reason: String,
    /// Whether a person granted it. The agent's word alone waives nothing.
    pub granted: bool,
    /// The record of the request.
    pub seq: u64,
}

/// All that the gate remembers of one conversation.
#[derive(Clone, Debug, Default)]
pub struct Session {
    /// The user's latest messages.
    pub messages: Vec<String>,
    /// When the trigger fired.
    pub triggers: Vec<Timestamp>,
    /// The card in force.
    pub card: Option<HeldCard>,
    /// Whether the session has ever held an activation card.
    pub activated: bool,
    /// The role of a claim that no dispatch has used.
    pub claim: Option<Role>,
    /// A bypass that no dispatch has used.
    pub bypass: Option<Bypass>,
    /// The latest proof for the card in force.
    pub evidence: Option<Evidence>,
    /// The latest verdict on the card in force.
    pub verdict: Option<Verdict>,
    /// Why the agent gave up, if that is the last that it said of the work.
    pub gave_up: Option<String>,
    /// The number of the session's first record.
    pub first_seq: Option<u64>,
    /// By the root of their work tree, so that a detour to another tree resets nothing.
    tasks: BTreeMap<String, Task>,
}

impl Session {
    /// Folds in the next record.
    pub fn apply(&mut self, stamp: Stamp, event: Event) {
        self.first_seq.get_or_insert(stamp.seq);
        match &event {
            Event::GaveUp { reason } => self.gave_up = Some(reason.clone()),
            Event::Record { .. }
            | Event::Dispatch { .. }
            | Event::Falsify { .. }
            | Event::Verdict { .. } => self.gave_up = None,
            _ => {}
        }
        match event {
            Event::UserMessage { text } => {
                self.messages.push(text);
                self.messages.drain(..self.messages.len().saturating_sub(MESSAGES_KEPT));
            }
            Event::Trigger { .. } => self.triggers.push(stamp.at),
            Event::Record { card, tier } => {
                self.activated |= card.draft.activation;
                self.card = Some(HeldCard { card: *card, tier, stamp });
                (self.claim, self.bypass, self.evidence, self.verdict) = (None, None, None, None);
                self.tasks.retain(|_, task| task.is_open());
                self.tasks.values_mut().for_each(|task| task.control_waived = false);
            }
            Event::Claimed { role } => self.claim = Some(role),
            Event::DispatchBaseline { task } => drop(self.tasks.insert(task.root.clone(), *task)),
            Event::Dispatch { role } => {
                let waived = self.bypass.take().is_some_and(|bypass| bypass.granted);
                (self.claim, self.verdict) = (None, None);
                // An auditor looks at the evidence; an executor is about to outdate it.
                self.evidence.take_if(|_| role == Role::Executor);
                self.with_task(|task| {
                    task.dispatches += 1;
                    task.control_waived = waived;
                });
            }
            Event::Falsify { evidence } if stamp.trusted => self.evidence = Some(*evidence),
            Event::Audited { review } if stamp.trusted => {
                self.with_task(|task| task.review = Some(review))
            }
            Event::Verdict { verdict, .. } => {
                self.verdict = Some(verdict);
                let is_pass = verdict == Verdict::Pass;
                let waived = is_pass && self.bypass.take().is_some_and(|bypass| bypass.granted);
                self.with_task(|task| {
                    task.control_waived |= waived;
                    task.state = match task.state {
                        TaskState::Cancelled => TaskState::Cancelled,
                        _ if is_pass => TaskState::Passed,
                        _ => TaskState::Open,
                    };
                });
            }
            Event::Withdrawn | Event::GaveUp { .. } => {
                self.verdict = None;
                self.with_task(|task| {
                    if task.state == TaskState::Passed {
                        task.state = TaskState::Open;
                    }
                });
            }
            Event::BypassOn { reason } => {
                let granted = stamp.trusted && stamp.by.is_person();
                self.bypass = Some(Bypass { reason, granted, seq: stamp.seq });
            }
            Event::BypassOff => {
                self.bypass = None;
                self.with_task(|task| task.control_waived = false);
            }
            Event::Approved { root, findings } if stamp.trusted && stamp.by.is_person() => {
                let approvals = findings.iter().filter_map(|finding| finding.approval);
                self.tasks.entry(root).and_modify(|task| task.approvals.extend(approvals));
            }
            Event::Rebased { root, baseline } => {
                self.evidence = None;
                self.tasks.entry(root).and_modify(|task| task.baseline = baseline);
            }
            Event::Cancelled { root } => {
                (self.claim, self.evidence) = (None, None);
                self.tasks.entry(root).and_modify(|task| task.state = TaskState::Cancelled);
            }
            Event::Falsify { .. }
            | Event::Audited { .. }
            | Event::Approved { .. }
            | Event::Other => {}
        }
    }

    fn with_task(&mut self, change: impl FnOnce(&mut Task)) {
        let root = self.card.as_ref().map(|held| &held.card.env.root);
        root.and_then(|root| self.tasks.get_mut(root)).map(change);
    }

    /// The task in the work tree of the card in force, open or closed.
    pub fn task(&self) -> Option<&Task> {
        self.task_in(&self.card.as_ref()?.card.env.root)
    }

    /// The task in the work tree at `root`, open or closed.
    pub fn task_in(&self, root: &str) -> Option<&Task> {
        self.tasks.get(root)
    }

    /// The task of the card in force, if it is still open.
    pub fn open_task(&self) -> Option<&Task> {
        self.task().filter(|task| task.is_open())
    }

    /// Every task that is still open.
    pub fn open_tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks.values().filter(|task| task.is_open())
    }

    /// Whether the card was accepted too long ago to start work on.
    pub fn is_stale(&self, now: Timestamp) -> bool {
        self.card.as_ref().is_some_and(|held| now.since(held.stamp.at) > CARD_LIFETIME)
    }

    /// The fields that an activated session's card still lacks.
    pub fn activation_pending(&self) -> Vec<String> {
        let held = self.card.as_ref().filter(|_| self.activated);
        held.map(|held| held.card.draft.activation_gaps()).unwrap_or_default()
    }

    /// Whether a person has waived the control for the present dispatch.
    pub fn is_control_waived(&self) -> bool {
        self.bypass.as_ref().is_some_and(|bypass| bypass.granted)
            || self.task().is_some_and(|task| task.control_waived)
    }

    /// Whether the task is done: the last verdict is a PASS that still stands.
    pub fn is_complete(&self) -> bool {
        self.verdict == Some(Verdict::Pass)
    }

    /// Whether the latest proof has a finding that blocks and that no person has released.
    pub fn is_contradicted(&self) -> bool {
        self.evidence.as_ref().zip(self.task()).is_some_and(|(evidence, task)| {
            release(evidence.judgement.findings.clone(), &task.approvals)
                .iter()
                .any(Finding::blocks)
        })
    }

    /// The card in force, or a refusal.
    pub fn need_card(&self) -> Result<&HeldCard> {
        self.card.as_ref().ok_or_else(|| {
            let next = "Call `flow_start` first, and give the same `sessionId` in every call.";
            Error::new(Code::NoCard, "session", "The session has no task card.", next)
        })
    }

    /// The card and the task that there is work to judge in, or a refusal.
    pub fn need_task(&self) -> Result<(&HeldCard, &Task)> {
        let held = self.need_card()?;
        let task = self.task().filter(|task| task.state != TaskState::Cancelled);
        let task = task.ok_or_else(|| {
            let message = match self.task() {
                Some(_) => "The user cancelled the task. Ask them before you start it again.",
                None => "Nothing was dispatched, so there is no baseline to compare with.",
            };
            let next = "Call `flow_claim` and `flow_dispatch` before the first edit.";
            Error::new(Code::NotDispatched, "session", message, next)
        })?;
        Ok((held, task))
    }

    /// Refuses while an activated session's card is incomplete.
    pub fn need_activation_lifted(&self) -> Result<()> {
        let pending = self.activation_pending();
        if pending.is_empty() {
            return Ok(());
        }
        let message = "The gate was activated for this session, and the card lacks these fields.";
        let next = "Submit a card that has them.";
        Err(Error::new(Code::ActivationPending, pending.join(", "), message, next))
    }

    /// The card, if work may be claimed on it now.
    pub fn may_claim(&self, now: Timestamp) -> Result<&HeldCard> {
        let held = self.need_card()?;
        if self.is_stale(now) {
            let message = "The card is more than four hours old.";
            let next = "Check that it still says what the user wants, and submit it again.";
            return Err(Error::new(Code::CardStale, "card", message, next));
        }
        self.open_task().map_or(Ok(()), Task::need_quota)?;
        self.need_activation_lifted()?;
        Ok(held)
    }

    /// The card, if work may be dispatched on it now.
    pub fn may_dispatch(&self, now: Timestamp) -> Result<&HeldCard> {
        let held = self.may_claim(now)?;
        if self.claim.is_none() {
            let message = "Each dispatch uses up one claim, and none is left.";
            return Err(Error::new(Code::NoClaim, "session", message, "Call `flow_claim` first."));
        }
        Ok(held)
    }

    /// A hold that asks a person for the bypass that the agent has requested, if it has.
    pub fn bypass_request(&self) -> Option<Finding> {
        let bypass = self.bypass.as_ref().filter(|bypass| !bypass.granted)?;
        let message = format!(
            "The agent asks to pass one dispatch, with any edit yet to come in it, without a test that needs the change. Its reason: {}",
            if bypass.reason.is_empty() { "none given" } else { &bypass.reason }
        );
        let next = "Ask the user to grant it with `cflow-cli approve`.";
        let request = Finding::new(Code::BypassRequested, "bypass", message, next);
        Some(request.releasable(cflow_core::Digest::of_json(&bypass.seq)))
    }
}
