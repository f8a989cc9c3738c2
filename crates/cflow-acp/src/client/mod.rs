//! The ACP client: a fresh process and session for each piece of work.

mod permission;
mod session;
mod watch;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::v1::schema::{
    RequestPermissionRequest, RequestPermissionResponse, SessionNotification,
};
use agent_client_protocol::{Client, on_receive_notification, on_receive_request};
use cflow_core::Code;
use cflow_core::{EffectState, StepError};
use serde_json::Value;

use self::session::Session;
use self::watch::Watch;
use crate::assignment::{Examiner, stopped};
use crate::trace::clip;
use crate::{Assignment, Trace, TraceKind};

/// How long an agent has to answer a cancel, or to have its last words read after it has ended.
const LAST_WORDS: Duration = Duration::from_millis(700);

/// What a session is opened for.
enum Purpose<'a> {
    /// Only to see that it can be. The result is the agent's version.
    Probe,
    Work(String, &'a Examiner<'a>),
}

pub(crate) async fn ask(
    assignment: &Assignment,
    prompt: String,
    examiner: &Examiner<'_>,
) -> Result<Value, StepError> {
    connect(assignment, Purpose::Work(prompt, examiner)).await
}

/// Opens a session, sends no prompt, and returns the agent's version if it gave one.
pub(crate) async fn probe(assignment: &Assignment) -> Result<Option<String>, StepError> {
    Ok(connect(assignment, Purpose::Probe).await?.as_str().map(Into::into))
}

async fn connect(assignment: &Assignment, purpose: Purpose<'_>) -> Result<Value, StepError> {
    let (launch, _temporary) = assignment.launch(&assignment.profile.manifest.args)?;
    let (mut process, stdin, stdout) =
        launch.start().map_err(|error| assignment.cannot_start(&error))?;
    let watch = Arc::new(Watch::new(assignment));
    let (listener, judge) = (Arc::clone(&watch), Arc::clone(&watch));
    let conversation = Client
        .v1()
        .on_receive_notification(
            async move |notice: SessionNotification, _| {
                listener.update(notice.update);
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, _| {
                responder.respond(RequestPermissionResponse::new(judge.decide(request)))
            },
            on_receive_request!(),
        )
        .connect_with(wire::transport(stdin, stdout, Arc::clone(&watch)), async |connection| {
            Ok(Session { assignment, watch: &watch, connection }.serve(purpose).await)
        });
    let given_up = async {
        // A child of the agent may hold its pipes open, so their end is not enough to wait for.
        watch.cut_off.run_until_cancelled(process.exited()).await;
        tokio::time::sleep(LAST_WORDS).await;
    };
    let outcome = tokio::select! {
        outcome = conversation => outcome.ok().flatten(),
        () = given_up => None,
    };
    process.stop().await;
    watch.end_turn(None);
    let error = match outcome {
        _ if watch.cut_off.is_cancelled() => {
            watch.fault().unwrap_or_else(stopped).with_effects(watch.effects(false))
        }
        Some(Ok(answer)) => return Ok(answer),
        Some(Err(error)) => error,
        None => crashed(
            assignment,
            process.wait().await,
            &process.stderr_tail().await,
            watch.effects(false),
        ),
    };
    watch.trace(Trace::new(TraceKind::Error, &error.message).error(&error));
    Err(error)
}

fn crashed(
    assignment: &Assignment,
    status: i32,
    complaint: &str,
    effects: EffectState,
) -> StepError {
    let last_lines: Vec<_> = complaint.lines().rev().take(8).collect();
    let last_lines: Vec<_> = last_lines.into_iter().rev().collect();
    let message = format!(
        "The agent ended with status {status} before it had answered. {}",
        clip(&last_lines.join("\n"), 2000)
    );
    let next = format!(
        "Run `cflow-cli agents check {}`. If the sandbox denied it a folder of its own, add that to `statePaths`.",
        assignment.profile.manifest.id
    );
    StepError::new(Code::AgentCrashed, message.trim_end(), next)
        .with_variant("agent-ended-early")
        .with_field("status", status)
        .with_field("said", clip(&last_lines.join("\n"), 2000))
        .with_effects(effects)
}
