//! A task: one piece of work in one tree, from its first dispatch to PASS.

use std::collections::BTreeSet;

use cflow_core::{Code, Digest, Error, Few, Finding, RepoPath, Result};
use serde::{Deserialize, Serialize};

use super::Closing;
use crate::card::{Card, Terms};
use crate::change::{Change, Files};
use crate::policy::{self, Policy};
use crate::scope::{self, Scope};

/// How many dispatches a task has, both roles together.
pub const MAX_DISPATCHES: u32 = 5;

/// Where git's HEAD stood.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GitMark {
    /// The commit.
    pub commit: String,
    /// The newest entry of HEAD's reflog, so that what came later can be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reflog_top: Option<ReflogEntry>,
    /// What store format 1 kept in its place: the reflog's length, which `git gc` changes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reflog_length: usize,
}

/// One entry of a reflog.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReflogEntry {
    /// When it was written, in seconds since the Unix epoch.
    pub at: i64,
    /// The digest of its commit, time and message.
    pub id: Digest,
}

/// A file or folder at the top of a work tree, by which the project is known again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landmark {
    /// Its path.
    pub path: RepoPath,
    /// Tells it from anything that is made there later.
    pub birth: Digest,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What a change is measured from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    /// The files.
    pub snapshot: Digest,
    /// The ignore rules, frozen.
    pub cover: Digest,
    /// Git's HEAD, if there was one.
    pub head: Option<GitMark>,
    /// Tell the project from another that is later made at the same path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub landmarks: Vec<Landmark>,
    /// Tells cflow's home from a copy of it, as on another machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub home_birth: Option<Digest>,
}

/// Whether a task is still going on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TaskState {
    /// It has neither passed nor been cancelled.
    #[default]
    Open,
    /// It reached PASS.
    Passed,
    /// A person or a flow closed it, or it lapsed.
    Cancelled,
}

/// A task. The fields from `dispatches` on are folded from the records after its first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// Tells it from every other task.
    pub id: Digest,
    /// The root of its work tree.
    pub root: String,
    /// What its change is measured from.
    pub baseline: Baseline,
    /// The card's terms at the first dispatch.
    pub agreed: Terms,
    /// Dispatches that another session had spent on the work that this task took over.
    pub inherited_dispatches: u32,
    /// The changes that it took over, as they then stood. They were in that session's scope.
    pub inherited_changes: BTreeSet<Digest>,
    /// Unproved edits of earlier turns that lie outside its scope, and so in its baseline.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unfinished: Vec<Change>,
    /// The entries for docs and tests that joined its scope without a person.
    #[serde(default, skip_serializing_if = "is_default")]
    pub widened: Vec<String>,
    /// Its own dispatches.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dispatches: u32,
    /// What a person has released.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approvals: BTreeSet<Digest>,
    /// Whether a person waived the control for the present dispatch.
    #[serde(default, skip_serializing_if = "is_default")]
    pub control_waived: bool,
    /// The auditor's latest review.
    #[serde(default, skip_serializing_if = "is_default")]
    pub review: Option<super::AuditorReview>,
    /// Open or closed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub state: TaskState,
    /// The snapshot at which it was cancelled.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cancelled_at: Option<Digest>,
    /// Whether it was cancelled by the gate, because the user had moved on to other work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_lapsed: bool,
    /// Why a flow closed it, if one did.
    #[serde(default, skip_serializing_if = "is_default")]
    pub closed_by_flow: Option<Closing>,
}

impl Task {
    /// A task that opens on `card`. `nonce` must differ from that of every other task.
    pub fn open(
        nonce: Digest,
        card: &Card,
        baseline: Baseline,
        inherited: &[Change],
        inherited_dispatches: u32,
    ) -> Self {
        Self {
            id: nonce,
            root: card.env.root.clone(),
            baseline,
            agreed: card.terms(),
            inherited_dispatches,
            inherited_changes: inherited.iter().map(|it| scope::as_it_stands(it, nonce)).collect(),
            unfinished: Vec::new(),
            widened: Vec::new(),
            dispatches: 0,
            cancelled_at: None,
            has_lapsed: false,
            closed_by_flow: None,
            approvals: BTreeSet::new(),
            control_waived: false,
            review: None,
            state: TaskState::Open,
        }
    }

    /// The task without all that only later records may give it.
    pub(super) fn rewound(self) -> Self {
        Self {
            dispatches: 0,
            approvals: BTreeSet::new(),
            control_waived: false,
            review: None,
            state: TaskState::Open,
            cancelled_at: None,
            has_lapsed: false,
            closed_by_flow: None,
            ..self
        }
    }

    /// Holds this new task to the scope `earlier`, which another session agreed to for the same
    /// request. What reaches further then counts as it would have in that session.
    pub fn hold_to(&mut self, earlier: &Scope, policy: &Policy) -> Result<()> {
        for addition in self.agreed.entries_beyond(earlier)? {
            if addition.is_harmless(policy, &[]) {
                self.widened.push(addition.entry);
            } else {
                self.agreed.scope.retain(|entry| *entry != addition.entry);
            }
        }
        Ok(())
    }

    /// The entries of `terms` that may join its scope without a person, now that it has `changes`.
    pub fn harmless_additions(
        &self,
        terms: &Terms,
        policy: &Policy,
        changes: &[Change],
    ) -> Result<Vec<String>> {
        if terms.folder != self.agreed.folder || self.agreed.from_flow {
            return Ok(Vec::new());
        }
        let mut additions = terms.entries_beyond(&self.agreed.scope()?)?;
        additions.retain(|it| it.is_harmless(policy, changes));
        Ok(additions.into_iter().map(|it| it.entry).collect())
    }

