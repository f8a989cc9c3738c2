//! The rules of the gate: cards, scope, trigger, test reports, the proof and task state.
//!
//! **Invariant:** this crate performs no I/O and reads no clock. File contents, run reports and
//! the time arrive as arguments, so every ruling can be replayed from them.
//!
//! This crate is an internal part of `cflow`, which is the one to embed. Its API may change in
//! any release.

pub mod card;
pub mod change;
pub mod check;
pub mod command;
pub mod contract;
pub mod dependencies;
pub mod ecosystem;
pub mod edit;
pub mod gaming;
pub mod history;
pub mod hook;
pub mod ignored;
pub mod json;
pub mod outputs;
pub mod policy;
pub mod proof;
pub mod report;
pub mod review;
pub mod scope;
pub mod session;
pub mod split;
pub mod staged;
pub mod trigger;

mod source;
