//! What in Ruby has no effect when it runs.

use bstr::ByteSlice;
use tree_sitter::Node;

use crate::source::{Context, Meaning, is_trailing_comma, plain_string};

/// What a comment holds that the interpreter reads.
const MAGIC: [&str; 4] = ["#!", "coding:", "frozen_string_literal", "shareable_constant_value"];

pub(super) fn meaning(node: Node, context: &Context) -> Meaning {
    let text = context.text(node);
    match node.kind() {
        "comment" if MAGIC.iter().any(|it| text.contains_str(it)) => Meaning::Usual,
        "comment" => Meaning::Docs,
        // Only without an escape or a `#` do both kinds of quotes give the same text.
        "string" if matches!(text, [b'"' | b'\'', ..]) && text.find_byteset(b"\\#").is_none() => {
            plain_string(text)
        }
        "string" | "heredoc_body" | "regex" => Meaning::Text(text.to_vec()),
        "," if is_trailing_comma(node, &["argument_list", "array", "hash"]) => Meaning::Nothing,
        _ => Meaning::Usual,
    }
}
