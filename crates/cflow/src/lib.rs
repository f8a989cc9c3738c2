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
//! **Invariant:** this crate never prints, prompts or exits. It needs a Tokio runtime with timers.

#[cfg(feature = "gate")]
mod gate;

pub use cflow_core::{Channel, Code, Digest, Error, Finding, Result, SessionId, Severity};
#[cfg(feature = "gate")]
pub use gate::*;
