//! Reading the session and the audit log, and filing an agent's report.

use std::collections::BTreeMap;

use cflow_audit::{ChainReport, Mode};
use cflow_core::{Channel, Code, Finding, Result};
use cflow_gate::card::{Card, Tier};
use cflow_gate::contract::{PROTOCOL, Protocol, Role};
use cflow_gate::proof::{Outcome, Proof};
use cflow_gate::session::{MAX_DISPATCHES, Session, Verdict};
use cflow_store::Day;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::sealed::Run;
use super::{Effect, Tool};
use crate::Gate;
use crate::gate::inspection::Inspection;
use crate::gate::records::Remark;

/// Returns the gate's standing rules, and a card template.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GetProtocol {}

/// The standing rules.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ProtocolReply {
    /// By topic.
    pub protocol: Protocol,
}

impl Tool for GetProtocol {
    const NAME: &'static str = "flow_protocol";
    type Reply = ProtocolReply;
}

impl Run<ProtocolReply> for GetProtocol {
    const EFFECT: Effect = Effect::Reads;
    const TAKES_SESSION: bool = false;

    fn run(self, _: &Gate) -> Result<ProtocolReply> {
        Ok(ProtocolReply { protocol: PROTOCOL })
    }
}

/// Says where the session stands. Only `completed_ok` means that the task is done.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Status {
    /// Your project's folder, if the session has cards in several.
    pub cwd: Option<String>,
}

/// Where a session stands.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StatusReply {
    /// The session.
    #[serde(rename = "sessionId")]
    pub session_id: String,
    /// Whether it has a card.
    pub has_card: bool,
    /// The card's tier.
    pub tier: Option<Tier>,
    /// The task's dispatches so far.
    pub dispatch_count: u32,
    /// How many it may have.
    pub max_dispatch: u32,
    /// The verdict that stands.
    pub verdict: Option<Verdict>,
    /// Whether any verdict stands.
    pub verified: bool,
    /// Whether the tests were green on the work tree as it is, or as it passed.
    pub verify_passed: bool,
    /// Whether the task is done and proved.
    pub completed_ok: bool,
    /// Whether the card is too old to start work on.
    pub stale: bool,
    /// Whether a bypass is asked for.
    pub bypass: bool,
    /// Whether a person has waived the control.
    pub bypass_granted: bool,
    /// The card.
    pub card: Option<Card>,
    /// When it was accepted, in milliseconds since the Unix epoch.
    pub card_ts: Option<i64>,
    /// The fields that an activated session's card still lacks.
    pub activation_pending: Vec<String>,
    /// Present when there is a card and no verdict.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unreviewed: bool,
    /// What a PASS would now meet with; null before the first proof.
    pub outcome: Option<Outcome>,
    /// How strongly a pass is shown.
    pub proof: Option<Proof>,
    /// The findings behind `outcome`.
    pub findings: Vec<Finding>,
}

impl StatusReply {
    /// As the records have it, without a look at the work tree.
    pub(super) fn of(gate: &Gate, session: &Session) -> Self {
        let (held, task) = (session.card.as_ref(), session.task());
        let passed = session.evidence.as_ref().filter(|_| session.is_complete());
        Self {
            session_id: gate.stream().label,
            has_card: held.is_some(),
            tier: held.map(|held| held.tier),
            dispatch_count: task.map_or(0, |task| task.dispatches),
            max_dispatch: MAX_DISPATCHES
                .saturating_sub(task.map_or(0, |task| task.inherited_dispatches)),
            verdict: session.verdict,
            verified: session.verdict.is_some(),
            verify_passed: session.evidence.as_ref().is_some_and(|it| it.judgement.verify_green),
            completed_ok: session.is_complete(),
            stale: session.is_stale(cflow_host::now()),
            bypass: session.bypass.is_some(),
            bypass_granted: session.is_control_waived(),
            card: held.map(|held| held.card.clone()),
            card_ts: held.map(|held| held.stamp.at.0),
            activation_pending: session.activation_pending(),
            unreviewed: held.is_some() && session.verdict.is_none(),
            outcome: passed.map(|_| Outcome::Pass),
            proof: passed.and_then(|evidence| evidence.judgement.proof),
            findings: Vec::new(),
        }
    }
}

impl Tool for Status {
    const NAME: &'static str = "flow_status";
    type Reply = StatusReply;
}

impl Run<StatusReply> for Status {
    const EFFECT: Effect = Effect::Reads;

