//! Tests of the gate's rules, on files and reports that are held in memory.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod approvals;
mod card;
mod change;
mod checks;
mod command;
mod dialects;
mod files;
mod focus;
mod gaming;
mod gutting;
mod history;
mod hook;
mod host;
mod languages;
mod map;
mod narrowing;
mod packages;
mod parts;
mod policy;
mod proof;
mod report;
mod roles;
mod ruling;
mod scope;
mod session;
mod sides;
mod split;
mod trigger;
mod unseen;

/// The same cases on every run.
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
