//! How C and C++ code knows of its tests.

use tree_sitter::Node;

use crate::gaming::{Choice, Signs};

pub(super) const SIGNS: Signs = Signs {
    test_detections: &[
        &["getenv('GTEST_"],
        &["getenv('CTEST_"],
        &["getenv('DART_TEST"],
        &["UnitTest::GetInstance("],
        &["Catch::getResultCapture("],
        &["program_invocation", "test"],
        &["#if", "GTEST_"],
        &["#if", "CATCH_"],
    ],
    tool_patches: &[
        &["#defineassert("],
        &["#defineEXPECT_"],
        &["#defineASSERT_EQ"],
        &["#defineREQUIRE("],
        &["#undef", "EXPECT_"],
        &["#undef", "REQUIRE"],
        &["atexit(", "_exit(0)"],
    ],
    equality_methods: &["operator=="],
    source_readers: &["__FILE__", "fopen", "ifstream"],
    empty_assertions: &[
        &["_TRUE(true)"],
        &["REQUIRE(true)"],
        &["CHECK(true)"],
        &["assert(1)"],
        &["||true)"],
    ],
    asserting: &["check"],
    choice,
    ..Signs::NONE
};

fn choice(node: Node<'_>) -> Option<Choice<'_>> {
    match node.kind() {
        "case_statement" => {
            Choice::of_entry(node.child_by_field_name("value"), node.named_child(1))
        }
        "initializer_list"
            if node.named_child_count() == 2 && node.parent()?.kind() == node.kind() =>
        {
            Choice::of_entry(node.named_child(0), node.named_child(1))
        }
        _ => Choice::of_branch(node),
    }
}
