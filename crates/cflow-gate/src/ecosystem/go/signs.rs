//! How Go code knows of its tests.

use tree_sitter::Node;

use crate::gaming::{Choice, Signs};

pub(super) const SIGNS: Signs = Signs {
    test_detections: &[
        &["testing.Testing()"],
        &["Lookup('test."],
        &["os.Args", ".test'"],
        &["os.Args", "'-test."],
        &["'_test.go'", "HasSuffix(file"],
    ],
    equality_methods: &["Equal", "Equals"],
    source_readers: &["ParseFile", "ReadFile"],
    empty_assertions: &[&["assert.True(t,true)"], &["assert.NotNil("]],
    choice,
    ..Signs::NONE
};

fn choice(node: Node<'_>) -> Option<Choice<'_>> {
    match node.kind() {
        "keyed_element" => Choice::of_entry(node.named_child(0), node.named_child(1)),
        "expression_case" => {
            // Without a value to switch on, each case is a condition.
            let is_condition = node.parent()?.child_by_field_name("value").is_none();
            Some(Choice { guard: node.named_child(0)?, result: node.named_child(1)?, is_condition })
        }
        _ => Choice::of_branch(node),
    }
}
