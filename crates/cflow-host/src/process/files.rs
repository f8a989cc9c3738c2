//! Keeps the steps of one process within its limit of open files.

use std::sync::LazyLock;

use tokio::sync::{Semaphore, SemaphorePermit};

/// Pipes, a lock, and the handles of a shell and of its warden.
const FILES_PER_STEP: u64 = 8;
/// For the stores, snapshots and connections.
const RESERVED: u64 = 128;
/// Enough for the most steps that a flow may run at once. macOS refuses more.
const WANTED: u64 = 10_240;

static ROOM: LazyLock<Semaphore> = LazyLock::new(|| {
    let steps = raise_limit().saturating_sub(RESERVED) / FILES_PER_STEP;
    Semaphore::new(steps.clamp(1, WANTED) as usize)
});

/// Waits until one more step can have the files that its process needs.
pub async fn room_for_a_process() -> Option<SemaphorePermit<'static>> {
    ROOM.acquire().await.ok()
}

/// Raises the soft limit as far as is wanted and allowed, and returns it.
#[cfg(unix)]
fn raise_limit() -> u64 {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let soft = current.unwrap_or(WANTED);
    let raised = WANTED.min(maximum.unwrap_or(WANTED));
    if soft < raised
        && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok()
    {
        return raised;
    }
    soft
}

#[cfg(not(unix))]
fn raise_limit() -> u64 {
    WANTED
}
