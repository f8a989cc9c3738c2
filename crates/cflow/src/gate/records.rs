//! The records of the chain that are not a session's events. Their JSON forms are a stored format.

use cflow_core::{Digest, Finding, Result, Timestamp};
use cflow_gate::card::Tier;
use cflow_gate::contract::Role;
use cflow_gate::proof::{Outcome, Proof};
use cflow_gate::session::{Baseline, RunSummary, Verdict};
use cflow_store::Stored;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ledger::{Stream, unreadable};
use super::turns::{HeardPrompt, LeftUnproved, TurnEnd, TurnRestarted};

/// A record that a later call reads back.
pub(crate) trait Record: Serialize + DeserializeOwned {
    /// Its `kind`.
    const KIND: &str;
    /// Its `type`: `run`, `decision` or `resolution`.
    const TYPE: &str = "run";
    /// Whether a cflow that does not know it may go on without it.
    const IS_REMARK: bool = false;
}

/// A record, with what the chain says of it.
pub(crate) struct Found<R> {
    pub(crate) stored: Stored,
    pub(crate) record: R,
}

impl<R: Record> Found<R> {
    pub(super) fn read(stored: Stored) -> Result<Self> {
        let record = R::deserialize(&stored.fields).map_err(|_| unreadable(&stored))?;
        Ok(Self { stored, record })
    }
}

/// The kinds in a work tree's stream that change what later calls do there.
pub(super) const KINDS_OF_TREE: [&str; 12] = [
    BypassRequested::KIND,
    CheckApproved::KIND,
    CheckRuled::KIND,
    Dispatched::KIND,
    HeardPrompt::KIND,
    LeftUnproved::KIND,
    RewrittenByTests::KIND,
    TestOutputs::KIND,
    TurnEnd::KIND,
    TurnRestarted::KIND,
    UndoBegun::KIND,
    UndoDone::KIND,
];

/// A session dispatched a task in the tree, so that the task can be found from the tree alone.
#[derive(Serialize, Deserialize)]
pub(crate) struct Dispatched {
    pub(crate) root: String,
    pub(crate) session: Stream,
}

impl Record for Dispatched {
    const KIND: &str = "snapshot";
}

/// A session asked for a bypass in the tree.
#[derive(Serialize, Deserialize)]
pub(crate) struct BypassRequested {
    pub(crate) root: String,
    pub(crate) session: Stream,
}

impl Record for BypassRequested {
    const KIND: &str = "bypass_requested";
}

/// A `check` was ruled on. Its payload is what a later `approve` needs.
#[derive(Serialize, Deserialize)]
pub(super) struct CheckRuled {
    pub(super) outcome: Outcome,
    pub(super) proof: Option<Proof>,
    pub(super) root: String,
    pub(super) base: Option<String>,
    pub(super) snapshot: Digest,
    pub(super) findings: Vec<String>,
}

impl Record for CheckRuled {
    const KIND: &str = "check";
    const TYPE: &str = "resolution";
}

/// A person released these findings in the tree.
#[derive(Serialize, Deserialize)]
pub(super) struct CheckApproved {
    pub(super) findings: Vec<Finding>,
}

impl Record for CheckApproved {
    const KIND: &str = "check_approved";
    const TYPE: &str = "decision";
}

/// Its payload lists the files that the tests made.
#[derive(Serialize, Deserialize)]
pub(super) struct TestOutputs {
    pub(super) count: usize,
}

impl Record for TestOutputs {
    const KIND: &str = "artifacts";
}

/// Its payload lists the project's files that the tests write again as they were.
#[derive(Serialize, Deserialize)]
pub(super) struct RewrittenByTests {
    pub(super) count: usize,
}

impl Record for RewrittenByTests {
    const KIND: &str = "rewritten_by_tests";
}

/// An undo is about to be carried out. This is durable before the first file is touched.
#[derive(Serialize, Deserialize)]
pub(super) struct UndoBegun {
    pub(super) root: String,
    pub(super) count: usize,
    pub(super) undo: UndoTrees,
}

