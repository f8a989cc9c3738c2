//! Carries the steps of cflow's flows to workers, on [Temporal](https://temporal.io).
//!
//! ```no_run
//! use cflow::flows::{Flow, Start, Workers, read_flow};
//! use cflow::{Config, Workspace};
//!
//! # async fn example() -> cflow::Result<()> {
//! let workspace = Workspace::open(".", Config::from_env()?).await?;
//! let workspace = workspace.with_queues(cflow_temporal::Temporal::default());
//! let mut start = Start::default();
//! start.workers = Some(Workers::at("localhost:7233"));
//! workspace.run(&Flow::from(read_flow("fix.yaml")?), start).await?;
//! # Ok(())
//! # }
//! ```
//!
//! Each step is one standalone activity with one attempt. There is no workflow, since a run's
//! ledger is its only state. TLS, API keys and the namespace come from Temporal's usual `TEMPORAL_*`
//! variables and its `temporal.toml`.

mod activities;
mod connection;
mod queues;
mod serving;

pub use self::connection::namespace;
pub use self::queues::Temporal;
pub use self::serving::{Service, default_name};
