//! The gate inside an agent's host: it hears prompts, denies writes, and sends an agent back.

mod edit;
mod notices;
mod prompt;
mod stop;

use cflow_core::{Channel, Code, Result, SessionId};
use cflow_gate::hook::{Decision, HookCall, Moment};
use cflow_host::{Location, variable};

#[cfg(feature = "hosts")]
pub(crate) use self::prompt::checks_every_turn;
use super::Gate;

/// Whether hooks act in this process. They do not with `CFLOW_HOOKS=off`, nor in an agent that
/// cflow started, whose work its flow judges.
pub fn hooks_are_on() -> bool {
    variable("CFLOW_AGENT").is_none() && variable("CFLOW_HOOKS").is_none_or(|it| it != "off")
}

impl Gate {
    /// Decides one call of a host's hook. For a stop, that may run the proof.
    pub async fn hook(&self, call: &HookCall) -> Result<Decision> {
        let conversation: Option<SessionId> =
            call.conversation.as_ref().and_then(|it| it.parse().ok());
        let gate = Self { caller: Channel::Hook, ..self.session(conversation.unwrap_or_default()) };
        let HookCall { folder, moment, .. } = call.clone();
        gate.blocking(move |gate| {
            let folder = folder.as_deref();
            match moment {
                Moment::Edit(paths) => gate.guard_writes(folder, &paths),
                Moment::Prompt(Some(text)) => {
                    gate.in_project(folder, |here| gate.record_prompt(here, &text))
                }
                Moment::Stop { message, .. } => {
                    gate.in_project(folder, |here| gate.end_turn(here, message.as_deref()))
                }
                _ => Ok(Decision::Allow),
            }
        })
        .await
    }

    /// People also talk to agents in their home folder, where there is nothing to guard.
    fn in_project(
        &self,
        folder: Option<&str>,
        decide: impl FnOnce(&Location) -> Result<Decision>,
    ) -> Result<Decision> {
        match self.locate(folder) {
            Err(error) if error.code() == Code::BadFolder => Ok(Decision::Allow),
            here => decide(&here?),
        }
    }
}
