//! The one trait through which a driver reaches steps, and all that stands behind it.

mod agent;
mod aside;
mod away;
mod bench;
mod branch;
mod builtin;
mod calling_off;
mod copies;
mod delivery;
#[cfg(feature = "extract")]
mod documents;
mod gated;
mod guarded;
mod job;
mod link;
mod message;
mod perform;
mod preview;
mod refusal;
mod request;
mod review;
mod site;
mod subflow;
mod tester;
mod tree_lock;
mod waiting;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cflow_compiler::EffectType;
use cflow_core::Confinement;
use cflow_engine::{Fact, StepError, Usage};
use cflow_host::Cancel;
use futures_util::future::BoxFuture;
use serde_json::Value;

pub(super) use self::bench::Bench;
pub(super) use self::builtin::demo;
pub(super) use self::job::{Job, List};
pub(super) use self::link::{Link, Message};
pub(super) use self::request::StepRequest;
pub(super) use self::site::Site;
pub(super) use self::subflow::{Outer, Round};
use super::{Trace, TraceKind};

/// The time limit of a try for which neither the step nor its agent names one.
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(3600);

/// Does the work of steps. Commands and agents are executors too, and so is any `async` closure
/// that takes a [`Step`].
///
/// The driver checks the contracts, keeps the time limit, and decides on retries. When a step is
/// [stopped](Step::stopped), its future has three seconds to end before it is dropped.
pub trait Executor: Send + Sync + 'static {
    /// Makes one try of `step`, and returns its output.
    fn execute(&self, step: Step) -> impl Future<Output = Result<Value, StepError>> + Send;
}

impl<Function, Work> Executor for Function
where
    Function: Fn(Step) -> Work + Send + Sync + 'static,
    Work: Future<Output = Result<Value, StepError>> + Send,
{
    fn execute(&self, step: Step) -> impl Future<Output = Result<Value, StepError>> + Send {
        self(step)
    }
}

/// One try of one step.
#[derive(Clone)]
#[non_exhaustive]
pub struct Step {
    /// Its run.
    pub run_id: String,
    /// The node's id, and `[N]` for an item. With `run_id` it makes a key for idempotent requests.
    pub id: String,
    /// The number of this try, from 1.
    pub attempt: u32,
    /// What is to be done, in prose.
    pub task: String,
    /// What the flow is for.
    pub objective: String,
    /// `{flowInput, upstream}`, and for an item also `item` and `index`.
    pub input: Arc<Value>,
    /// The JSON Schema that the output must fit.
    pub output_contract: Value,
    /// What the step may do.
    pub effects: Vec<EffectType>,
    /// Where it works.
    pub folder: PathBuf,
    /// The model that it asks for.
    pub model: Option<String>,
    /// Why the gate, the reviewer or a person refused the try before.
    pub feedback: Option<String>,
    link: Link,
    stop: Cancel,
    /// Finds its processes again after a crash.
    mark: String,
    /// Whether nothing else can write in its folder while it runs.
    is_alone: bool,
    confinement: Confinement,
}

impl Step {
    /// Completes when the step is to stop: its run was cancelled, or its time is up.
    pub async fn stopped(&self) {
        self.stop.cancelled().await;
    }

    /// Whether the step is to stop.
    pub fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Adds a line to the step's trace in the ledger. Secrets in it are masked.
    pub fn trace(&self, line: &str) {
        self.link.trace(&Trace::new(TraceKind::Notice, line));
    }

    /// Counts one turn of a model against the run's budget.
    pub fn used(&self, usage: Usage) {
        self.link.send(Fact::Used(usage));
    }
}

/// An executor of any type.
#[derive(Clone)]
pub(super) struct AnyExecutor(
    Arc<dyn Fn(Step) -> BoxFuture<'static, Result<Value, StepError>> + Send + Sync>,
);

/// An executor, with the time that it gets if a step names none.
#[derive(Clone)]
pub(super) struct Performer {
    executor: AnyExecutor,
    time_limit: Duration,
}

impl AnyExecutor {
    pub(super) fn new(executor: impl Executor) -> Self {
        let executor = Arc::new(executor);
        Self(Arc::new(move |step| {
            let executor = Arc::clone(&executor);
            Box::pin(async move { executor.execute(step).await })
        }))
    }

    pub(super) fn performer(&self) -> Performer {
        Performer { executor: self.clone(), time_limit: DEFAULT_TIME_LIMIT }
    }
}
