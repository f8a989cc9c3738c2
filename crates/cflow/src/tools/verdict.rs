//! Ending work: the verdict.

use cflow_core::{Channel, Code, Digest, Error, Finding, Result};
use cflow_gate::proof::{Outcome, Proof};
use cflow_gate::session::{Event, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::sealed::Run;
use super::{Effect, Tool, need_text, worst};
use crate::Gate;
use crate::gate::proving::RunOptions;
use crate::gate::records::Remark;
use crate::gate::tasks::RecordedVerdict;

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
    /// For a PASS, the first 200 edits with their roles and evidence.
    pub edits: Vec<crate::Edit>,
    /// For a PASS, what is left for the user to read.
    #[serde(rename = "toRead")]
    pub to_read: crate::ReadingList,
    /// Whether a person waived the control.
    pub bypassed: bool,
    /// The snapshot that passed.
    pub snapshot: Option<Digest>,
    /// Notes, such as what a person released.
    pub findings: Vec<Finding>,
}

impl VerdictReply {
    fn without_pass(verdict: Option<Verdict>, notes: String) -> Self {
        Self {
            verdict,
            completed_ok: false,
            notes,
            outcome: None,
            proof: None,
            witnesses: Vec::new(),
            edits: Vec::new(),
            to_read: Default::default(),
            bypassed: false,
            snapshot: None,
            findings: Vec::new(),
        }
    }

    /// `stray_cwd` is the note on a `cwd` that was not used.
    fn new(
        verdict: Verdict,
        notes: String,
        recorded: RecordedVerdict,
        stray_cwd: Option<Finding>,
    ) -> Self {
        let mut reply = Self::without_pass(Some(verdict), notes);
        if let Some(pass) = recorded.pass {
            reply.completed_ok = true;
            reply.outcome = Some(pass.ruling.outcome);
            reply.proof = pass.ruling.proof;
            reply.witnesses = pass.ruling.witnesses;
            reply.edits = pass.ruling.edits;
            reply.to_read = pass.ruling.to_read;
            reply.bypassed = pass.bypassed;
            reply.snapshot = Some(pass.snapshot);
            reply.findings = pass.ruling.findings;
        }
        reply.findings.extend(stray_cwd);
        if let Some(earlier) = recorded.replaced {
            let message = format!("It replaces {}.", json!(earlier));
            reply.findings.push(Finding::new(
                Code::VerdictReplaced,
                "verdict",
                message,
                "Nothing to do.",
            ));
        }
        reply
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
        let Self { verdict, notes, role, cwd } = self;
        let session = gate.state()?;
        if verdict == Verdict::Pass && session.is_ready_for_proof() {
            gate.refused(Remark::VerdictDenied, gate.need_own_tree(cwd.as_deref(), &session.root))?;
        }
        let recorded = gate.give_verdict(verdict, notes.clone(), role)?;
        Ok(VerdictReply::new(
            verdict,
            notes,
            recorded,
            gate.stray_cwd(cwd.as_deref(), &session.root),
        ))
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
        if session.is_ready_for_proof() {
            gate.need_own_tree(self.cwd.as_deref(), &session.root)?;
        }
        let options = RunOptions { fresh: self.fresh, ..RunOptions::default() };
        let recorded = gate.finish(&options, self.notes.clone())?;
        let stray_cwd = gate.stray_cwd(self.cwd.as_deref(), &session.root);
        Ok(VerdictReply::new(Verdict::Pass, self.notes, recorded, stray_cwd))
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
