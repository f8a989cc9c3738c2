//! The statements of C and C++, and the markers that report them. Both compile as C89 too.

use tree_sitter::Node;

use super::syntax::{declarators, put_first, throw_first};
use crate::source::{Marker, TextEdit, Tracing, Wrap, children, field, text};

pub(super) const TRACING: Tracing =
    Tracing { is_step, mark, prelude, return_first, empty_statement: "" };

const LISTS: [&str; 6] = [
    "case_statement",
    "compound_statement",
    "preproc_elif",
    "preproc_else",
    "preproc_if",
    "preproc_ifdef",
];
/// `FIRST`, the number of the file's first marker, tells its reporter from those of other files.
/// Each guard is tested once more after it is defined, for `-Wunused-macros`.
const DECLARATION: &str = "
#ifndef CFLOW_DECLARED_FIRST
#define CFLOW_DECLARED_FIRST
static int cflow_report_FIRST(int number) __attribute__((unused));
#endif
#ifdef CFLOW_DECLARED_FIRST
#endif
";
/// It comes last, since a file may define macros that must precede every header.
const REPORTER: &str = r#"
#ifndef CFLOW_DEFINED_FIRST
#define CFLOW_DEFINED_FIRST
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
static int cflow_report_FIRST(int cflow_number) {
    static char cflow_seen[4096];
    int cflow_index = cflow_number - FIRST, cflow_errno = errno;
    if (cflow_index >= 4096 || !cflow_seen[cflow_index]) {
        const char *cflow_path = getenv("CFLOW_TRACE");
        if (cflow_path) {
            FILE *cflow_file = fopen(cflow_path, "a");
            if (cflow_file) { fprintf(cflow_file, "%d\t\t\n", cflow_number); fclose(cflow_file); }
        }
        if (cflow_index < 4096) { cflow_seen[cflow_index] = 1; }
    }
    errno = cflow_errno;
    return 0;
}
#endif
#ifdef CFLOW_DEFINED_FIRST
#endif
"#;

fn is_step(node: Node, source: &[u8]) -> bool {
    let Some(parent) = node.parent() else { return false };
    let is_field = |name| parent.child_by_field_name(name) == Some(node);
    let is_listed = LISTS.contains(&parent.kind());
    let acts = match node.kind() {
        "case_statement" | "compound_statement" | "attributed_statement" => false,
        "declaration" => is_listed && declarators(node).any(|it| it.kind() == "init_declarator"),
        kind if kind.ends_with("_statement") || kind == "for_range_loop" => {
            is_listed
                || parent.kind() == "else_clause"
                || is_field("consequence")
                || is_field("body")
        }
        _ => false,
    };
    acts && !node.has_error() && runs_in_a_function(node, source)
}

/// What the compiler evaluates can write no file.
fn runs_in_a_function(node: Node, source: &[u8]) -> bool {
    let is_constant = |part: &Node| matches!(&*text(*part, source), "consteval" | "constexpr");
    let mut above = std::iter::successors(node.parent(), Node::parent);
    let function = above.find(|it| it.kind() == "function_definition");
    function.is_some_and(|it| {
        !children(it).iter().filter(|it| it.kind() == "type_qualifier").any(is_constant)
    })
}

fn mark(step: Node, Marker { number, first_in_file }: Marker, _: &[u8]) -> Wrap {
    let call = format!("cflow_report_{first_in_file}({number}); ");
    if step.kind() == "declaration" {
        return Wrap::new(step, format!("int cflow_{number} __attribute__((unused)) = {call}"), "");
    }
    match step.parent() {
        Some(list) if LISTS.contains(&list.kind()) => Wrap::new(step, call, ""),
        _ => Wrap::new(step, format!("{{ {call}"), " }"),
    }
}

fn prelude(file: Node, first: usize) -> Vec<TextEdit> {
    let filled = |text: &str| text.replace("FIRST", &first.to_string());
    let (start, end) = (file.start_byte(), file.end_byte());
    let declaration = format!("{}#line {}\n", filled(DECLARATION), file.start_position().row + 1);
    vec![(start..start, declaration.into_bytes()), (end..end, filled(REPORTER).into_bytes())]
}

/// A function whose type has no empty value that cflow knows traps.
fn return_first(body: Node, source: &[u8]) -> Vec<TextEdit> {
    let Some(function) = body.parent() else { return Vec::new() };
    let declarator = declarators(function).next().map_or("", |it| it.kind());
    let type_kind = function.child_by_field_name("type").map_or("", |it| it.kind());
    match (declarator, type_kind) {
        ("pointer_declarator", _) => put_first("return 0;", body),
        ("function_declarator", _) if field(function, "type", source) == "void" => {
            put_first("return;", body)
        }
        ("function_declarator", "primitive_type" | "sized_type_specifier") => {
            put_first("return 0;", body)
        }
        _ => throw_first(body, source),
    }
}
