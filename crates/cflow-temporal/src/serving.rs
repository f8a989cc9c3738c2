//! The worker's side: Temporal's pollers, in front of a [`Worker`].

use std::num::NonZeroUsize;

use cflow::flows::Worker;
use cflow::{Cancel, Result};
use temporalio_sdk::runtime::PollerBehavior;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, WorkerOptions};

use crate::activities::{Activities, HEARTBEAT, greeting_queue};
use crate::connection::{connect, unreachable};

const GREETINGS_AT_ONCE: usize = 8;
/// One open poll for each queue keeps a worker fed, and a server holds that for every worker.
const POLLS: PollerBehavior = PollerBehavior::SimpleMaximum(1);

/// The name by which Temporal's own tools know a process: its id and its machine.
pub fn default_name() -> String {
    format!("{}@{}", std::process::id(), gethostname::gethostname().display())
}

/// A worker that is connected to a server, and takes no step until it is [run](Self::run).
pub struct Service {
    server: String,
    steps: temporalio_sdk::Worker,
    greetings: temporalio_sdk::Worker,
    _runtime: Runtime,
}

impl Service {
    /// Connects `worker` to `queue` at `server`, for up to `jobs` steps at once.
    pub async fn connect(
        worker: Worker,
        server: &str,
        queue: &str,
        jobs: NonZeroUsize,
    ) -> Result<Self> {
        let runtime = Runtime::from_current_tokio(Default::default())
            .map_err(|it| unreachable(server, it))?;
        let client = connect(server, worker.name()).await?;
        let poller = |queue: &str, slots: usize| {
            let tuner = TunerHolder::builder()
                .activity_task_slot_supplier(FixedSizeSlotSupplier::new(slots))
                .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(2))
                .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
                .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
            let options = WorkerOptions::new(queue)
                .register_activities(Activities(worker.clone()))
                .tuner(tuner.build())
                .activity_task_poller_behavior(POLLS)
                .max_heartbeat_throttle_interval(HEARTBEAT);
            temporalio_sdk::Worker::new(&runtime, client.clone(), options.build())
                .map_err(|error| unreachable(server, error))
        };
        let (steps, greetings) =
            (poller(queue, jobs.get())?, poller(&greeting_queue(queue), GREETINGS_AT_ONCE)?);
        Ok(Self { server: server.into(), steps, greetings, _runtime: runtime })
    }

    /// Serves steps. After `stop` it takes no more, and returns when those that it has are done.
    pub async fn run(mut self, stop: Cancel) -> Result<()> {
        let shutdowns = (self.steps.shutdown_handle(), self.greetings.shutdown_handle());
        let shut_down = async {
            stop.cancelled().await;
            shutdowns.0();
            shutdowns.1();
            Ok(())
        };
        let served = tokio::try_join!(self.steps.run(), self.greetings.run(), shut_down);
        served.map(drop).map_err(|error| unreachable(&self.server, format!("{error:#}")))
    }
}
