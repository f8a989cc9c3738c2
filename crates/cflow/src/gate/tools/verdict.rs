//! Ending work: the verdict.

use cflow_core::{Channel, Code, Digest, Error, Finding, Result};
use cflow_gate::proof::{Outcome, Proof};
use cflow_gate::session::{Event, Session, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::sealed::Run;
use super::{Effect, Tool, need_text, worst};
use crate::Gate;
use crate::gate::inspection::{Inspection, Ruling};
use crate::gate::ledger::superseded;

/// Gives the verdict. PASS is refused, with every finding, unless the change is in scope and the
/// proof of this very tree passed. DIRECTION and LOCAL send the work back for another dispatch.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GiveVerdict {
    /// PASS: done. DIRECTION: the approach is sound and needs rework. LOCAL: one contained defect.
    pub verdict: Verdict,
    /// Recorded with it.
    #[serde(default)]
    pub notes: String,
    /// Who gives it, in any words.
    #[serde(default)]
    pub role: String,
    /// Your project's folder, if the session has cards in several.
    pub cwd: Option<String>,
}

impl GiveVerdict {
    /// Gives `verdict`.
    pub fn new(verdict: Verdict) -> Self {
        Self { verdict, notes: String::new(), role: String::new(), cwd: None }
    }
}

/// A verdict that was recorded.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct VerdictReply {
    /// The verdict; null if the agent gave up.
    pub verdict: Option<Verdict>,
    /// Whether the task is done and proved.
    pub completed_ok: bool,
    /// The notes given.
    pub notes: String,
    /// `pass`, for a PASS.
    pub outcome: Option<Outcome>,
    /// How strongly a PASS is shown.
    pub proof: Option<Proof>,
    /// Tests that were seen to pass with the change and fail without it.
    pub witnesses: Vec<String>,
    /// Whether a person waived the control.
    pub bypassed: bool,
    /// The snapshot that passed.
    pub snapshot: Option<Digest>,
    /// Notes, such as what a person released.
    pub findings: Vec<Finding>,
}

impl VerdictReply {
    fn without_pass(verdict: Option<Verdict>, notes: String) -> Self {
        let (witnesses, findings) = Default::default();
        Self {
            verdict,
            completed_ok: false,
            notes,
            outcome: None,
            proof: None,
            witnesses,
            bypassed: false,
            snapshot: None,
            findings,
        }
    }
}

impl Tool for GiveVerdict {
    const NAME: &'static str = "flow_verdict";
    type Reply = VerdictReply;
}

impl Run<VerdictReply> for GiveVerdict {
    const EFFECT: Effect = Effect::Records;
    const RULES: bool = true;

    fn run(self, gate: &Gate) -> Result<VerdictReply> {
        let gate = &gate.in_judged_tree(self.cwd.as_deref())?;
        gate.refused("verdict_denied", self.give(gate))
    }
}

