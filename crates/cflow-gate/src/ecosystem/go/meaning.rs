//! What in Go has no effect when it runs.

use tree_sitter::Node;

use crate::source::{Context, Meaning, is_trailing_comma};

/// With cgo, comments hold C.
pub(super) const TELLING_WORDS: &[&str] = &["\"C\""];

const DIRECTIVES: [&[u8]; 5] = [b"//go:", b"// +", b"//+", b"//export ", b"//line "];

pub(super) fn meaning(node: Node, context: &Context) -> Meaning {
    let text = context.text(node);
    match node.kind() {
        "comment" if context.has("\"C\"") || DIRECTIVES.iter().any(|it| text.starts_with(it)) => {
            Meaning::Usual
        }
        "comment" => Meaning::Docs,
        "interpreted_string_literal" | "raw_string_literal" => Meaning::Text(text.to_vec()),
        "," if is_trailing_comma(node, &["argument_list", "literal_value", "parameter_list"]) => {
            Meaning::Nothing
        }
        _ => Meaning::Usual,
    }
}
