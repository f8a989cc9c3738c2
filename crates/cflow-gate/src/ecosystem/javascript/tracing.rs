//! JavaScript's statements, and the markers that report them to `probes/node/trace.cjs`.

use tree_sitter::Node;

use super::syntax::put_first;
use crate::source::{Marker, Tracing, Wrap};

pub(super) const TRACING: Tracing = Tracing {
    is_step,
    mark,
    prelude: |_, _| Vec::new(),
    return_first: |body, _| put_first("return JSON.parse('null');", body),
    empty_statement: ";",
};

const LISTS: [&str; 4] = ["program", "statement_block", "switch_case", "switch_default"];

fn is_step(node: Node, _: &[u8]) -> bool {
    let Some(parent) = node.parent() else { return false };
    let is_field = |name| parent.child_by_field_name(name) == Some(node);
    if parent.kind() == "arrow_function" {
        return is_field("body") && node.kind() != "statement_block";
    }
    let stands_alone = parent.kind() == "else_clause"
        || (parent.kind() != "labeled_statement" && (is_field("consequence") || is_field("body")));
    acts(node) && (stands_alone || LISTS.contains(&parent.kind()))
}

/// Whether anything happens where `statement` stands.
fn acts(statement: Node) -> bool {
    match statement.kind() {
        "empty_statement" | "import_statement" => false,
        "export_statement" => statement.child_by_field_name("declaration").is_none_or(acts),
        // A directive such as `"use strict"` must stay first.
        "expression_statement" => statement.named_child(0).is_some_and(|it| it.kind() != "string"),
        "class_declaration" | "lexical_declaration" | "variable_declaration" => true,
        kind => kind.ends_with("_statement"),
    }
}

fn mark(step: Node, Marker { number, .. }: Marker, _: &[u8]) -> Wrap {
    // Inside a string, it is right for any type checker, bundler and kind of module.
    let call = format!("try{{Function('process.cflowReport({number},this)')()}}catch(e){{}}");
    match step.parent().map(|parent| parent.kind()) {
        Some("arrow_function") => Wrap::new(step, format!("{{{call}return ("), ");}"),
        Some(kind) if LISTS.contains(&kind) => Wrap::new(step, call, ""),
        _ => Wrap::new(step, format!("{{{call}"), "}"),
    }
}
