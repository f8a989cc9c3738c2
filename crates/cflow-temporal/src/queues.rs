//! The driver's side: each ticket is one standalone activity.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use cflow::flows::{Post, Queues, Standing};
use cflow::{Error, Result};
use futures::future::BoxFuture;
use temporalio_client::errors::{
    ActivityInteractionError, ActivityResultError, StartActivityError,
};
use temporalio_client::{ActivityIdConflictPolicy, ActivityStartOptions, Client};
use temporalio_common::RetryPolicy;
use tokio::sync::Mutex;

use crate::activities::{Activities, greeting_queue};
use crate::connection::{connect, in_time, unreachable};
use crate::default_name;

/// Temporal demands a limit. A step's own are kept by its worker.
const STEP_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);
const GREETING_LIMIT: Duration = Duration::from_secs(5);
/// A greeting may go to a worker that has just been cut off. Then another gets it.
const GREETING_TRY_LIMIT: Duration = Duration::from_secs(2);

/// Queues on Temporal servers, each of which is connected to when a run first needs it.
#[derive(Default)]
pub struct Temporal {
    /// By server and namespace.
    clients: Mutex<BTreeMap<(String, String), Client>>,
}

impl Temporal {
    async fn client(&self, post: Post<'_>) -> Result<Client> {
        let key = (post.server.to_owned(), post.namespace.to_owned());
        if let Some(client) = self.clients.lock().await.get(&key) {
            return Ok(client.clone());
        }
        let client = connect(post.server, post.namespace, &default_name()).await?;
        Ok(self.clients.lock().await.entry(key).or_insert(client).clone())
    }
}

impl Queues for Temporal {
    fn namespace(&self) -> Result<String> {
        crate::namespace()
    }

    fn send<'a>(&'a self, post: Post<'a>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let client = self.client(post).await?;
            let options =
                ActivityStartOptions::with_start_to_close_timeout(post.queue, post.id, STEP_LIMIT)
                    .heartbeat_timeout(post.patience)
                    .retry_policy(RetryPolicy::builder().maximum_attempts(1).build())
                    .id_conflict_policy(ActivityIdConflictPolicy::UseExisting)
                    .build();
            let start = client.start_activity(Activities::step, post.ticket.to_owned(), options);
            in_time(post.server, start).await?.map(drop).map_err(|it| not_started(post, it))
        })
    }

    fn watch<'a>(&'a self, post: Post<'a>, wait: Duration) -> BoxFuture<'a, Result<Standing>> {
        Box::pin(async move {
            let client = self.client(post).await?;
            let activity = client.get_activity_handle(Activities::step, post.id, None);
            if let Ok(ended) = tokio::time::timeout(wait, activity.result()).await {
                return Ok(reply(post, ended)?.map_or(Standing::Gone, Standing::Replied));
            }
            match in_time(post.server, activity.describe(Default::default())).await? {
                // The SDK's own getter has its test the wrong way round.
                Ok(found) => Ok(match found.raw_info().last_worker_identity.as_str() {
                    "" => Standing::Queued,
                    worker => Standing::Taken(worker.into()),
                }),
                Err(error) => unless_unknown(post, error).map(|()| Standing::Gone),
            }
        })
    }

    fn cancel<'a>(&'a self, post: Post<'a>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let client = self.client(post).await?;
            let activity = client.get_activity_handle(Activities::step, post.id, None);
            let asked = in_time(post.server, activity.cancel(Default::default())).await?;
            asked.or_else(|error| unless_unknown(post, error))
        })
    }

    fn greet<'a>(&'a self, post: Post<'a>) -> BoxFuture<'a, Result<Option<String>>> {
        Box::pin(async move {
            let client = self.client(post).await?;
            let limits = temporalio_common::ActivityCloseTimeouts::ScheduleAndStartToClose {
                schedule_to_close: GREETING_LIMIT,
                start_to_close: GREETING_TRY_LIMIT,
            };
            let options = ActivityStartOptions::new(greeting_queue(post.queue), post.id, limits);
            let start = client.start_activity(
                Activities::greeting,
                post.ticket.to_owned(),
                options.build(),
            );
            let activity =
                in_time(post.server, start).await?.map_err(|it| not_started(post, it))?;
            reply(post, in_time(post.server, activity.result()).await?)
        })
    }
}

/// `None` if the activity timed out, was cancelled, or is not known.
fn reply(post: Post, ended: Result<String, ActivityResultError>) -> Result<Option<String>> {
    match ended {
        Ok(reply) => Ok(Some(reply)),
        Err(ActivityResultError::Rpc(status)) => Err(failed(post, status.message())),
        Err(_) => Ok(None),
    }
}

fn unless_unknown(post: Post, error: ActivityInteractionError) -> Result<()> {
    match error {
        ActivityInteractionError::NotFound(_) => Ok(()),
        ActivityInteractionError::Rpc(status) => Err(failed(post, status.message())),
        error => Err(failed(post, error)),
    }
}

fn not_started(post: Post, error: StartActivityError) -> Error {
    match error {
        StartActivityError::Rpc(status) => failed(post, status.message()),
        error => failed(post, error),
    }
}

fn failed(post: Post, cause: impl Display) -> Error {
    unreachable(post.server, cause)
}
