//! Evidence instead of claims from coding agents.
//!
//! The [`Gate`] judges one change: did it stay in scope, do its tests really pass, and do they
//! prove anything? `cflow-cli` and `cflow-mcp` are thin layers over it.
//!
//! ```no_run
//! use cflow::{Check, Config, Gate, Outcome};
//!
//! # async fn example() -> cflow::Result<()> {
//! let gate = Gate::open(Config::from_env()?).await?;
//! let mut check = Check::default();
//! check.scope = vec!["src".into(), "tests".into()];
//! let ruling = gate.check(check).await?.ruling;
//! if ruling.outcome != Outcome::Pass {
//!     ruling.findings.iter().for_each(|finding| eprintln!("{finding}"));
//! }
//! # Ok(())
//! # }
//! ```
//!
//! An agent's task goes through the [`tools`], each of which is one type.
//!
//! With the feature `flows`, a `Workspace` checks, publishes and runs graphs of agent and command
//! steps; the module `flows` has an example. With `extract`, the module of that name reads documents.
//! With `hosts`, that module sets the gate up in the programs in which people run agents.
//!
//! **Invariant:** this crate never prints, prompts or exits, except as the worker that parses a document. It needs a Tokio runtime with timers,
//! and for flows with I/O too.

#[cfg(feature = "flows")]
mod agents;
#[cfg(feature = "extract")]
pub mod extract;
#[cfg(feature = "flows")]
pub mod flows;
#[cfg(feature = "gate")]
mod gate;
#[cfg(feature = "hosts")]
pub mod hosts;
#[cfg(any(feature = "extract", feature = "gate"))]
mod threads;
#[cfg(feature = "gate")]
pub mod tools;

#[doc(hidden)]
pub use cflow_core::counted;
pub use cflow_core::{
    Channel, Code, Digest, Error, Finding, Location, Network, NetworkUser, Result, Sandbox,
    SessionId, Severity, Timestamp,
};
#[cfg(feature = "flows")]
pub use flows::Workspace;
#[cfg(feature = "gate")]
pub use gate::*;
