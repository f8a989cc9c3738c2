//! The gate's store: one append-only audit chain in SQLite.
//!
//! **Invariant:** the chain is the only state. Whatever a caller decides from it and appends to
//! it happens in one write transaction, and every record is redacted before it is stored and
//! checked against its hash when it is read.

mod database;
mod gate;
mod history;
mod record;

pub use gate::{GateStore, Transaction};
pub use history::Day;
pub use record::{NewRecord, Stored};
