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
    /// For greetings to any worker of the queue, and to this one.
    greetings: [temporalio_sdk::Worker; 2],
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
        let client = connect(server, &crate::namespace()?, worker.name()).await?;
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
        let greeter = |queue| poller(&greeting_queue(queue), GREETINGS_AT_ONCE);
        let (steps, greetings) =
            (poller(queue, jobs.get())?, [greeter(queue)?, greeter(worker.id())?]);
        Ok(Self { server: server.into(), steps, greetings, _runtime: runtime })
    }

    /// Serves steps. After `stop` it takes no more, and returns when those that it has are done.
    pub async fn run(mut self, stop: Cancel) -> Result<()> {
        let [to_any, to_this] = &mut self.greetings;
        let ends = [&self.steps, &*to_any, &*to_this].map(temporalio_sdk::Worker::shutdown_handle);
        let taking = async {
            stop.cancelled().await;
            ends[0]();
            ends[1]();
            Ok(())
        };
        // A driver may ask after a step for as long as that runs.
        let working = async { self.steps.run().await.map(|()| ends[2]()) };
        let served = tokio::try_join!(taking, working, to_any.run(), to_this.run());
        served.map(drop).map_err(|error| unreachable(&self.server, format!("{error:#}")))
    }
}
