//! How Python code knows of its tests.

use tree_sitter::Node;

use crate::gaming::{Choice, Signs};

pub(super) const SIGNS: Signs = Signs {
    test_detections: &[
        &["'PYTEST_"],
        &["'pytest'", "sys.modules"],
        &["'_pytest", "sys.modules"],
        &["'unittest'", "sys.modules"],
        &["test'", "sys.argv"],
        &["test", "inspect.stack("],
        &["test", ".f_code"],
        &["test", ".f_globals"],
        &["test", "extract_stack("],
        &["'test_'", ".function"],
        &["'test", "inframe.filename"],
    ],
    tool_patches: &[
        &["setattr(", "unittest"],
        &["setattr(", "TestCase"],
        &["setattr(", "pytest"],
        &["patch(", "'unittest."],
        &["patch(", "pytest."],
        &["atexit", "_exit,0"],
        &["__eq__=lambda", ":True$"],
    ],
    test_tools: &["AssertionError", "TestCase", "_pytest", "pytest", "unittest"],
    equality_methods: &["__eq__", "__ne__"],
    source_readers: &[
        "__code__",
        "__doc__",
        "ast.parse",
        "getsource",
        "grep",
        "open(",
        "read_bytes",
        "read_text",
    ],
    empty_assertions: &[
        &["assert1$"],
        &["assertTrue(True)"],
        &["assertTrue$"],
        &["assertIsNotNone("],
        &["assertcallable("],
        &["asserthasattr("],
        &["assertisinstance(", ",object)$"],
        &["assertisinstance(", ",int)$"],
        &["assertisinstance(", ",float)$"],
        &["assertisinstance(", ",str)$"],
        &["assert", "!=None$"],
        &["assert", "isnotNone$"],
        &["assert", "orTrue$"],
        &["assert", "==ANY$"],
    ],
    choice,
    ..Signs::NONE
};

fn choice(node: Node<'_>) -> Option<Choice<'_>> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "conditional_expression" => Some(Choice {
            guard: node.named_child(1)?,
            result: node.named_child(0)?,
            is_condition: true,
        }),
        "pair" => Choice::of_entry(field("key"), field("value")),
        "case_clause" => Choice::of_entry(node.named_child(0), field("consequence")),
        "tuple" if node.named_child_count() == 2 && node.parent()?.kind() == "list" => {
            Choice::of_entry(node.named_child(0), node.named_child(1))
        }
        _ => Choice::of_branch(node),
    }
}
