//! The vocabulary that every cflow crate shares.
//!
//! **Invariant:** this crate performs no I/O, and each type checks its own shape when it is built
//! or deserialized.
//!
//! This crate is an internal part of `cflow`, which is the one to embed. Its API may change in
//! any release.

mod code;
mod diagnostic;
mod digest;
mod path;
mod session;
mod time;

pub use code::{Code, Severity};
pub use diagnostic::{Error, Finding, Location, Result};
pub use digest::Digest;
pub use path::RepoPath;
pub use session::{Channel, SessionId};
pub use time::Timestamp;
