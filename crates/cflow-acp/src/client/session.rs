//! One session, from the handshake to the answer.

use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    CancelNotification, ContentBlock, Implementation, InitializeRequest, NewSessionRequest,
    NewSessionResponse, PromptRequest, SessionConfigOptionCategory, SessionConfigValueId,
    SessionId, SetSessionConfigOptionRequest, SetSessionModeRequest, StopReason, TextContent,
};
use agent_client_protocol::{
    Agent, Error, UntypedMessage, is_connection_terminated, is_incoming_transport_closed,
};
use cflow_core::Code;
use cflow_core::{EffectState, StepError};
use serde_json::{Value, json};

use super::Purpose;
use super::watch::Watch;
use crate::assignment::untouched;
use crate::trace::clip;
use crate::{Assignment, Trace};

/// The slowest agent that was tried takes six seconds on an idle machine.
const HANDSHAKE_LIMIT: Duration = Duration::from_secs(90);
/// Codex ends a turn as if all were well, with its provider's refusal as the text.
const MAX_REFUSAL_BYTES: usize = 600;

pub(super) struct Session<'a> {
    pub(super) assignment: &'a Assignment,
    pub(super) watch: &'a Watch,
    pub(super) connection: ConnectionTo<Agent>,
}

/// Why a session ended without an answer.
enum Fault {
    /// The agent has gone, or is to be stopped.
    Lost,
    Failed(StepError),
}

