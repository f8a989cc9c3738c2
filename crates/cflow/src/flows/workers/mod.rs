//! Steps on other machines.
//!
//! A step travels as an *order*: one encrypted commit at one ref of a git remote. A queue carries
//! only a ticket, which names that ref and holds its key. The ref then moves from the order to a
//! worker's claim, and from that to the worker's answer. Each move demands the commit before it, so
//! an order is begun at most once whatever the queue does, and a worker whose ref the driver has
//! taken away can deliver nothing.

mod courier;
mod wire;
mod worker;

use std::time::Duration;

use cflow_core::{Code, Finding, Result};
use futures_util::future::BoxFuture;

pub(super) use self::courier::{Courier, News, Sent};
pub(super) use self::wire::{Answer, Errand, Order};
pub use self::worker::Worker;

/// What carries tickets to [`Worker`]s, such as the crate `cflow-temporal`. Tickets and replies are
/// short texts that it need not read. A server that does not answer is `WORKERS_UNREACHABLE`.
pub trait Queues: Send + Sync + 'static {
    /// The namespace that this process's settings name. A run keeps the one that it started with.
    fn namespace(&self) -> Result<String>;

    /// Has one worker [serve](Worker::serve) `post`, unless that is under way already.
    fn send<'a>(&'a self, post: Post<'a>) -> BoxFuture<'a, Result<()>>;

    /// How `post` stands, once it has ended or `wait` has passed.
    fn watch<'a>(&'a self, post: Post<'a>, wait: Duration) -> BoxFuture<'a, Result<Standing>>;

    /// Takes `post` off its queue, or tells its worker to stop.
    fn cancel<'a>(&'a self, post: Post<'a>) -> BoxFuture<'a, Result<()>>;

    /// Has one worker [greet](Worker::greet) `post`, even if all are busy. `None` if none does in a
    /// few seconds. Its queue may also be the [id](Worker::id) of one worker.
    fn greet<'a>(&'a self, post: Post<'a>) -> BoxFuture<'a, Result<Option<String>>>;
}

/// A ticket, and where it is to go.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Post<'a> {
    /// The address of the server.
    pub server: &'a str,
    /// The part of that server which has the queue.
    pub namespace: &'a str,
    /// The queue.
    pub queue: &'a str,
    /// Its name among all posts.
    pub id: &'a str,
    /// What the worker is given.
    pub ticket: &'a str,
    /// How long its worker may be silent before it counts as lost.
    pub patience: Duration,
}

/// How a [`Post`] stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// It waits for a worker.
    Queued,
    /// The worker of this name has it.
    Taken(String),
    /// A worker has ended it with this reply.
    Replied(String),
    /// It has ended without a reply, or the server does not know it.
    Gone,
}

/// Whether `finding` is about what stands between a step and its worker, and so may pass.
pub(super) fn is_about_workers(finding: &Finding) -> bool {
    use Code::{NoWorker, RemoteUnreachable, WorkerRefused, WorkersUnreachable};
    matches!(finding.code, WorkersUnreachable | RemoteUnreachable | NoWorker | WorkerRefused)
}
