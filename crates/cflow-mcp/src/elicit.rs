//! Puts a hold to the person through the host, where the host offers that.
//!
//! Before 2026-07-28 the server asks and waits. From then on it answers "input required", and the
//! host repeats the call with the person's reply. Either way the reply comes from the host's own
//! dialog; nothing in a tool's arguments can stand for it.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use cflow::tools::{Answer, Bypass, Finish, GiveVerdict, Spec, Tool};
use cflow::{Channel, Code, Question, SessionId, Severity};
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    InputRequest, InputRequiredResult,
};
use rmcp::service::RequestContext;
use serde_json::{Value, json};

use crate::jobs::with_gate;

const FIELD: &str = "approve";
/// A dialog is no place for a longer diff, and a person must not approve what they cannot see.
const MAX_DIFF_BYTES: usize = 32 << 10;

/// What became of asking.
pub(crate) enum Asked {
    /// This answer stands: there was nothing to ask, nobody to ask, or they said no.
    Settled(Answer),
    /// The host is to ask, and call again.
    Pending(InputRequiredResult),
    /// The person said yes, so the call may now succeed.
    Released,
}

struct Open {
    session: SessionId,
    /// The work tree that the answer is about, which need not be the server's.
    root: String,
    question: Question,
    answer: Answer,
}

/// The questions that a host has been given and has not answered.
#[derive(Default)]
pub(crate) struct Questions(Mutex<HashMap<String, Open>>);

impl Questions {
    pub(crate) async fn ask_if_held(
        &self,
        spec: &Spec,
        arguments: &Value,
        answer: Answer,
        context: &RequestContext<RoleServer>,
    ) -> Asked {
        let elicitation = context.client_capabilities().and_then(|it| it.elicitation);
        let wants_bypass = spec.name == Bypass::NAME
            && answer.json["bypass"] == true
            && answer.json["granted"] == false;
        let is_held = [GiveVerdict::NAME, Finish::NAME].contains(&spec.name)
            && answer.severity == Some(Severity::Hold);
        if !(wants_bypass || is_held) || !elicitation.is_some_and(|it| it.supports_form()) {
            return Asked::Settled(answer);
        }
        let session = spec.session_in(arguments).ok().flatten().unwrap_or_default();
        let Ok((root, _)) = with_gate(async |gate| spec.subject(gate, arguments).await).await
        else {
            return Asked::Settled(answer);
        };
        let Some(question) = question(session.clone(), &root, wants_bypass).await else {
            return Asked::Settled(answer);
        };
        let Ok(form) = form(&question) else { return Asked::Settled(answer) };
        let open = Open { session, root, question, answer };

        if context.protocol_version().is_none_or(|version| version.has_initialize()) {
            return open.settle(context.peer.create_elicitation(form).await.ok()).await;
        }
        let state = open.question.id().to_string();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(state.clone(), open);
        let requests = [(FIELD.to_owned(), InputRequest::Elicitation(ElicitRequest::new(form)))];
        Asked::Pending(InputRequiredResult::new(Some(requests.into()), Some(state)))
    }

    /// Takes the person's reply from a repeated call; `None` if `request` is not one.
    pub(crate) async fn resume(&self, request: &CallToolRequestParams) -> Option<Asked> {
        let open = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .remove(request.request_state.as_ref()?)?;
        let reply = request.input_responses.as_ref().and_then(|replies| replies.get(FIELD));
        Some(open.settle(reply.and_then(|reply| serde_json::from_value(reply.clone()).ok())).await)
    }
}

impl Open {
    async fn settle(self, reply: Option<ElicitResult>) -> Asked {
        let content = reply
            .filter(|reply| reply.action == ElicitationAction::Accept)
            .and_then(|reply| reply.content);
        if !content.is_some_and(|content| content[FIELD] == true) {
            return Asked::Settled(self.answer);
        }
        let approve = async |gate: &cflow::Gate| {
            gate.session(self.session)
                .in_folder(self.root)
                .approve(self.question, Channel::Elicitation)
                .await
        };
        with_gate(approve)
            .await
            .map_or_else(|error| Asked::Settled(Answer::refusal(&error)), |()| Asked::Released)
    }
}

/// The session's request for a bypass, or else its other holds.
async fn question(session: SessionId, root: &str, wants_bypass: bool) -> Option<Question> {
    let mut question =
        with_gate(async |gate| gate.session(session).in_folder(root).question().await)
            .await
            .ok()??;
    question.findings.retain(|it| {
        it.severity == Severity::Hold && (it.code == Code::BypassRequested) == wants_bypass
    });
    if wants_bypass {
        question.diff.clear();
    }
    Some(question).filter(|it| !it.findings.is_empty() && it.diff.len() <= MAX_DIFF_BYTES)
}

fn form(question: &Question) -> serde_json::Result<ElicitRequestParams> {
    let mut message = format!("cflow needs your decision on the task \"{}\".\n", question.goal);
    for finding in &question.findings {
        let _ = write!(message, "\n{finding}");
    }
    if !question.diff.is_empty() {
        let _ = write!(message, "\n\n{}", question.diff);
    }
    let field = json!({ "type": "boolean", "title": "Approve exactly this", "default": false });
    let schema = json!({ "type": "object", "properties": { FIELD: field }, "required": [FIELD] });
    Ok(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message,
        requested_schema: serde_json::from_value(schema)?,
    })
}
