//! Hash-chained audit records, and the redaction that comes before them.
//!
//! **Invariant:** a record's hash covers its exact stored bytes, which hold its number and the
//! hash of the record before it. This crate performs no I/O.
//!
//! A chain that was cut short, or a plain chain that was rewritten whole, still verifies. Finding
//! either needs a [`Checkpoint`] that was kept elsewhere.
//!
//! This crate is an internal part of `cflow`, which is the one to embed. Its API may change in
//! any release.

mod carlos;
mod checkpoint;
mod key;
mod record;
mod redact;
mod verify;

pub use checkpoint::Checkpoint;
pub use key::{Key, Mode};
pub use record::{Header, Record, seal};
pub use redact::Redactor;
pub use verify::{Break, ChainReport, DayReport, Format, Verifier};
