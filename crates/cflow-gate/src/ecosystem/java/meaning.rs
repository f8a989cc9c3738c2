//! What in Java has no effect when it runs.

use bstr::ByteSlice;
use tree_sitter::Node;

use crate::source::{Context, Meaning, is_trailing_comma};

/// Annotations that only the compiler reads.
const SILENT: [&[u8]; 4] =
    [b"FunctionalInterface", b"Override", b"SafeVarargs", b"SuppressWarnings"];

pub(super) fn meaning(node: Node, context: &Context) -> Meaning {
    let text = context.text(node);
    let name = || node.child_by_field_name("name").map(|name| context.text(name));
    match node.kind() {
        // The compiler reads these escapes before it looks for comments, so they can end one.
        "line_comment" | "block_comment" if text.contains_str("\\u00") => Meaning::Usual,
        "line_comment" | "block_comment" => Meaning::Docs,
        "annotation" | "marker_annotation" if name().is_some_and(|it| SILENT.contains(&it)) => {
            Meaning::Nothing
        }
        "modifiers" => Meaning::Children,
        "import_declaration" => {
            let path = text.trim_end_with(|c| c == ';' || c.is_whitespace());
            let imported = path.rsplit_str(".").next().unwrap_or_default();
            if imported == b"*" || context.used.contains(imported) {
                Meaning::Text(path.to_vec())
            } else {
                Meaning::Nothing
            }
        }
        "string_literal" => Meaning::Text(text.to_vec()),
        "," if is_trailing_comma(node, &["array_initializer", "enum_body"]) => Meaning::Nothing,
        _ => Meaning::Usual,
    }
}