impl GiveVerdict {
    fn give(self, gate: &Gate) -> Result<VerdictReply> {
        let before = gate.state()?;
        let root = &before.need_card()?.card.env.root;
        before.need_activation_lifted()?;
        let mut reply = VerdictReply::without_pass(Some(self.verdict), self.notes.clone());
        if self.verdict == Verdict::Pass {
            let (held, task) = before.need_task()?;
            gate.need_own_tree(self.cwd.as_deref(), root)?;
            let tree = gate.tree(root)?;
            let inspection = Inspection::of_task(gate, &tree, task, &held.card.terms())?;
            let Ruling { outcome, proof, findings, witnesses, .. } =
                inspection.ruling(&before)?.need_pass()?;
            let bypassed = findings.iter().any(|finding| finding.code == Code::ControlWaived);
            let (outcome, snapshot) = (Some(outcome), Some(inspection.snapshot));
            reply = VerdictReply {
                completed_ok: true,
                outcome,
                proof,
                witnesses,
                bypassed,
                snapshot,
                findings,
                ..reply
            };
        }
        reply.findings.extend(gate.stray_cwd(self.cwd.as_deref(), root));

        let stream = gate.stream();
        let mut ledger = gate.write(Channel::Agent)?;
        let mut session = ledger.session(&stream, root)?;
        let basis = |it: &Session| {
            (
                it.card.as_ref().map(|held| held.stamp),
                it.evidence.clone().map(|it| (it.snapshot, it.judgement)),
                it.is_control_waived(),
            )
        };
        if basis(&session) != basis(&before) {
            return Err(superseded());
        }
        if let Some(first) = session.first_seq.filter(|_| reply.completed_ok) {
            ledger.check_since(first)?;
        }
        if let Some(earlier) = session.verdict.filter(|earlier| *earlier != self.verdict) {
            ledger.remark(
                &stream,
                "finding",
                json!({ "kind": "verdict_overwrite", "from": earlier, "to": self.verdict }),
            )?;
            let message = format!("It replaces {}.", json!(earlier));
            reply.findings.push(Finding::new(
                Code::VerdictReplaced,
                "verdict",
                message,
                "Nothing to do.",
            ));
        }
        let Self { verdict, notes, role, .. } = self;
        let event = Event::Verdict {
            verdict,
            notes,
            role,
            snapshot: reply.snapshot,
            proof: reply.proof,
            bypassed: reply.bypassed,
        };
        ledger.record(&stream, &mut session, &event)?;
        ledger.commit()?;
        Ok(reply)
    }
}

/// Ends a task in one call: runs the proof and, if it holds, gives PASS. Otherwise it is refused
/// with every finding; fix them and call again. If you cannot do the task, say so with `giveUp`
/// and a `reason`, which is recorded and is never a pass.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Finish {
    /// Recorded with the verdict.
    pub notes: String,
    /// You could not do the task.
    pub give_up: bool,
    /// Why not. Needed with `giveUp`, and only with it.
    pub reason: String,
    /// Run the tests even if there are results for this very tree, as when a service was down.
    pub fresh: bool,
    /// Your project's folder, if the session has cards in several.
    pub cwd: Option<String>,
}

impl Finish {
    /// Says that the task could not be done.
    pub fn give_up(reason: impl Into<String>) -> Self {
        Self { give_up: true, reason: reason.into(), ..Self::default() }
    }
}

impl Tool for Finish {
    const NAME: &'static str = "flow_finish";
    type Reply = VerdictReply;
}

impl Run<VerdictReply> for Finish {
    const EFFECT: Effect = Effect::RunsTests;
    const RULES: bool = true;

    fn failure(reply: &VerdictReply) -> Option<Finding> {
        worst(&reply.findings)
    }

    fn run(self, gate: &Gate) -> Result<VerdictReply> {
        let gate = &gate.in_judged_tree(self.cwd.as_deref())?;
        if self.give_up {
            return give_up(gate, self.reason, self.notes);
        } else if !self.reason.is_empty() {
            let next = "Add `giveUp: true` if you could not do the task, or use `notes`.";
            return Err(Error::new(Code::BadArgument, "reason", "It belongs to `giveUp`.", next));
        }
        let session = gate.state()?;
        if session.need_task().is_ok() && session.need_activation_lifted().is_ok() {
            gate.need_own_tree(self.cwd.as_deref(), &session.root)?;
            gate.prove_task(&session, self.fresh, Vec::new())?;
        }
        GiveVerdict { notes: self.notes, ..GiveVerdict::new(Verdict::Pass) }.run(gate)
    }
}

fn give_up(gate: &Gate, reason: String, notes: String) -> Result<VerdictReply> {
    need_text("reason", &reason)?;
    let stream = gate.stream();
    let mut ledger = gate.write(Channel::Agent)?;
    let mut session = ledger.own_session()?;
    session.need_card()?;
    let message = format!("The agent could not do it: {}", gate.shared.redactor.text(&reason));
    ledger.record(&stream, &mut session, &Event::GaveUp { reason })?;
    ledger.commit()?;
    let next = "Tell the user. The edits stay; `cflow-cli undo` takes them back, and `cflow-cli cancel` closes the task.";
    let findings = vec![Finding::new(Code::GaveUp, "task", message, next)];
    Ok(VerdictReply { findings, ..VerdictReply::without_pass(None, notes) })
}