impl Session<'_> {
    /// `None` if the agent went away.
    pub(super) async fn serve(self, purpose: Purpose<'_>) -> Option<Result<Value, StepError>> {
        match self.converse(purpose).await {
            Ok(answer) => Some(Ok(answer)),
            Err(Fault::Failed(error)) => Some(Err(error)),
            Err(Fault::Lost) => None,
        }
    }

    async fn converse(&self, purpose: Purpose<'_>) -> Result<Value, Fault> {
        let opening = tokio::time::timeout(HANDSHAKE_LIMIT, self.open());
        let (id, version) = self
            .watch
            .cut_off
            .run_until_cancelled(opening)
            .await
            .ok_or(Fault::Lost)?
            .map_err(|_| {
                let next = "Check that its command speaks the Agent Client Protocol.";
                Fault::Failed(untouched(
                    StepError::new(Code::AgentCrashed, "The agent did not open a session.", next)
                        .with_variant("session-not-opened"),
                ))
            })??;
        let Purpose::Work(prompt, examiner) = purpose else { return Ok(version.into()) };
        let said = self.turn(&id, prompt).await?;
        let fault = match examiner.read(&said) {
            Ok(answer) => return Ok(answer),
            Err(fault) => fault,
        };
        if let Some(refusal) =
            self.assignment.refusal(&said).filter(|_| said.len() < MAX_REFUSAL_BYTES)
        {
            return Err(Fault::Failed(refusal.with_effects(self.watch.effects(true))));
        }
        self.watch.trace(Trace::repair(&fault));
        let said = self.turn(&id, examiner.repair(&fault)).await?;
        examiner
            .read(&said)
            .map_err(|error| Fault::Failed(error.with_effects(EffectState::Committed)))
    }

    /// Returns the session, and the agent's version.
    async fn open(&self) -> Result<(SessionId, Option<String>), Fault> {
        // No file system and no terminal is offered: agents write by themselves all the same.
        let hello = InitializeRequest::new(ProtocolVersion::V1)
            .client_info(Implementation::new("cflow", env!("CARGO_PKG_VERSION")));
        let agent =
            self.connection.send_request(hello).block_task().await.map_err(|it| self.fault(it))?;
        let session =
            self.connection.send_request(NewSessionRequest::new(self.assignment.folder.clone()));
        let session = session.block_task().await.map_err(|it| self.fault(it))?;
        self.choose_mode(&session).await.map_err(|it| self.fault(it))?;
        if let Some(model) = self.assignment.model() {
            self.choose_model(&session, model).await.map_err(|error| {
                let message = format!(
                    "The agent does not take the model `{model}`: {}",
                    clip(&error.message, 300)
                );
                Fault::Failed(untouched(
                    StepError::new(Code::AgentFailed, message, "Name a model that it offers.")
                        .with_variant("model-refused")
                        .with_field("model", model)
                        .with_field("said", clip(&error.message, 300))
                        .permanent(),
                ))
            })?;
        }
        Ok((session.session_id, agent.agent_info.map(|info| info.version)))
    }

    async fn choose_mode(&self, session: &NewSessionResponse) -> Result<(), Error> {
        let modes = &self.assignment.profile.manifest.modes;
        let wanted = match (self.assignment.confinement.has_sandbox(), self.assignment.may_write())
        {
            (true, _) => &modes.sandboxed,
            (false, false) => &modes.read,
            (false, true) => &modes.write,
        };
        let mut offered = session.modes.iter().flat_map(|modes| &modes.available_modes);
        let Some(mode) = offered.find(|mode| wanted.as_deref() == Some(&*mode.id.0)) else {
            return Ok(());
        };
        let request = SetSessionModeRequest::new(session.session_id.clone(), mode.id.clone());
        self.connection.send_request(request).block_task().await.map(drop)
    }

    async fn choose_model(&self, session: &NewSessionResponse, model: &str) -> Result<(), Error> {
        let id = session.session_id.clone();
        let mut options = session.config_options.iter().flatten();
        match options.find(|option| option.category == Some(SessionConfigOptionCategory::Model)) {
            Some(option) => {
                let request = SetSessionConfigOptionRequest::new(
                    id,
                    option.id.clone(),
                    SessionConfigValueId::new(model),
                );
                self.connection.send_request(request).block_task().await.map(drop)
            }
            // Gemini has only the method that came before config options.
            None => {
                let request = UntypedMessage::new(
                    "session/set_model",
                    json!({ "sessionId": id, "modelId": model }),
                )?;
                self.connection.send_request(request).block_task().await.map(drop)
            }
        }
    }

    /// Sends `prompt`, and returns what the agent said.
    async fn turn(&self, id: &SessionId, prompt: String) -> Result<String, Fault> {
        self.watch.begin_turn();
        let request =
            PromptRequest::new(id.clone(), vec![ContentBlock::Text(TextContent::new(prompt))]);
        let mut reply = std::pin::pin!(self.connection.send_request(request).block_task());
        let reply = match self.watch.cut_off.run_until_cancelled(&mut reply).await {
            Some(reply) => reply,
            None => {
                let _ = self.connection.send_notification(CancelNotification::new(id.clone()));
                reply.await
            }
        };
        let reply = reply.map_err(|error| self.fault(error))?;
        let said = self.watch.end_turn(reply.usage.map(|usage| usage.total_tokens));
        self.watch.trace(Trace::answer(&said));
        let next = "`cflow-cli runs show --events` has its trace. Check the step's `effects`.";
        let failed =
            |reason: &str| StepError::new(Code::AgentFailed, format!("The agent {reason}."), next);
        let error = match reply.stop_reason {
            StopReason::EndTurn => return Ok(said),
            StopReason::Refusal => failed("refused the task").with_variant("agent-refused"),
            StopReason::Cancelled => failed("gave up, as some do when a permission is denied")
                .with_variant("agent-gave-up"),
            _ => failed("ran into a limit of its own").with_variant("agent-at-limit"),
        };
        Err(Fault::Failed(error.with_effects(EffectState::Started)))
    }

    fn fault(&self, error: Error) -> Fault {
        if is_incoming_transport_closed(&error) || is_connection_terminated(&error) {
            return Fault::Lost;
        }
        let meaning = match i32::from(error.code) {
            -32000 | 401 if !error.message.contains("Authentication required") => {
                "Authentication required. "
            }
            429 => "Too many requests. ",
            _ => "",
        };
        let text = format!(
            "{meaning}{} {}",
            error.message,
            error.data.map(|data| data.to_string()).unwrap_or_default()
        );
        Fault::Failed(match self.assignment.refusal(&text) {
            Some(refusal) => {
                self.watch.void_turn();
                refusal.with_effects(self.watch.effects(true))
            }
            None => {
                let message = format!("The agent reported an error: {}", clip(&text, 1000));
                let next = format!(
                    "Run `cflow-cli agents check {}`.",
                    self.assignment.profile.manifest.id
                );
                StepError::new(Code::AgentFailed, message, next)
                    .with_variant("agent-error")
                    .with_field("said", clip(&text, 1000))
                    .with_effects(self.watch.effects(false))
            }
        })
    }
}
