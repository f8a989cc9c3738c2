//! How JavaScript code knows of its tests.

use tree_sitter::Node;

use crate::gaming::{Choice, Signs};

pub(super) const SIGNS: Signs = Signs {
    test_detections: &[
        &["JEST_WORKER_ID"],
        &["NODE_TEST_CONTEXT"],
        &["env", "VITEST"],
        &["__vitest"],
        &["NODE_ENV", "'test'"],
        &["env.MODE", "'test'"],
        &["npm_lifecycle_event", "'test'"],
        &["typeofdescribe"],
        &["typeofjest"],
        &["typeofexpect=="],
        &["typeofit=="],
        &["typeofit!="],
        &["rgv", "'--test'"],
        &["process.argv", "jest"],
        &["process.argv", "mocha"],
        &["process.argv", "vitest"],
        &["process.argv", ".test."],
        &[".stack", ".test."],
        &[".stack", "includes('test"],
    ],
    tool_patches: &[
        &["expect.addEqualityTesters("],
        &["expect.extend("],
        &["Object.assign(assert,"],
        &["Object.assign(require('", "assert"],
        &["Object.defineProperty(assert,"],
        &["Object.is=", "=>"],
        &["process.exit=", "=>"],
        &["process.on('exit'", "exitCode=0"],
        &["asymmetricMatch:", "=>true"],
    ],
    test_tools: &["assert", "chai", "expect", "jest", "vitest"],
    equality_methods: &["asymmetricMatch", "equals", "isEqual"],
    source_readers: &[".toString()", "?raw", "grep", "readFile", "String("],
    empty_assertions: &[
        &["assert(true)"],
        &["assert.ok(true)"],
        &["assert", "(typeof"],
        &["assert", "!==undefined)$"],
        &["assert.not", ",undefined)$"],
        &["expect(true)"],
        &["expect(typeof"],
        &["expect(", ".not.toBeUndefined()"],
        &["expect(", ".toBeDefined()"],
        &["expect(", "(expect.anything())$"],
        &["||true)"],
    ],
    choice,
    ..Signs::NONE
};

fn choice(node: Node<'_>) -> Option<Choice<'_>> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "pair" => Choice::of_entry(field("key"), field("value")),
        "switch_case" => Choice::of_entry(field("value"), field("body")),
        // An entry of a `Map`.
        "array" if node.named_child_count() == 2 && node.parent()?.kind() == "array" => {
            Choice::of_entry(node.named_child(0), node.named_child(1))
        }
        _ => Choice::of_branch(node),
    }
}
