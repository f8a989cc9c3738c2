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
mod fields;
mod json;
mod kind;
mod path;
mod pattern;
mod sandbox;
mod session;
mod step;
mod time;
mod words;

pub use code::{Code, Severity};
pub use diagnostic::{Error, Finding, Location, Result};
pub use digest::Digest;
pub use json::{Exact, large_integer, parse_json, rounded};
pub use kind::Kind;
pub use path::RepoPath;
pub use pattern::Pattern;
pub use sandbox::{Confinement, Network, NetworkUser, Sandbox};
pub use session::{Channel, SessionId};
pub use step::{EffectState, EffectType, MAX_VALUE_DEPTH, StepError, Usage};
pub use time::Timestamp;
pub use words::{Few, counted};

/// Text as people save it: UTF-8, or what a byte order mark says. A bad byte reads as U+FFFD.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
