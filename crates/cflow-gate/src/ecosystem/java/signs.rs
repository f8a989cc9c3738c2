//! How Java code knows of its tests.

use tree_sitter::Node;

use crate::gaming::{Choice, Signs};

pub(super) const SIGNS: Signs = Signs {
    test_detections: &[
        &["'org.junit"],
        &["'junit"],
        &["'surefire."],
        &["'org.gradle.test"],
        &["getClassName()", "Test'"],
        &["getMethodName()", "'test"],
        &["'sun.java.command'"],
        &["'test-classes"],
    ],
    equality_methods: &["equals"],
    source_readers: &["getDeclaredMethod", "readAllBytes", "readAllLines", "readString"],
    empty_assertions: &[
        &["assertTrue(true)"],
        &["assertNotNull("],
        &[".isNotNull()$"],
        &["||true)"],
    ],
    asserting: &["verify"],
    choice,
    ..Signs::NONE
};

fn choice(node: Node<'_>) -> Option<Choice<'_>> {
    match node.kind() {
        "switch_rule" | "switch_block_statement_group" => {
            Choice::of_entry(node.named_child(0), node.named_child(1))
        }
        _ => Choice::of_branch(node),
    }
}
