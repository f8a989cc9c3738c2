//! Asking for the control run to be waived.

use cflow_core::{Channel, Code, Error, Result};
use cflow_gate::session::Event;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sealed::Run;
use super::{Effect, Tool};
use crate::Gate;
use crate::gate::ledger::Stream;
use crate::gate::records::{BypassRequested, Remark};

/// Asks to waive the control run for one dispatch, when the user wants a change that no test can
/// show. The request is recorded and waives nothing until a person grants it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Bypass {
    /// True to ask, false to drop the bypass.
    pub on: bool,
    /// The user has asked for this. Needed with `on`.
    #[serde(default)]
    pub confirmed: bool,
    /// Why.
    #[serde(default)]
    pub reason: String,
}

impl Bypass {
    /// Asks for a bypass that the user wants for `reason`.
    pub fn request(reason: impl Into<String>) -> Self {
        Self { on: true, confirmed: true, reason: reason.into() }
    }

    /// Drops the bypass.
    pub fn off() -> Self {
        Self { on: false, confirmed: false, reason: String::new() }
    }
}

/// Where the bypass stands.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BypassReply {
    /// Whether one is asked for.
    pub bypass: bool,
    /// Whether a person has granted it.
    pub granted: bool,
    /// Why.
    pub reason: String,
    /// What follows.
    pub note: &'static str,
}

impl Tool for Bypass {
    const NAME: &'static str = "flow_bypass";
    type Reply = BypassReply;
}

impl Run<BypassReply> for Bypass {
    const EFFECT: Effect = Effect::Records;

    fn run(self, gate: &Gate) -> Result<BypassReply> {
        let stream = gate.stream();
        let mut ledger = gate.write(Channel::Agent)?;
        let mut session = ledger.own_session()?;
        let root = session.need_card()?.card.env.root.clone();
        if self.on && !self.confirmed {
            drop(ledger);
            let next = "Ask the user, then call again with `confirmed: true`.";
            let refusal = Error::new(
                Code::ConfirmationRequired,
                "confirmed",
                "A bypass needs the user's word.",
                next,
            );
            return gate.refused(Remark::BypassDenied, Err(refusal));
        }
        if !self.on {
            ledger.record(&stream, &mut session, &Event::BypassOff)?;
        } else if !session.bypass.as_ref().is_some_and(|bypass| bypass.granted) {
            ledger.record(&stream, &mut session, &Event::BypassOn { reason: self.reason })?;
            let in_tree = Stream::of_tree(&root).by(&stream);
            ledger.add(&in_tree, &BypassRequested { root, session: stream })?;
        }
        ledger.commit()?;
        let note = match &session.bypass {
            None => "The whole proof applies.",
            Some(bypass) if bypass.granted => {
                "A person has waived the control run for one dispatch. Scope and tests still apply."
            }
            Some(_) => {
                "Recorded. It waives nothing until the user grants it with `cflow-cli approve`."
            }
        };
        let (granted, reason) =
            session.bypass.map(|it| (it.granted, it.reason)).unwrap_or_default();
        Ok(BypassReply { bypass: self.on, granted, reason, note })
    }
}
