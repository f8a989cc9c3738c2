//! How Rust code knows of its tests.

use tree_sitter::Node;

use crate::gaming::{Choice, Signs};

pub(super) const SIGNS: Signs = Signs {
    test_detections: &[
        &["cfg!(test)"],
        &["cfg!(not(test))"],
        &["#[cfg(not(test))]"],
        // Outside an item that is a test, and so on a statement.
        &["#[cfg(test)]"],
        &["'NEXTEST"],
        &["'RUST_TEST_"],
        &["current_exe()", "deps"],
        &["thread::current().name()", "test"],
    ],
    tool_patches: &[
        &["macro_rules!assert{"],
        &["macro_rules!assert_eq{"],
        &["macro_rules!assert_ne{"],
    ],
    equality_methods: &["eq", "ne"],
    source_readers: &["include_bytes", "include_str", "read_to_string"],
    empty_assertions: &[&["assert!(true)"], &["||true)"]],
    choice,
    ..Signs::NONE
};

fn choice(node: Node<'_>) -> Option<Choice<'_>> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "match_arm" => Choice::of_entry(field("pattern"), field("value")),
        "tuple_expression"
            if node.named_child_count() == 2 && node.parent()?.kind() == "array_expression" =>
        {
            Choice::of_entry(node.named_child(0), node.named_child(1))
        }
        _ => Choice::of_branch(node),
    }
}
