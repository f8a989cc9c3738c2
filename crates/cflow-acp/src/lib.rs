//! Coding agents: how they are described and found, whether they work, and how one is asked.
//!
//! **Invariant:** finding agents starts no process, and one that the project describes is never
//! started before its user trusts it. When [`Assignment::ask`] returns, all that the agent started
//! has ended.
//!
//! This crate is an internal part of `cflow`, which is the one to embed. Its API may change in
//! any release.

mod answer;
mod assignment;
mod client;
mod discovery;
mod health;
mod manifest;
mod plain;
mod presets;
mod profile;
mod trace;

pub use answer::find_json;
pub use assignment::{AGENT_VARIABLE, Assignment};
pub use discovery::{Discovered, PROJECT_MANIFESTS, discover};
pub use health::{Health, HealthStatus};
pub use manifest::{Backend, Manifest, Modes, OutputMode, PromptTransport};
pub use profile::{Discovery, Machine, Origin, Profile};
pub use trace::{Report, Trace, TraceKind};