    fn run(self, gate: &Gate) -> Result<StatusReply> {
        let session = gate.in_judged_tree(self.cwd.as_deref())?.state()?;
        let mut reply = StatusReply::of(gate, &session);
        if let Some((evidence, task)) = session.evidence.as_ref().zip(session.open_task()) {
            let tree = gate.tree(&task.root)?;
            let inspection =
                Inspection::of_task(gate, &tree, task, &session.need_card()?.card.terms())?;
            let ruling = inspection.ruling(&session)?;
            reply.verify_passed &= inspection.is_shown_by(evidence, &session);
            (reply.outcome, reply.proof, reply.findings) =
                (Some(ruling.outcome), ruling.proof, ruling.findings);
        }
        Ok(reply)
    }
}

/// Lists one day of the audit log, for one session or, without `sessionId`, for all. It can
/// also verify the whole hash chain.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Audit {
    /// Only records of this type: `run`, `finding`, `decision` or `resolution`.
    pub r#type: Option<String>,
    /// List only the newest so many; 0 for all.
    pub limit: usize,
    /// The local day, as `2026-01-31`. Default: today.
    pub date: Option<String>,
    /// Also verify the chain.
    pub verify_chain: bool,
}

/// One day of the audit log.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditReply {
    /// The day.
    pub date: String,
    /// How many records match, before the limit.
    pub total: usize,
    /// How many there are of each type.
    pub by_type: BTreeMap<String, usize>,
    /// How many there are of each kind.
    pub by_kind: BTreeMap<String, usize>,
    /// The records, oldest first.
    pub events: Vec<Value>,
    /// The state of the chain, if it was asked for.
    pub chain: Option<ChainReport>,
    /// How the chain is hashed. Whoever can write the store can recompute a `plain` one.
    pub mode: Mode,
}

impl Tool for Audit {
    const NAME: &'static str = "flow_audit";
    type Reply = AuditReply;
}

impl Run<AuditReply> for Audit {
    const EFFECT: Effect = Effect::Reads;

    fn failure(reply: &AuditReply) -> Option<Finding> {
        reply.chain.as_ref()?.finding()
    }

    fn run(self, gate: &Gate) -> Result<AuditReply> {
        let date = self.date.filter(|date| !date.is_empty());
        let day = date.map_or_else(|| Ok(Day::of(cflow_host::now())), |date| date.parse())?;
        let store = &gate.shared.store;
        if let Some(keyed) =
            gate.read()?.head().err().filter(|it| it.code() == Code::AuditKeyRequired)
        {
            return Err(keyed);
        }
        let mut events =
            gate.wait(store.records_of(day, gate.session.as_ref().map(|it| it.as_str())))?;
        events.retain(|event| {
            self.r#type.as_ref().is_none_or(|wanted| wanted.is_empty() || event["type"] == **wanted)
        });
        let count = |field: &str| {
            let mut counts = BTreeMap::new();
            events.iter().for_each(|event| {
                *counts.entry(event[field].as_str().unwrap_or("?").to_owned()).or_default() += 1
            });
            counts
        };
        let (total, by_type, by_kind) = (events.len(), count("type"), count("kind"));
        events.drain(..if self.limit == 0 { 0 } else { total.saturating_sub(self.limit) });
        let chain = self.verify_chain.then(|| gate.wait(store.verify(None))).transpose()?;
        Ok(AuditReply {
            date: day.to_string(),
            total,
            by_type,
            by_kind,
            events,
            chain,
            mode: gate.shared.mode,
        })
    }
}

/// Files a sub-agent's report in the audit log, redacted. A report is never evidence.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct SaveResult {
    /// Whose report: `executor` (the default) or `auditor`.
    pub role: Role,
    /// What it printed.
    pub stdout: String,
    /// Its errors.
    pub stderr: String,
    /// Its exit code. Default: -1.
    pub code: Option<i64>,
}

/// A filed report.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ResultReply {
    /// The session.
    #[serde(rename = "sessionId")]
    pub session_id: String,
    /// Whose report.
    pub role: Role,
    /// A copy of it.
    pub file: String,
}

impl Tool for SaveResult {
    const NAME: &'static str = "flow_save_result";
    type Reply = ResultReply;
}

impl Run<ResultReply> for SaveResult {
    const EFFECT: Effect = Effect::Records;

    fn run(self, gate: &Gate) -> Result<ResultReply> {
        let Self { role, stdout, stderr, code } = self;
        let (code, stream) = (code.unwrap_or(-1), gate.stream());
        let mut result = json!({ "ts": cflow_host::now(), "role": role, "code": code, "stdout": stdout, "stderr": stderr });
        gate.shared.redactor.json(&mut result);
        let file =
            gate.write_session_file(&format!("{role}.result.json"), &format!("{result:#}"))?;
        let mut ledger = gate.write(Channel::Agent)?;
        ledger.remark_with(&stream, &Remark::AgentResult { role, code }, Some(result))?;
        ledger.commit()?;
        Ok(ResultReply { session_id: stream.label, role, file })
    }
}
