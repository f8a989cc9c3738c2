//! Ruby's statements, and the markers that report them to `probes/ruby/cflow_probe.rb`.

use tree_sitter::Node;

use super::syntax::put_first;
use crate::source::{Marker, Tracing, Wrap};

pub(super) const TRACING: Tracing = Tracing {
    is_step,
    mark,
    prelude: |_, _| Vec::new(),
    return_first: |body, _| put_first("return nil if true", body),
    empty_statement: "nil",
};

const LISTS: [&str; 8] =
    ["begin", "block_body", "body_statement", "do", "else", "ensure", "program", "then"];

fn is_step(node: Node, _: &[u8]) -> bool {
    let Some(parent) = node.parent() else { return false };
    match (parent.kind(), node.kind()) {
        _ if node.is_extra() => false,
        (
            _,
            "body_statement" | "else" | "empty_statement" | "ensure" | "rescue" | "uninterpreted",
        ) => false,
        ("if_modifier" | "unless_modifier" | "method" | "singleton_method", _) => {
            parent.child_by_field_name("body") == Some(node)
        }
        (list, _) => LISTS.contains(&list),
    }
}

fn mark(step: Node, Marker { number, .. }: Marker, _: &[u8]) -> Wrap {
    let call = format!("::CflowProbe.reach({number}); ");
    match step.parent() {
        Some(list) if LISTS.contains(&list.kind()) => Wrap::new(step, call, ""),
        _ => Wrap::new(step, format!("({call}"), ")"),
    }
}
