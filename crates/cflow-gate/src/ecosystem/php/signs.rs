//! How PHP code knows of its tests.

use tree_sitter::Node;

use crate::gaming::{Choice, Signs};

pub(super) const SIGNS: Signs = Signs {
    test_detections: &[
        &["'PHPUNIT_"],
        &["'__PHPUNIT_"],
        &["class_exists(", "PHPUnit"],
        &["class_exists(TestCase::"],
        &["debug_backtrace(", "est"],
        &["$_SERVER[", "phpunit"],
        &["runningUnitTests()"],
    ],
    tool_patches: &[&["namespacePHPUnit\\"], &["register_shutdown_function(", "exit(0)"]],
    equality_methods: &["equals"],
    source_readers: &["ReflectionClass", "ReflectionMethod", "file_get_contents"],
    empty_assertions: &[
        &["assertTrue(true)"],
        &["assertNotNull("],
        &["addToAssertionCount("],
        &["expectNotToPerformAssertions("],
    ],
    choice,
    ..Signs::NONE
};

fn choice(node: Node<'_>) -> Option<Choice<'_>> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "if_statement" | "else_if_clause" | "conditional_expression" => {
            Some(Choice { guard: field("condition")?, result: field("body")?, is_condition: true })
        }
        "array_element_initializer" | "case_statement" => {
            Choice::of_entry(node.named_child(0), node.named_child(1))
        }
        "match_conditional_expression" => {
            Choice::of_entry(field("conditional_expressions"), field("return_expression"))
        }
        _ => None,
    }
}
