//! The two activities that a worker serves. Their names stay the same in every version.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use cflow::Cancel;
use cflow::flows::Worker;
use temporalio_client::PendingActivityState;
use temporalio_sdk::activities::{ActivityContext, ActivityError, activities};

use crate::connection::in_time;

/// A cancel comes back with a heartbeat, so this is also how long one takes to arrive.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(1);
const CLAIM_CHECKS: Duration = Duration::from_secs(3);

pub(crate) struct Activities(pub(crate) Worker);

#[activities]
impl Activities {
    #[activity(name = "cflow.step")]
    pub(crate) async fn step(
        self: Arc<Self>,
        context: ActivityContext,
        ticket: String,
    ) -> Result<String, ActivityError> {
        let stop = Cancel::default();
        let stopping = async {
            until_unwanted(&self.0, &context, &ticket).await;
            stop.cancel();
            std::future::pending().await
        };
        tokio::select! {
            reply = self.0.serve(&ticket, stop.clone()) => Ok(reply),
            never = stopping => never,
            never = keep_beating(&context) => match never {},
        }
    }

    #[activity(name = "cflow.greeting")]
    pub(crate) async fn greeting(
        self: Arc<Self>,
        _context: ActivityContext,
        ticket: String,
    ) -> Result<String, ActivityError> {
        Ok(self.0.greet(&ticket))
    }
}

async fn keep_beating(context: &ActivityContext) -> Infallible {
    loop {
        tokio::time::sleep(HEARTBEAT / 2).await;
        // It fails only for details that cannot be encoded, and there are none.
        let _ = context.record_heartbeat(()).await;
    }
}

/// The SDK also cancels an activity that the server has timed out or forgotten, as after an outage.
/// That alone is no reason to stop a step half way.
async fn until_unwanted(worker: &Worker, context: &ActivityContext, ticket: &str) {
    context.cancelled().await;
    let id = context.info().activity_id.clone();
    let activity = context.client().get_activity_handle(Activities::step, id, None);
    let found = in_time("", activity.describe(Default::default())).await;
    if matches!(found, Ok(Ok(it)) if it.run_state() == PendingActivityState::CancelRequested) {
        return;
    }
    while worker.is_wanted(ticket).await {
        tokio::time::sleep(CLAIM_CHECKS).await;
    }
}

/// A worker polls `queue` only while it has room, so it is greeted on another.
pub(crate) fn greeting_queue(queue: &str) -> String {
    format!("{queue}/greetings")
}
