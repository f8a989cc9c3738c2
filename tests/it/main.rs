//! End-to-end tests: the real binaries, with real git, SQLite, test runners and MCP clients.
//!
//! `cargo xtask ci` installs the tools that they need. A missing tool fails a test.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]
#![cfg_attr(not(unix), allow(dead_code, reason = "only the cases run there"))]

#[cfg(unix)]
mod agents;
#[cfg(unix)]
mod audit;
#[cfg(unix)]
mod cards;
mod cases;
#[cfg(unix)]
mod check;
#[cfg(unix)]
mod crashes;
#[cfg(unix)]
mod documents;
#[cfg(unix)]
mod ecosystems;
#[cfg(unix)]
mod faults;
#[cfg(all(target_os = "linux", feature = "temporal"))]
mod fleet;
#[cfg(unix)]
mod flow_kit;
#[cfg(unix)]
mod flows;
#[cfg(unix)]
mod formats;
#[cfg(unix)]
mod gated_steps;
mod harness;
#[cfg(unix)]
mod history;
#[cfg(unix)]
mod hooks;
#[cfg(unix)]
mod isolation;
#[cfg(unix)]
mod kept_program;
#[cfg(unix)]
mod launcher;
#[cfg(unix)]
mod library;
#[cfg(unix)]
mod map;
#[cfg(unix)]
mod mcp;
#[cfg(unix)]
mod meanwhile;
#[cfg(unix)]
mod nightly;
#[cfg(unix)]
mod other_hosts;
#[cfg(unix)]
mod packages;
#[cfg(unix)]
mod person;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod pull_requests;
#[cfg(unix)]
mod real_hosts;
#[cfg(unix)]
mod receipts;
#[cfg(unix)]
mod reports;
#[cfg(unix)]
mod repositories;
#[cfg(unix)]
mod right_tree;
#[cfg(unix)]
mod sandbox;
#[cfg(unix)]
mod server;
#[cfg(unix)]
mod setup;
#[cfg(unix)]
mod sockets;
#[cfg(unix)]
mod store;
#[cfg(unix)]
mod subflows;
#[cfg(unix)]
mod tasks;
#[cfg(unix)]
mod trigger;
#[cfg(unix)]
mod turns;
#[cfg(unix)]
mod unattended;
#[cfg(unix)]
mod undo;
#[cfg(unix)]
mod workbench;
#[cfg(all(target_os = "linux", feature = "temporal"))]
mod worker_faults;
#[cfg(all(target_os = "linux", feature = "temporal"))]
mod worker_steps;

#[test]
fn no_test_module_is_forgotten() {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/it")).unwrap() {
        let name = file.unwrap().path().file_stem().unwrap().to_string_lossy().into_owned();
        assert!(
            name == "main" || include_str!("main.rs").contains(&format!("mod {name};")),
            "{name}"
        );
    }
}
