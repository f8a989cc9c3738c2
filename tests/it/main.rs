//! End-to-end tests: the real binaries, with real git, SQLite, test runners and MCP clients.
//!
//! `cargo xtask ci` installs the tools that they need. A missing tool fails a test.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]
#![cfg(unix)]

mod agents;
mod audit;
mod cards;
mod cases;
mod check;
mod crashes;
mod documents;
mod faults;
mod flow_kit;
mod flows;
mod formats;
mod gated_steps;
mod harness;
mod history;
mod hooks;
mod isolation;
mod launcher;
mod library;
mod map;
mod mcp;
mod meanwhile;
mod other_hosts;
mod person;
mod processes;
mod pull_requests;
mod real_hosts;
mod reports;
mod repositories;
mod right_tree;
mod server;
mod setup;
mod sockets;
mod store;
mod tasks;
mod trigger;
mod turns;
mod undo;
mod workbench;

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
