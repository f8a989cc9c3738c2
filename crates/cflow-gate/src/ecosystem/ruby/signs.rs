//! How Ruby code knows of its tests.

use tree_sitter::Node;

use crate::gaming::{Choice, Signs};

pub(super) const SIGNS: Signs = Signs {
    test_detections: &[
        &["defined?", "RSpec"],
        &["defined?", "Minitest"],
        &["caller", "_spec"],
        &["caller", "test"],
        &["$0", "rspec"],
        &["$PROGRAM_NAME", "rspec"],
        &["Rails.env.test?"],
        &["_ENV']=='test'"],
    ],
    tool_patches: &[
        &["Minitest::Assertions"],
        &["RSpec::Matchers."],
        &["moduleMinitest"],
        &["at_exit", "exit!"],
    ],
    equality_methods: &["==", "===", "eql?"],
    source_readers: &["File.read", "source_location"],
    empty_assertions: &[
        &["asserttrue$"],
        &["assert(true)"],
        &["refute_nil"],
        &["expect(true)"],
        &["not_tobe_nil"],
    ],
    asserting: &["flunk", "must_", "refute", "wont_"],
    choice,
    ..Signs::NONE
};

fn choice(node: Node<'_>) -> Option<Choice<'_>> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "if_modifier" => {
            Some(Choice { guard: field("condition")?, result: field("body")?, is_condition: true })
        }
        "pair" => Choice::of_entry(field("key"), field("value")),
        "when" => {
            // Without a value to switch on, each pattern is a condition.
            let is_condition = node.parent()?.child_by_field_name("value").is_none();
            Some(Choice { guard: field("pattern")?, result: field("body")?, is_condition })
        }
        "unless" => None,
        _ => Choice::of_branch(node),
    }
}
