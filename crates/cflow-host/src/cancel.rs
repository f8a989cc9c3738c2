//! The one switch that stops work, whether that blocks or awaits.

use cflow_core::{Code, Error, Result};
use tokio_util::sync::CancellationToken;

/// Asks work that is under way to stop. Clones share one switch.
#[derive(Clone, Debug, Default)]
pub struct Cancel(CancellationToken);

impl Cancel {
    /// Stops the work, and its child processes.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether the work is to stop.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// An error once the work is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            let message = "The call was cancelled.";
            return Err(Error::new(Code::Cancelled, "call", message, "Call again."));
        }
        Ok(())
    }

    /// Completes once the work is cancelled.
    pub async fn cancelled(&self) {
        self.0.cancelled().await;
    }

    /// The result of `work`, or `None` if it is cancelled first.
    pub async fn run_until_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.0.run_until_cancelled(work).await
    }

    /// A switch for a part of the work. It follows this one, and can be thrown alone.
    #[must_use]
    pub fn child(&self) -> Self {
        Self(self.0.child_token())
    }

    /// Cancels the work when the value that this returns is dropped.
    #[must_use]
    pub fn cancel_on_drop(&self) -> impl Send + Sync + use<> {
        self.0.clone().drop_guard()
    }
}
