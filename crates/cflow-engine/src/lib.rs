//! The state of a run as a fold of its ledger, and what to do next.
//!
//! A driver asks [`Run::next`] for an event, applies it, makes it durable, and only then starts
//! the step that it names. What a step gives back, and what a person decides, become events too.
//!
//! **Invariant:** [`Run::apply`] is the only way in which a run changes, and every event leaves it
//! whole. So a replayed run equals the live one, whichever event a crash follows. This crate has no
//! I/O, clock or randomness.
//!
//! This crate is an internal part of `cflow`, which is the one to embed. Its API may change in
//! any release.

mod event;
mod graph;
mod payload;
mod run;

pub use cflow_core::{EffectState, MAX_VALUE_DEPTH, StepError, Usage};
pub use event::{Choice, Event, Fact, Hold, Parent, RunMode, Setting, Unit, Workers};
pub use graph::{Claim, Graph};
pub use payload::{MAX_VALUE_BYTES, Part, Payload};
pub use run::{Decision, Outcome, Run, RunStatus, Spent, StepState, StepStatus};
