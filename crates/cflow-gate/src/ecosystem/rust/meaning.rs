//! What in Rust has no effect when it runs.

use bstr::ByteSlice;
use tree_sitter::Node;

use crate::source::{Context, Meaning, is_trailing_comma};

/// Derives that make help, messages or schemas from doc comments.
pub(super) const TELLING_WORDS: &[&str] =
    &["JsonSchema", "ToSchema", "argh", "bpaf", "clap", "displaydoc", "structopt"];

const LISTS: &[&str] = &[
    "arguments",
    "array_expression",
    "enum_variant_list",
    "field_declaration_list",
    "field_initializer_list",
    "parameters",
    "struct_pattern",
    "use_list",
];
/// Attributes that only a linter, a formatter or rustdoc reads.
const SILENT_ATTRIBUTES: [&[u8]; 9] =
    [b"allow", b"clippy", b"deny", b"doc", b"expect", b"forbid", b"must_use", b"rustfmt", b"warn"];

pub(super) fn meaning(node: Node, context: &Context) -> Meaning {
    let text = context.text(node);
    let may_be_derived = || !context.telling_words.is_empty() && documents_a_type(node);
    match node.kind() {
        "line_comment" | "block_comment" => match node.child_by_field_name("outer") {
            Some(_) if may_be_derived() => Meaning::Text(text.trim_ascii().to_vec()),
            _ => Meaning::Docs,
        },
        "attribute_item" | "inner_attribute_item" if is_silent(text) && !may_be_derived() => {
            Meaning::Nothing
        }
        "raw_string_literal" | "string_literal" => Meaning::Text(text.to_vec()),
        "," if is_trailing_comma(node, LISTS) => Meaning::Nothing,
        "," if node.parent().is_some_and(|it| it.kind() == "match_arm") => Meaning::Nothing,
        _ => Meaning::Usual,
    }
}

fn is_silent(attribute: &[u8]) -> bool {
    let inside = attribute.trim_start_with(|c| "#![ ".contains(c));
    let name = inside.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next();
    name.is_some_and(|name| SILENT_ATTRIBUTES.contains(&name))
}

/// Whether the docs or attribute `node` stand before a struct or an enum, or before a part of one.
fn documents_a_type(node: Node) -> bool {
    let mut later = std::iter::successors(node.next_named_sibling(), Node::next_named_sibling);
    let item = later.find(|it| !it.kind().ends_with("comment") && it.kind() != "attribute_item");
    item.is_some_and(|it| {
        matches!(it.kind(), "enum_item" | "enum_variant" | "field_declaration" | "struct_item")
    })
}
