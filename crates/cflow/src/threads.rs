//! Work that blocks, kept off the caller's runtime.

use cflow_core::{Code, Error, Result};
use tokio::runtime::Handle;

/// Runs `work` on a thread of the present runtime where it may block.
#[cfg(any(feature = "extract", feature = "flows"))]
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    blocking_on(&Handle::current(), work).await
}

/// Runs `work` on a thread of `runtime` where it may block.
pub(crate) async fn blocking_on<T: Send + 'static>(
    runtime: &Handle,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    match runtime.spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        Err(_) => {
            Err(Error::new(Code::Cancelled, "call", "The runtime is shutting down.", "Call again."))
        }
    }
}
