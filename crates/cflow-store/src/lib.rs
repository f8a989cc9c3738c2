//! The SQLite stores: the gate's audit chain, and a workspace's flows and runs.
//!
//! **Invariant:** chains are the only state. What a caller decides from the gate's chain and
//! appends to it happens in one write transaction, and a run's ledger takes events only from the
//! holder of its newest fence. Records and values are checked against their hashes when read.
//!
//! This crate is an internal part of `cflow`, which is the one to embed. Its API may change in
//! any release.

mod batch;
mod database;
mod flows;
mod gate;
mod history;
mod migration;
mod opencode;
mod record;

pub use flows::{
    Append, BatchCount, Blob, Document, FlowRow, FlowStore, Lease, Ledger, NewRun, Page, RunFilter,
    RunRow, Shelf, Watcher, changed_since_read,
};
pub use gate::{GateStore, Transaction};
pub use history::Day;
pub use opencode::opencode_prompts;
pub use record::{NewRecord, Stored, format_time, parse_time};
