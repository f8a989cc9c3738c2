//! A session's state, as a fold of its audit records, and the rules that guard each step.

mod closing;
mod conversation;
mod event;
mod task;

use std::time::Duration;

use cflow_core::{Channel, Code, Error, Finding, Result, Timestamp};
use serde::{Deserialize, Serialize};

pub use closing::Closing;
pub use conversation::{Conversation, Origin};
pub use event::{AuditorReview, Event, ProofSummary, REMARK, RunSummary, Stamp, Verdict};
pub use task::{
    Baseline, GitMark, Inheritance, Landmark, MAX_DISPATCHES, ReflogEntry, Task, TaskState, release,
};

use crate::card::{Card, Tier};
use crate::contract::Role;

const CARD_LIFETIME: Duration = Duration::from_secs(4 * 60 * 60);

/// The card in force.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldCard {
    /// The card.
    pub card: Card,
    /// Its tier.
    pub tier: Tier,
    /// Its audit record. Evidence belongs to one card, and this tells them apart.
    pub stamp: Stamp,
}

/// A request to waive the control run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bypass {
    /// Why.
    pub reason: String,
    /// Whether a person granted it. The agent's word alone waives nothing.
    pub granted: bool,
    /// The record of the request.
    pub seq: u64,
}

/// Why work that a session has done is out of a call's reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absence {
    /// Its card is about the work tree at this root, and the call comes from another.
    Elsewhere(String),
    /// There is no folder at this root any more.
    Gone(String),
    /// Another project has taken the place of the one in which its task opened.
    Replaced,
}

/// All that the gate remembers of one conversation in one work tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Session {
    /// The root of the work tree.
    pub root: String,
    /// Where the card came from. Store format 1 did not say.
    pub origin: Option<Origin>,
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
    pub evidence: Option<ProofSummary>,
    /// The latest verdict on the card in force.
    pub verdict: Option<Verdict>,
    /// Why the agent gave up, if that is the last that it said of the work.
    pub gave_up: Option<String>,
    /// The number of the session's first record.
    pub first_seq: Option<u64>,
    /// The task, open or closed.
    task: Option<Task>,
    #[serde(skip)]
    absence: Option<Absence>,
}

impl Session {
    /// A session that has done nothing in the work tree at `root`.
    pub fn in_tree(root: &str) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }

    /// Forgets the work that `absence` puts out of reach. Refusals then say why.
    #[must_use]
    pub fn without_work(self, absence: Absence) -> Self {
        // A card may be newer than the task, and meant for the project that is there now.
        let card = self.card.filter(|_| absence == Absence::Replaced);
        Self { card, task: None, evidence: None, verdict: None, absence: Some(absence), ..self }
    }

    /// Folds in the next record about this work tree.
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
            Event::Trigger { .. } => self.triggers.push(stamp.at),
            Event::Record { card, tier, origin } => {
                self.origin = origin;
                self.activated |= card.draft.activation;
                self.card = Some(HeldCard { card: *card, tier, stamp });
                (self.claim, self.bypass, self.evidence, self.verdict) = (None, None, None, None);
                self.task.take_if(|task| !task.is_open());
                self.with_task(|task| task.control_waived = false);
            }
            Event::Claimed { role } => self.claim = Some(role),
            Event::DispatchBaseline { task } => self.task = Some(task.rewound()),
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
            Event::Approved { findings, .. } if stamp.trusted && stamp.by.is_person() => {
                let approvals = findings.iter().filter_map(|finding| finding.approval);
                self.with_task(|task| task.approvals.extend(approvals));
            }
            Event::Rebased { baseline, .. } => {
                self.evidence = None;
                self.with_task(|task| task.baseline = baseline);
            }
            Event::Cancelled { snapshot, closing, .. } => {
                (self.claim, self.evidence) = (None, None);
                self.with_task(|task| {
                    (task.state, task.cancelled_at) = (TaskState::Cancelled, snapshot);
                    if stamp.by == Channel::Flow {
                        // The flows of earlier releases gave no reason.
                        task.closed_by_flow = Some(closing.unwrap_or(Closing::ByFlow));
                    }
                });
            }
            Event::Lapsed { snapshot } => {
                (self.claim, self.evidence) = (None, None);
                self.with_task(|task| {
                    (task.state, task.cancelled_at) = (TaskState::Cancelled, Some(snapshot));
                    task.has_lapsed = true;
                });
            }
            Event::Widened { entries } if stamp.trusted => self.with_task(|task| {
                task.agreed.scope.extend(entries.iter().cloned());
                task.widened.extend(entries);
            }),
            Event::Falsify { .. }
            | Event::Widened { .. }
            | Event::Audited { .. }
            | Event::Approved { .. }
            | Event::UserMessage { .. } => {}
        }
    }

    fn with_task(&mut self, change: impl FnOnce(&mut Task)) {
        if let Some(task) = &mut self.task {
            change(task);
        }
    }

    /// The task, open or closed.
    pub fn task(&self) -> Option<&Task> {
        self.task.as_ref()
    }

    /// The task, if it is still open.
    pub fn open_task(&self) -> Option<&Task> {
        self.task().filter(|task| task.is_open())
    }

    /// Whether an agent may still be working on the task, and about to finish it.
    pub fn is_under_way(&self, now: Timestamp) -> bool {
        self.open_task().is_some() && self.gave_up.is_none() && !self.is_stale(now)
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
            let (message, next) = match &self.absence {
                Some(Absence::Elsewhere(root)) => (
                    format!("The session has no task card in this work tree. It has one in `{root}`."),
                    "Call from that folder, or call `flow_start` to work here.",
                ),
                Some(Absence::Gone(root)) => (
                    format!("The session's card is about `{root}`, which has gone or moved."),
                    "Move the project back to go on with that task. Where it is now, `cflow-cli check` judges its edits.",
                ),
                _ => (
                    "The session has no task card.".into(),
                    "Call `flow_start` first, and give the same `sessionId` in every call.",
                ),
            };
            Error::new(Code::NoCard, "session", message, next)
        })
    }

    /// The card and the task that there is work to judge in, or a refusal.
    pub fn need_task(&self) -> Result<(&HeldCard, &Task)> {
        let held = self.need_card()?;
        let task = self.task().filter(|task| task.state != TaskState::Cancelled);
        let task = task.ok_or_else(|| {
            let message = match self.task() {
                Some(task) if task.has_lapsed => {
                    "The task was closed when the user asked for other work. Its edits are unproved."
                }
                Some(_) => "The user cancelled the task. Ask them before you start it again.",
                None if self.absence == Some(Absence::Replaced) => {
                    "The task was opened in another project, which this one has replaced."
                }
                None => "Nothing was dispatched, so there is no baseline to compare with.",
            };
            let next = "Call `flow_claim` and `flow_dispatch` before the first edit.";
            Error::new(Code::NotDispatched, "session", message, next)
        })?;
        Ok((held, task))
    }

    /// Whether it has a task on which a proof could lead to a verdict.
    pub fn is_ready_for_proof(&self) -> bool {
        self.need_task().is_ok() && self.need_activation_lifted().is_ok()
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
        let request = Finding::new(Code::BypassRequested, "bypass", message, next)
            .with_variant("bypass-asked")
            .with_field("said", &bypass.reason);
        Some(request.releasable(cflow_core::Digest::of_json(&bypass.seq)))
    }
}
