//! Whether a test checks anything, as far as its own text says.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::signs::fits;
use crate::source::{Item, Outline, text};

/// In lower case, parts of the names of what can fail a test.
const ASSERTING: [&str; 12] = [
    "assert", "equal", "error", "expect", "fail", "fatal", "panic", "raise", "require", "should",
    "throw", "warns",
];
/// Calls that check nothing, whatever they are given.
const IDLE_CALLEES: [&str; 21] = [
    "TEST",
    "TEST_CASE",
    "TEST_F",
    "printf",
    "puts",
    "Log",
    "Logf",
    "Parallel",
    "Println",
    "async",
    "dbg",
    "function",
    "it",
    "len",
    "list",
    "log",
    "print",
    "println",
    "str",
    "test",
    "vec",
];

/// What one test does.
#[derive(Default)]
pub(super) struct Checking {
    /// Whether it has an assertion that a wrong result would fail.
    pub(super) asserts: bool,
    /// What it calls outside its assertions. Any of these may be a helper that asserts.
    pub(super) callees: BTreeSet<String>,
}

impl Checking {
    pub(super) fn of(test: &Item, outline: &Outline) -> Self {
        // An example in Go has its expected output in a comment.
        let mut checking = Self { asserts: test.name.starts_with("Example"), ..Self::default() };
        let tokens = outline.tokens_in(test.range.clone());
        for line in tokens.chunk_by(|a, b| a.start_position().row == b.start_position().row) {
            let mut callees = Vec::new();
            let mut has_assertion = false;
            for (at, token) in line.iter().enumerate() {
                let name = text(*token, outline.source());
                if name == test.name || outline.language.literal(*token).is_some() {
                    continue;
                }
                let next = line.get(at + 1).map_or("", Node::kind);
                // Ruby calls a method without brackets.
                let is_called = matches!(next, "(" | "!")
                    || token
                        .parent()
                        .is_some_and(|it| it.child_by_field_name("method") == Some(*token));
                let is_used = !token.is_named() || is_called || matches!(next, "." | "]");
                let lower = name.to_lowercase();
                has_assertion |= is_used
                    && ASSERTING
                        .iter()
                        .chain(outline.language.signs.asserting)
                        .any(|word| lower.contains(word));
                if token.is_named() && is_called && !IDLE_CALLEES.contains(&&*name) {
                    callees.push(name);
                }
            }
            if !has_assertion {
                checking.callees.extend(callees);
            } else if !is_empty_assertion(&outline.compact(line), outline) {
                checking.asserts = true;
            }
        }
        checking
    }
}

fn is_empty_assertion(line: &str, outline: &Outline) -> bool {
    let claim = line.strip_prefix("assert").and_then(|claim| claim.split_once("=="));
    claim.is_some_and(|(left, right)| left == right)
        || fits(outline.language.signs.empty_assertions, line)
}
