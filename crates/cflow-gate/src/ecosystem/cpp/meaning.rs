//! What in C and C++ has no effect when it runs.
//!
//! Macros make the grammar misread much real code. So the tokens count and the tree does not, which
//! is sound in a language whose layout has no meaning outside the preprocessor's lines.

use bstr::ByteSlice;
use tree_sitter::Node;

use crate::source::{Context, Meaning};

pub(super) fn meaning(node: Node, context: &Context) -> Meaning {
    let text = context.text(node);
    match node.kind() {
        "comment" if text.starts_with(b"/") => Meaning::Docs,
        // The parser supposed it, to get on.
        _ if node.is_missing() => Meaning::Nothing,
        "char_literal" | "raw_string_literal" | "string_literal" => Meaning::Text(text.to_vec()),
        "preproc_call" | "preproc_def" | "preproc_function_def" => {
            let is_quoted = text.find_byteset(b"\"'").is_some();
            let words = text.fields_with(|c| !is_quoted && c.is_whitespace());
            Meaning::Text(bstr::join(" ", words).trim_ascii().to_vec())
        }
        _ if node.child_count() == 0 || context.has_text_of_its_own(node) => Meaning::Usual,
        _ => Meaning::Children,
    }
}
