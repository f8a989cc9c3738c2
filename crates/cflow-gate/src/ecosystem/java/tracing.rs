//! Java's statements, and the markers that report them.

use tree_sitter::Node;

use super::syntax::{put_first, throw_first};
use crate::source::{Marker, TextEdit, Tracing, Wrap, field};

pub(super) const TRACING: Tracing =
    Tracing { is_step, mark, prelude, return_first, empty_statement: "" };

const LISTS: [&str; 3] = ["block", "constructor_body", "switch_block_statement_group"];
/// `FILE` tells it from the reporters of the package's other files.
const REPORTER: &str = r#"
final class CflowTraceFILE {
    private static final java.util.Set<Integer> SEEN =
        java.util.Collections.synchronizedSet(new java.util.HashSet<Integer>());

    static void report(int number) {
        if (!SEEN.add(number)) {
            return;
        }
        try (java.io.OutputStream file = new java.io.FileOutputStream(System.getenv("CFLOW_TRACE"), true)) {
            file.write((number + "\t\t\n").getBytes("UTF-8"));
        } catch (java.io.IOException error) {
            throw new java.lang.IllegalStateException(error);
        }
    }
}
"#;

fn is_step(node: Node, _: &[u8]) -> bool {
    let Some(parent) = node.parent() else { return false };
    let is_field = |name| parent.child_by_field_name(name) == Some(node);
    let stands_alone = parent.kind().ends_with("_statement")
        && ["alternative", "body", "consequence"].into_iter().any(is_field);
    let is_listed = LISTS.contains(&parent.kind());
    match node.kind() {
        "local_variable_declaration" | "switch_expression" => is_listed,
        kind => kind.ends_with("_statement") && (is_listed || stands_alone),
    }
}

fn mark(step: Node, Marker { number, first_in_file }: Marker, _: &[u8]) -> Wrap {
    let call = format!("CflowTrace{first_in_file}.report({number}); ");
    match step.parent() {
        Some(list) if LISTS.contains(&list.kind()) => Wrap::new(step, call, ""),
        _ => Wrap::new(step, format!("{{ {call}"), " }"),
    }
}

fn prelude(file: Node, first: usize) -> Vec<TextEdit> {
    let end = file.end_byte();
    vec![(end..end, REPORTER.replace("FILE", &first.to_string()).into_bytes())]
}

fn return_first(body: Node, source: &[u8]) -> Vec<TextEdit> {
    let value = match &*body.parent().map(|it| field(it, "type", source)).unwrap_or_default() {
        // A constructor must set its final fields before it returns.
        "" => return throw_first(body, source),
        "void" => "",
        "boolean" => "false",
        "byte" | "char" | "double" | "float" | "int" | "long" | "short" => "0",
        _ => "null",
    };
    put_first(&format!("return {value};"), body)
}