#[derive(Serialize, Deserialize)]
pub(super) struct UndoTrees {
    /// The work tree before.
    pub(super) saved: Baseline,
    /// The work tree after, if all went well.
    pub(super) result: Digest,
}

impl Record for UndoBegun {
    const KIND: &str = "undo";
    const TYPE: &str = "decision";
}

/// The undo that began at record `id` came to its end, and had to leave `left` paths.
#[derive(Serialize, Deserialize)]
pub(super) struct UndoDone {
    pub(super) id: u64,
    pub(super) left: usize,
}

impl Record for UndoDone {
    const KIND: &str = "undo_done";
}

/// The checks were run on a snapshot. If their results may be used again, those are its payload.
#[derive(Serialize, Deserialize)]
pub(super) struct TestRun {
    pub(super) snapshot: Digest,
    pub(super) runs: Vec<RunSummary>,
}

impl Record for TestRun {
    const KIND: &str = "test_run";
}

/// The policy's `setup` ran in the tree.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SetupRan {
    /// The manifests and locks that it installed from.
    pub(super) dependencies: Digest,
    /// What was installed in the tree afterwards.
    pub(super) installed: Digest,
}

impl Record for SetupRan {
    const KIND: &str = "setup_ran";
    const IS_REMARK: bool = true;
}

/// Its payload lists the old failures that a person has accepted, or is asked to.
#[derive(Serialize, Deserialize)]
pub(super) struct OldFailuresSeen {}

impl Record for OldFailuresSeen {
    const KIND: &str = "old_failures";
    const IS_REMARK: bool = true;
}

/// Its payload lists the hidden tests that failed, which only a person may see.
#[derive(Serialize, Deserialize)]
pub(super) struct HiddenTestsRan {}

impl Record for HiddenTestsRan {
    const KIND: &str = "hidden_tests";
    const IS_REMARK: bool = true;
}

/// A proof was made. Its payload is the evidence.
#[derive(Serialize, Deserialize)]
pub(super) struct ProofMade {
    pub(super) baseline: Digest,
    pub(super) snapshot: Digest,
}

impl Record for ProofMade {
    const KIND: &str = "evidence";
    const IS_REMARK: bool = true;
}

/// Its payload is the fold of all the records of its session before it.
#[derive(Serialize, Deserialize)]
pub(super) struct SessionCheckpoint {
    /// The version of that fold's JSON form.
    pub(super) fold: u32,
}

impl Record for SessionCheckpoint {
    const KIND: &str = "session_checkpoint";
    const IS_REMARK: bool = true;
}

/// A record that is there only for people to read.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Remark {
    Accepted { tier: Tier },
    Activation { pending: Vec<String> },
    ActivationGateActivated { pending: Vec<String> },
    ActivationGateHeld { pending: Vec<String> },
    ActivationGateUnlocked { pending: Vec<String> },
    ActivationReleased { pending: Vec<String> },
    AgentResult { role: Role, code: i64 },
    Blocked { tier: Tier },
    BypassAutoReset,
    BypassDenied(Listed),
    CardFinding(Listed),
    DispatchDenied(Listed),
    FalsifyDenied(Listed),
    Prune { before: Timestamp, bytes: u64, payloads: u64 },
    ScopeViolation(Listed),
    VerdictDenied(Listed),
    VerdictOverwrite { from: Verdict, to: Verdict },
    WriteDenied(Listed),
}

impl Remark {
    pub(super) fn record_type(&self) -> &'static str {
        match self {
            Self::Activation { .. } | Self::AgentResult { .. } | Self::Prune { .. } => "run",
            Self::CardFinding(_) | Self::VerdictOverwrite { .. } => "finding",
            _ => "decision",
        }
    }
}

/// How many findings there are, and the first hundred of them.
#[derive(Serialize)]
pub(crate) struct Listed {
    count: usize,
    pub(super) findings: Vec<String>,
}

impl Listed {
    pub(crate) fn of(findings: &[Finding]) -> Self {
        let first = findings.iter().take(100).map(ToString::to_string).collect();
        Self { count: findings.len(), findings: first }
    }
}
