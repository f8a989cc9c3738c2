//! PHP's statements, and the markers that report them to `probes/php/prepend.php`.

use tree_sitter::Node;

use super::syntax::{put_first, throw_first};
use crate::source::{Marker, TextEdit, Tracing, Wrap, field};

pub(super) const TRACING: Tracing =
    Tracing { is_step, mark, prelude: |_, _| Vec::new(), return_first, empty_statement: ";" };

const LISTS: [&str; 5] =
    ["case_statement", "colon_block", "compound_statement", "default_statement", "program"];

fn is_step(node: Node, _: &[u8]) -> bool {
    let Some(parent) = node.parent() else { return false };
    let acts = node.kind().ends_with("_statement")
        && !LISTS.contains(&node.kind())
        && !matches!(node.kind(), "declare_statement" | "empty_statement");
    acts && (LISTS.contains(&parent.kind()) || parent.child_by_field_name("body") == Some(node))
}

fn mark(step: Node, Marker { number, .. }: Marker, _: &[u8]) -> Wrap {
    let call = format!("\\CflowProbe\\reach({number}); ");
    match step.parent() {
        Some(list) if LISTS.contains(&list.kind()) => Wrap::new(step, call, ""),
        _ => Wrap::new(step, format!("{{ {call}"), " }"),
    }
}

/// A function whose type has no empty value throws.
fn return_first(body: Node, source: &[u8]) -> Vec<TextEdit> {
    let value = match &*body.parent().map(|it| field(it, "return_type", source)).unwrap_or_default()
    {
        "" | "void" => "",
        "array" | "iterable" => "[]",
        "bool" => "false",
        "float" | "int" => "0",
        "string" => "''",
        other if other.starts_with('?') || other.contains("null") || other == "mixed" => "null",
        _ => return throw_first(body, source),
    };
    put_first(&format!("return {value};"), body)
}
