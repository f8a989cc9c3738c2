//! Setting the gate up in the programs in which people run their agents.
//!
//! A [`Machine`] plans the edits to each [`Host`]'s own files, applies them, and examines the result.

mod cindy;
mod daemon;
mod doctor;
mod hook_commands;
mod host_health;
mod json;
mod kept_program;
mod layout;
mod machine;
mod rehearsal;
mod runner_health;
mod setup;
mod starters;
mod toml;

pub use self::daemon::{BridgeAddress, BridgeFiles, BridgeLease, HttpToken};
pub use self::doctor::{Examined, Health};
pub use self::kept_program::renew_kept_program;
pub use self::machine::Machine;
pub use self::setup::{FileEdit, Plan};
pub use crate::Host;
