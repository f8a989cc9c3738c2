//! Switching the gate on from what the user says.

use cflow_core::{Channel, Code, Error, Finding, Result};
use cflow_gate::card::Tier;
use cflow_gate::trigger::{Assessment, Decision};
use cflow_host::Location;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sealed::Run;
use super::{AddUserMsg, Effect, SubmitRequirement, Tool, need_text};
use crate::Gate;
use crate::gate::tasks::Triggered;

/// Scores a message of the user, in English or Chinese, for whether it asks for gated work. If it
/// does, the session is activated: no claim, dispatch or verdict until a card has a scope,
/// acceptance criteria and a verify command. A question never activates.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TriggerCheck {
    /// What the user said, word for word.
    pub message: String,
    /// How complex the task looks. Default: 1.
    pub complexity: Option<f64>,
    /// False for a dry run, which changes nothing. Default: true.
    pub execute: Option<bool>,
    /// The project's folder. Default: the server's.
    pub cwd: Option<String>,
}

impl TriggerCheck {
    /// Checks `message`.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), complexity: None, execute: None, cwd: None }
    }
}

/// One thing that an activation did.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Executed {
    /// The tool whose work it did.
    pub tool: &'static str,
    /// Whether that succeeded.
    pub ok: bool,
    /// The tier of the card, for a submission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<Tier>,
}

/// The engine's reading of a message, and what was done about it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TriggerReply {
    /// The session.
    #[serde(rename = "sessionId")]
    pub session_id: String,
    /// The reading.
    #[serde(flatten)]
    pub assessment: Assessment,
    /// Whether the decision is `trigger`.
    pub should_trigger: bool,
    /// Whether this call activated the session.
    pub activated: bool,
    /// What follows.
    pub note: &'static str,
    /// What the activation did.
    pub executed: Vec<Executed>,
    /// The fields that the card now needs. Absent when an existing card kept the session as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_fields: Option<Vec<String>>,
    /// Whether the session has a card.
    pub has_card: bool,
    /// The fields that an activated session's card lacks.
    pub activation_pending: Vec<String>,
    /// Present when the message triggered, and was a question or a dry run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub execute_suppressed: bool,
    /// A warning, if `trigger-config.json` could not be used.
    pub findings: Vec<Finding>,
}

impl Tool for TriggerCheck {
    const NAME: &'static str = "flow_trigger_check";
    type Reply = TriggerReply;
}

impl Run<TriggerReply> for TriggerCheck {
    const EFFECT: Effect = Effect::Records;

    fn run(self, gate: &Gate) -> Result<TriggerReply> {
        need_text("message", &self.message)?;
        if self.complexity.is_some_and(|complexity| complexity < 0.0) {
            return Err(Error::new(
                Code::BadArgument,
                "complexity",
                "It is negative.",
                "Give 1 or more.",
            ));
        }
        // A server that its host started outside any project can still score a message.
        let here = match gate.locate(self.cwd.as_deref()) {
            Err(_) if self.cwd.is_none() => Location::default(),
            here => here?,
        };
        let mut ledger = gate.write(Channel::Agent)?;
        let is_dry = self.execute == Some(false);
        let triggered =
            ledger.trigger(self.message, self.complexity.unwrap_or(1.0), is_dry, here)?;
        ledger.commit()?;
        Ok(TriggerReply::new(gate, triggered, is_dry))
    }
}

impl TriggerReply {
    fn new(gate: &Gate, triggered: Triggered, is_dry: bool) -> Self {
        let Triggered { assessment, activated, session, warning } = triggered;
        let should_trigger = assessment.decision == Decision::Trigger;
        let execute_suppressed = should_trigger && (is_dry || assessment.read_only);
        let is_blocked_by_card = should_trigger && !execute_suppressed && !activated;
        let mut executed = Vec::new();
        if activated {
            executed.push(Executed { tool: AddUserMsg::NAME, ok: true, tier: None });
            let tier = Some(Tier::ReadOnly);
            executed.push(Executed { tool: SubmitRequirement::NAME, ok: true, tier });
        }

        let note = match assessment.decision {
            _ if activated => {
                "The gate is on. Submit a card with a scope, acceptance criteria and a verify command."
            }
            _ if is_blocked_by_card => "The session already has a card, which stays.",
            Decision::Trigger if is_dry => "A dry run: nothing was changed.",
            Decision::Trigger => "The message only asks a question, so the gate stays off.",
            Decision::Review => "It is unclear. Open a task if you are going to edit files.",
            _ => "Nothing was changed.",
        };
        let activation_pending = session.activation_pending();
        Self {
            session_id: gate.stream().label,
            assessment,
            should_trigger,
            activated,
            note,
            executed,
            pending_fields: (!is_blocked_by_card).then(|| activation_pending.clone()),
            has_card: session.card.is_some(),
            activation_pending,
            execute_suppressed,
            findings: Vec::from_iter(warning),
        }
    }
}
