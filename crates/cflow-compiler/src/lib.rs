//! Flow files to drafts, and drafts to hashed plans.
//!
//! **Invariant:** the same source and capabilities give the same plan on every machine, and a
//! source that gives none gets every problem at once, each with its place. This crate performs no
//! I/O.
//!
//! This crate is an internal part of `cflow`, which is the one to embed. Its API may change in
//! any release.

mod capability;
mod compile;
mod condition;
mod contract;
mod draft;
mod example;
mod file;
mod mermaid;
mod plan;
mod problems;
mod queue;
mod resources;
mod scope;
pub mod stages;
mod stored;
mod subflow;
mod tool;
mod tool_fault;

pub use capability::{CfDraft, CfRef, CfVersion, Effect, Program};
pub use cflow_core::EffectType;
pub use compile::{Catalogue, Compiled, compile};
pub use condition::{Condition, ValueSource};
pub use contract::Contract;
pub use draft::{
    ENTRY, Each, Edge, EdgeOutcome, ErrorAction, FlowDraft, FlowSource, GateSpec, JoinMode, Limits,
    Node, NodeKind, OnError, OnUpstreamFailure, Review, When,
};
pub use example::{DEMO_EXECUTOR, HELLO_WORLD, hello_world};
pub use file::{FlowFile, MAX_FILE_BYTES, decode, file_schema, to_yaml};
pub use plan::{FlowPlan, PinnedProgram, PlanEdge, PlanLimits, PlanNode, ProfilePin, Tail};
pub use queue::queue_fault;
pub use resources::{Access, Binding, ResourceProfile, ResourceRequirement};
pub use subflow::{FlowCall, MAX_NESTING, MAX_SUBFLOWS, Repeat};
pub use tool::{ApprovalInput, CommandInput, ExtractInput, ExtractSource, Tool, builtins};
