//! What in PHP has no effect when it runs.

use bstr::ByteSlice;
use tree_sitter::Node;

use crate::source::{Context, Meaning, is_trailing_comma, plain_string};

const LISTS: [&str; 4] =
    ["arguments", "array_creation_expression", "formal_parameters", "match_block"];

pub(super) fn meaning(node: Node, context: &Context) -> Meaning {
    let text = context.text(node);
    match node.kind() {
        "comment" if has_annotation(text) => Meaning::Usual,
        "comment" => Meaning::Docs,
        // Only without an escape or a variable do both kinds of quotes give the same text.
        "string" | "encapsed_string" if text.find_byteset(b"\\$").is_none() => plain_string(text),
        "string" | "encapsed_string" | "heredoc" | "nowdoc" => Meaning::Text(text.to_vec()),
        "," if is_trailing_comma(node, &LISTS) => Meaning::Nothing,
        _ => Meaning::Usual,
    }
}

/// Frameworks read the likes of `@Route` and `@ORM\Column` while they run.
fn has_annotation(comment: &[u8]) -> bool {
    let is_annotation =
        |word: &[u8]| matches!(word, [b'@', first, ..] if first.is_ascii_uppercase());
    comment.starts_with(b"/**") && comment.fields_with(char::is_whitespace).any(is_annotation)
}
