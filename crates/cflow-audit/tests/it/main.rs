//! Tests of the chain and the redactor.
#![allow(clippy::unwrap_used)]

mod carlos;
mod chain;
mod redact;
