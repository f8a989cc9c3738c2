//! The assistant.

use std::sync::Arc;

use axum::Json;
use axum::http::Method;
use cflow::flows::{
    Ask, Attachment, CfDraft, FlowDraft, FlowSource, Proposal, Revision, Trace, Turn,
};
use cflow::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Id;
use crate::api::{Api, Nothing};
use crate::app::App;

pub(super) fn add(api: &mut Api) {
    api.route(
        Method::POST,
        "/flow-proposals",
        "Have a flow drafted and saved; a multipart form works too",
        propose,
    )
    .route(
        Method::POST,
        "/flow-agent/chat",
        "Ask about a draft, or for a revision, which is not saved",
        chat,
    )
    .route(
        Method::GET,
        "/agent-invocations/{id}",
        "Read the trace of one of the assistant's latest calls",
        invocation,
    );
}

/// What both calls of the assistant take.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Common {
    runtime_id: Option<String>,
    attachments: Vec<Attachment>,
    /// Any id, by which the call's trace can be read.
    invocation_id: Option<String>,
}

impl Common {
    /// Runs `call` on `ask`, and keeps its trace.
    async fn traced<T>(
        self,
        app: &App,
        mut ask: Ask,
        call: impl AsyncFnOnce(&Ask) -> Result<T>,
    ) -> Result<Json<T>> {
        (ask.runtime_id, ask.attachments) = (self.runtime_id, self.attachments);
        if let Some(id) = self.invocation_id.clone() {
            app.update_invocation(&id, |_| {});
            let app = app.clone();
            ask.listener =
                Some(Arc::new(move |trace| app.update_invocation(&id, |it| it.traces.push(trace))));
        }
        let result = call(&ask).await;
        self.invocation_id.iter().for_each(|id| app.update_invocation(id, |it| it.is_done = true));
        result.map(Json)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Goal {
    objective: String,
    #[serde(flatten)]
    common: Common,
}

async fn propose(app: App, _: Nothing, Goal { objective, common }: Goal) -> Result<Json<Proposal>> {
    let workspace = app.workspace.clone();
    common.traced(&app, Ask::new(objective), async move |ask| workspace.propose(ask).await).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Chat {
    message: String,
    flow_draft: FlowDraft,
    #[serde(default)]
    cf_drafts: Vec<CfDraft>,
    #[serde(default)]
    conversation: Vec<Turn>,
    /// What is selected on the canvas.
    selection: Option<Value>,
    /// The last check.
    check: Option<Value>,
    /// The run that is shown.
    run_detail: Option<Value>,
    #[serde(flatten)]
    common: Common,
}

async fn chat(app: App, _: Nothing, chat: Chat) -> Result<Json<Revision>> {
    let (mut ask, source) =
        (Ask::new(chat.message), FlowSource::new(chat.flow_draft, chat.cf_drafts));
    ask.conversation = chat.conversation;
    ask.context =
        json!({ "selection": chat.selection, "check": chat.check, "run": chat.run_detail });
    let workspace = app.workspace.clone();
    chat.common.traced(&app, ask, async move |ask| workspace.revise(&source, ask).await).await
}

#[derive(Serialize, JsonSchema)]
struct InvocationState {
    id: String,
    /// `running` or `completed`.
    status: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct InvocationTrace {
    invocation: InvocationState,
    events: Vec<Trace>,
}

async fn invocation(app: App, Id { id }: Id, _: Nothing) -> Result<Json<InvocationTrace>> {
    let next =
        "The server keeps the assistant's latest twenty. A step's trace is among its run's events.";
    let found = app
        .invocation(&id)
        .ok_or_else(|| Error::new(Code::NotFound, &id, "There is no such invocation.", next))?;
    let status = if found.is_done { "completed" } else { "running" };
    Ok(Json(InvocationTrace { invocation: InvocationState { id, status }, events: found.traces }))
}
