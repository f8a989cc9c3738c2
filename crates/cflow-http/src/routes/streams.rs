//! Server-sent events. A stream sleeps until something is written, and then reads only what is new.

use std::convert::Infallible;
use std::time::Duration;

use axum::http::Method;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use cflow::Result;
use futures_util::stream::{self, Stream, StreamExt};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::api::{Api, Nothing, Reply};
use crate::app::App;

/// A slow client holds no more than this many events in the server.
const BATCH: u32 = 200;
/// What is written in this time is sent together.
const PAUSE: Duration = Duration::from_millis(25);
const WORKSPACE_PAUSE: Duration = Duration::from_millis(300);

pub(super) fn add(api: &mut Api) {
    api.route(
        Method::GET,
        "/events",
        "Hear `{type: \"runs\"}` when the workspace changes, whichever process changed it",
        workspace,
    )
    .route(Method::GET, "/runs/{id}/events", "Follow a run's ledger to its end", run)
    .route(
        Method::GET,
        "/agent-invocations/{id}/events",
        "Follow the assistant's trace, up to the event `complete`",
        invocation,
    );
}

struct Events(Response);

impl Events {
    fn new(batches: impl Stream<Item = Vec<Event>> + Send + 'static) -> Self {
        // Some clients report nothing until the first bytes of the body.
        let events = stream::once(async { vec![Event::default().comment("")] })
            .chain(batches)
            .flat_map(stream::iter);
        Self(
            Sse::new(events.map(Ok::<_, Infallible>))
                .keep_alive(KeepAlive::default())
                .into_response(),
        )
    }
}

impl Reply for Events {
    fn respond(self) -> Response {
        self.0
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "description": "Messages whose data is JSON.", "content": { "text/event-stream": { "schema": { "type": "string" } } } })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Follow {
    id: String,
    /// The number of the last event that was received. The header `Last-Event-ID` sets it too.
    #[serde(default)]
    last_event_id: u64,
}

async fn next_change(changes: &mut watch::Receiver<()>, pause: Duration) -> Option<()> {
    changes.changed().await.ok()?;
    tokio::time::sleep(pause).await;
    changes.mark_unchanged();
    Some(())
}

fn numbered(number: u64, data: &Value) -> Event {
    Event::default().id(number.to_string()).data(data.to_string())
}

async fn workspace(app: App, _: Nothing, _: Nothing) -> Result<Events> {
    Ok(Events::new(stream::unfold(app.subscribe(), async |mut changes| {
        next_change(&mut changes, WORKSPACE_PAUSE).await?;
        Some((vec![Event::default().data(json!({ "type": "runs" }).to_string())], changes))
    })))
}

async fn run(app: App, Follow { id, last_event_id }: Follow, _: Nothing) -> Result<Events> {
    let (changes, id) = (app.subscribe(), app.workspace.glance(&id).await?.run_id);
    Ok(Events::new(stream::unfold(
        (app, id, changes, last_event_id),
        async |(app, id, mut changes, sent)| {
            loop {
                let run = app.workspace.glance(&id).await.ok()?;
                if sent < run.event_count.into() {
                    let events = app
                        .workspace
                        .events(&id, sent, BATCH)
                        .await
                        .ok()
                        .filter(|it| !it.is_empty())?;
                    let batch = events
                        .iter()
                        .zip(sent + 1..)
                        .map(|(event, number)| numbered(number, event))
                        .collect();
                    return Some((batch, (app, id, changes, sent + events.len() as u64)));
                } else if run.status.is_final() {
                    return None;
                }
                next_change(&mut changes, PAUSE).await?;
            }
        },
    )))
}

/// The invocation need not have begun: a client opens this before it asks the assistant.
async fn invocation(app: App, Follow { id, last_event_id }: Follow, _: Nothing) -> Result<Events> {
    Ok(Events::new(stream::unfold(
        Some((app.subscribe(), app, id, last_event_id)),
        async |state| {
            let (mut changes, app, id, sent) = state?;
            loop {
                let (traces, is_done) =
                    app.invocation(&id).map(|it| (it.traces, it.is_done)).unwrap_or_default();
                let fresh = traces.iter().zip(1..).filter(|(_, number)| *number > sent);
                let mut batch: Vec<_> =
                    fresh.map(|(trace, number)| numbered(number, &json!(trace))).collect();
                batch.extend(is_done.then(|| Event::default().event("complete").data("{}")));
                if !batch.is_empty() {
                    return Some((
                        batch,
                        (!is_done).then_some((changes, app, id, traces.len() as u64)),
                    ));
                }
                next_change(&mut changes, PAUSE).await?;
            }
        },
    )))
}
