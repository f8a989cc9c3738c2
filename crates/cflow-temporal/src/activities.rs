//! The two activities that a worker serves. Their names stay the same in every version.

use std::sync::Arc;
use std::time::Duration;

use cflow::Cancel;
use cflow::flows::Worker;
use temporalio_sdk::activities::{ActivityContext, ActivityError, activities};

/// A cancel comes back with a heartbeat, so this is also how long one takes to arrive.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(1);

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
        let mut serving = std::pin::pin!(self.0.serve(&ticket, stop.clone()));
        loop {
            tokio::select! {
                reply = &mut serving => return Ok(reply),
                () = context.cancelled(), if !stop.is_cancelled() => stop.cancel(),
                // It fails only for details that cannot be encoded, and there are none.
                () = tokio::time::sleep(HEARTBEAT / 2) => drop(context.record_heartbeat(()).await),
            }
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

/// A worker polls `queue` only while it has room, so it is greeted on another.
pub(crate) fn greeting_queue(queue: &str) -> String {
    format!("{queue}/greetings")
}