    /// Whether it is still going on.
    pub fn is_open(&self) -> bool {
        self.state == TaskState::Open
    }

    /// Why it was closed without a pass, unless a person cancelled it.
    pub fn closing(&self) -> Option<Closing> {
        if self.has_lapsed { Some(Closing::Lapsed) } else { self.closed_by_flow }
    }

    /// The dispatches spent on its work, by any session.
    pub fn spent(&self) -> u32 {
        self.dispatches + self.inherited_dispatches
    }

    /// Refuses once the quota is spent.
    pub fn need_quota(&self) -> Result<()> {
        if self.spent() < MAX_DISPATCHES {
            return Ok(());
        }
        Err(Error::new(
            Code::QuotaSpent,
            "task",
            format!("All {MAX_DISPATCHES} dispatches for this work are spent."),
            "Stop and tell the user. They can close the task with `cflow-cli cancel`.",
        ))
    }

    /// The terms that have been agreed to: the card's, unless it was loosened without approval or
    /// is about another work tree.
    pub fn agreed_terms(&self, card: &Card) -> Result<Terms> {
        let terms = card.terms();
        let loosened =
            release(Vec::from_iter(terms.loosened_from(&self.agreed, self.id)?), &self.approvals);
        let stands = card.env.root == self.root && !loosened.iter().any(Finding::blocks);
        Ok(if stands { terms } else { self.agreed.clone() })
    }

    /// The changes that stray from `scope`, or link out of the tree.
    pub fn violations(
        &self,
        scope: &Scope,
        changes: &[Change],
        files: &dyn Files,
    ) -> Result<Vec<Finding>> {
        let is_own =
            |it: &&Change| !self.inherited_changes.contains(&scope::as_it_stands(it, self.id));
        let changes = &changes.iter().filter(is_own).cloned().collect::<Vec<_>>();
        let mut findings = scope.violations(changes, self.id);
        findings.extend(scope::escaping_links(changes, files, self.root.as_bytes(), self.id)?);
        Ok(release(findings, &self.approvals))
    }

    /// What is wrong with the task's own `changes` under `card`, before any test is run.
    pub fn inspect(
        &self,
        card: &Card,
        policy: &Policy,
        changes: &[Change],
        files: &dyn Files,
    ) -> Result<Vec<Finding>> {
        let terms = card.terms();
        let scope = terms.scope()?;
        let mut findings = self.violations(&scope, changes, files)?;
        findings.extend(terms.loosened_from(&self.agreed, self.id)?);
        findings.extend(self.widening_note());
        // A flow's scope is a person's own, so there is nobody else to ask about it.
        if !card.draft.confirmed && !terms.from_flow {
            for change in changes {
                if scope.contains(&change.path) && policy.is_sensitive(&change.path) {
                    findings.push(self.unconfirmed(change));
                }
            }
        }
        Ok(release(findings, &self.approvals))
    }

    /// Tells of the entries that joined its scope without a person.
    pub fn widening_note(&self) -> Option<Finding> {
        if self.widened.is_empty() {
            return None;
        }
        let entries = Few::of(&self.widened);
        let message = format!("The agent added {entries} to its scope.");
        let note = Finding::new(Code::ScopeWidened, "card", message, "Nothing to do.");
        Some(note.with_variant("scope-widened").with_field("paths", entries))
    }

    fn unconfirmed(&self, change: &Change) -> Finding {
        let message =
            format!("This sensitive path was {}, and the card is not confirmed.", change.verb());
        let next = "Ask the user, then submit the card with `confirmed: true`.";
        Finding::new(Code::SensitivePath, &change.path, message, next)
            .with_variant("sensitive-path")
            .with_field("change", change.verb())
            .releasable(scope::as_it_stands(change, self.id))
    }

    /// What a new task with `scope` takes over from this open one of another session, which has
    /// made `changes`: so a new session id launders neither unproved changes nor spent dispatches.
    pub fn handed_over(&self, scope: &Scope, mut changes: Vec<Change>) -> Result<Inheritance> {
        if !scope.overlaps(&self.agreed.scope()?) {
            // Other work is not judged with this, but neither may it set the policy.
            changes.retain(|change| change.path.file_name() == policy::FILE_NAME);
            return Ok(Inheritance { changes, dispatches: 0 });
        }
        let is_attempted = !changes.is_empty() || self.spent() >= MAX_DISPATCHES;
        Ok(Inheritance { changes, dispatches: if is_attempted { self.spent() } else { 0 } })
    }
}

/// What a task takes over from another.
#[derive(Debug, Default)]
pub struct Inheritance {
    /// Changes that are not yet proved.
    pub changes: Vec<Change>,
    /// The dispatches that were spent on them.
    pub dispatches: u32,
}

/// Turns each finding that a person has approved into a note that says so.
pub fn release(findings: Vec<Finding>, approvals: &BTreeSet<Digest>) -> Vec<Finding> {
    let release = |finding: Finding| match finding.approval {
        Some(approval) if approvals.contains(&approval) => {
            let message = format!("A person released {}: {}", finding.code, finding.message);
            Finding::new(Code::Approved, &finding.subject, message, "Nothing to do.")
                .with_variant("released")
                .with_causes([&finding])
        }
        _ => finding,
    };
    findings.into_iter().map(release).collect()
}
