//! The audit records that change a session's state. Their JSON form is a stored format.

use cflow_core::{Channel, Digest, Finding, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Baseline, Closing, Origin, Task};
use crate::card::{Card, Tier};
use crate::check::CheckRole;
use crate::contract::Role;
use crate::proof::{Evidence, Judgement, Proof};
use crate::report::{End, Run, Status};

/// The field by which a record says that it changes no state, so that any cflow may pass over it.
pub const REMARK: &str = "remark";

/// The kinds of remark in store format 1, which did not mark them.
const UNMARKED_REMARKS: [&str; 17] = [
    "accepted",
    "activation",
    "activation_gate_activated",
    "activation_gate_held",
    "activation_gate_unlocked",
    "activation_released",
    "agent_result",
    "blocked",
    "bypass_auto_reset",
    "bypass_denied",
    "card_finding",
    "dispatch_denied",
    "falsify_denied",
    "scope_violation",
    "verdict_denied",
    "verdict_overwrite",
    "write_denied",
];

/// What the chain says of a record, beside its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Its place in the chain.
    pub seq: u64,
    /// When it was written.
    pub at: Timestamp,
    /// Who said it.
    pub by: Channel,
    /// False for a keyless record in a chain that now has a key. Anyone could have written it, so
    /// it is neither evidence nor an approval.
    pub trusted: bool,
}

/// A ruling on a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Verdict {
    /// Done, and proved.
    Pass,
    /// The approach is sound and the work needs redoing.
    Direction,
    /// One contained defect remains.
    Local,
}

/// One run of one command, in brief.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RunSummary {
    /// `verify`, `control`, `original`, `baseline`, `sanity`, `gutted`, `settings`, `unmuted`, `clean`,
    /// `traced`, `undone` or `hidden`.
    pub stage: String,
    /// The command.
    pub command: String,
    /// The name of its check, if that is not the command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// `setup`, `install`, `build` or `lint`, if it runs no tests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Its exit code; -1 if it was stopped.
    pub exit_code: i32,
    /// How many tests passed.
    pub passed: usize,
    /// How many tests or suites failed, did not load or did not finish.
    pub failed: usize,
    /// How many tests were skipped.
    pub skipped: usize,
    /// How long it took.
    pub millis: u64,
    /// Whether an earlier run of the same tree and command was used in its place.
    pub reused: bool,
}

impl RunSummary {
    /// Sums up `run`.
    pub fn new(stage: impl ToString, run: &Run, reused: bool) -> Self {
        let count = |is: fn(Status) -> bool| run.report.all().filter(|(_, it)| is(*it)).count();
        Self {
            stage: stage.to_string(),
            command: run.command.clone(),
            check: (run.check != run.command).then(|| run.check.clone()),
            role: (run.role != CheckRole::Test).then(|| run.role.to_string()),
            exit_code: End::exit_code(run.end),
            passed: count(Status::is_good),
            failed: count(Status::is_bad),
            skipped: count(|status| status == Status::Skipped),
            millis: run.millis,
            reused,
        }
    }

    /// Sums up each run of `evidence`.
    #[doc(hidden)]
    pub fn all_in(evidence: &Evidence, reused: bool) -> Vec<Self> {
        let mut summaries = Vec::new();
        for (request, seen) in &evidence.runs {
            summaries.extend(seen.runs().map(|run| Self::new(request.stage, run, reused)));
        }
        summaries
    }
}

/// The ruling of a finished proof, and what it was a proof of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofSummary {
    /// The snapshot that the change was measured from.
    pub baseline: Digest,
    /// The snapshot that was tested. The evidence is stale once the work tree is another.
    pub snapshot: Digest,
    /// Whether a bypass had waived the control.
    pub control_waived: bool,
    /// The ruling.
    pub judgement: Judgement,
    /// The runs that it rests on, with their commands.
    pub runs: Vec<RunSummary>,
}

/// What the policy's auditor made of one tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditorReview {
    /// The agent.
    pub auditor: String,
    /// The snapshot that it read.
    pub snapshot: Digest,
    /// Its ruling; `None` if it gave none.
    pub approved: Option<bool>,
    /// Its reason, or why it gave no ruling.
    pub reason: String,
}

/// A record that changes a session's state.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the variants' fields are named for what they hold")]
pub enum Event {
    /// The user said something.
    UserMessage { text: String },
    /// The trigger fired, and its cooldown began.
    Trigger { score: u32 },
    /// A card was accepted.
    Record {
        card: Box<Card>,
        tier: Tier,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        origin: Option<Origin>,
    },
    /// The work was claimed.
    Claimed { role: Role },
    /// A task opened.
    DispatchBaseline { task: Box<Task> },
    /// A claim was used.
    Dispatch { role: Role },
    /// A proof was finished.
    Falsify { evidence: Box<ProofSummary> },
    /// The policy's auditor, started by the gate, ruled on a snapshot.
    Audited { review: AuditorReview },
    /// A verdict was given.
    Verdict {
        verdict: Verdict,
        notes: String,
        role: String,
        snapshot: Option<Digest>,
        proof: Option<Proof>,
        bypassed: bool,
    },
    /// A later proof went against a PASS.
    Withdrawn,
    /// The agent could not do the task.
    GaveUp { reason: String },
    /// A bypass was requested, or, by a person, granted.
    BypassOn { reason: String },
    /// A bypass was dropped.
    BypassOff,
    /// A person released these findings.
    Approved { root: String, findings: Vec<Finding> },
    /// A person moved the baseline.
    Rebased { root: String, baseline: Baseline },
    /// These entries, for docs and tests, joined the task's scope.
    Widened { entries: Vec<String> },
    /// The user moved on to other work and the gate closed the task, when its tree was `snapshot`.
    Lapsed { snapshot: Digest },
    /// A person or a flow closed the task, when its work tree was `snapshot`. A flow says why.
    Cancelled {
        root: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        snapshot: Option<Digest>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        closing: Option<Closing>,
    },
}

impl Event {
    /// Reads a record of a session. `None` for a remark. Any other record changes state, so one of
    /// an unknown kind is an error.
    pub fn read(record: &Value) -> Result<Option<Self>, serde_json::Error> {
        let kind = record["kind"].as_str().unwrap_or_default();
        if record[REMARK] == true || UNMARKED_REMARKS.contains(&kind) {
            return Ok(None);
        }
        Self::deserialize(record).map(Some)
    }

    /// The record's `type`: `run`, `decision` or `resolution`.
    pub fn record_type(&self) -> &'static str {
        match self {
            Self::Claimed { .. }
            | Self::BypassOn { .. }
            | Self::BypassOff
            | Self::Approved { .. }
            | Self::Widened { .. }
            | Self::Rebased { .. } => "decision",
            Self::Verdict { .. }
            | Self::Withdrawn
            | Self::GaveUp { .. }
            | Self::Lapsed { .. }
            | Self::Cancelled { .. } => "resolution",
            _ => "run",
        }
    }
}
