//! Rust's statements and match arms, and the markers that report them.

use tree_sitter::Node;

use super::syntax::throw_first;
use crate::source::{Marker, TextEdit, Tracing, Wrap, children, field, text};

pub(super) const TRACING: Tracing =
    Tracing { is_step, mark, prelude: |_, _| Vec::new(), return_first, empty_statement: "" };

/// One line, so that no other moves. It names no prelude, since the crate may have none. A test's
/// thread has the test's name.
const MARKER: &str = "#[allow(warnings)] { extern crate std as cflow; \
    static SEEN: cflow::sync::Mutex<cflow::vec::Vec<cflow::thread::ThreadId>> = \
        cflow::sync::Mutex::new(cflow::vec::Vec::new()); \
    let thread = cflow::thread::current(); \
    if let cflow::result::Result::Ok(mut seen) = SEEN.lock() { if !seen.contains(&thread.id()) { \
        seen.push(thread.id()); \
        let line = [\"NUMBER\\t\\t\", thread.name().unwrap_or(\"\"), \"\\n\"].concat(); \
        let path = cflow::env::var_os(\"CFLOW_TRACE\").unwrap_or_default(); \
        let file = cflow::fs::OpenOptions::new().append(true).open(path); \
        let _ = file.and_then(|mut file| cflow::io::Write::write_all(&mut file, line.as_bytes())); \
    } }; }; ";
/// The types whose default is their empty value, by how their names begin.
const WITH_DEFAULT: [&str; 9] =
    ["&str", "BTreeMap<", "HashMap<", "HashSet<", "Option<", "String", "Vec<", "bool", "char"];

fn is_step(node: Node, source: &[u8]) -> bool {
    let Some(parent) = node.parent() else { return false };
    let acts = match (parent.kind(), node.kind()) {
        ("match_arm", kind) => kind != "block" && parent.child_by_field_name("value") == Some(node),
        ("block", "empty_statement" | "label" | "macro_definition" | "use_declaration") => false,
        ("block", kind) => !kind.ends_with("_item") && !kind.ends_with("extern_crate_declaration"),
        _ => false,
    };
    acts && !node.kind().ends_with("comment") && !is_in_constant(node, source)
}

/// What the compiler evaluates can write no file.
fn is_in_constant(node: Node, source: &[u8]) -> bool {
    let is_const =
        |part: &Node| part.kind() == "function_modifiers" && text(*part, source).contains("const");
    std::iter::successors(node.parent(), Node::parent).any(|outer| match outer.kind() {
        "function_item" => children(outer).iter().any(is_const),
        kind => matches!(kind, "const_block" | "const_item" | "static_item"),
    })
}

fn mark(step: Node, Marker { number, .. }: Marker, _: &[u8]) -> Wrap {
    let marker = MARKER.replace("NUMBER", &number.to_string());
    if step.parent().is_some_and(|parent| parent.kind() == "match_arm") {
        return Wrap::new(step, format!("{{ {marker}"), " }");
    }
    let mut first = step;
    while let Some(attribute) = first.prev_sibling().filter(|it| it.kind() == "attribute_item") {
        first = attribute;
    }
    Wrap::new(first, marker, "")
}

/// A function whose type has no empty value that cflow knows panics.
fn return_first(body: Node, source: &[u8]) -> Vec<TextEdit> {
    let result = body.parent().map(|it| field(it, "return_type", source)).unwrap_or_default();
    let is_number = result.len() <= 5 && result.starts_with(['f', 'i', 'u']);
    let value = if result.is_empty() {
        ""
    } else if is_number || WITH_DEFAULT.iter().any(|it| result.starts_with(it)) {
        "Default::default()"
    } else if result.contains("Result<()") || result.ends_with("fmt::Result") {
        "Ok(())"
    } else {
        return throw_first(body, source);
    };
    let inside = body.start_byte() + "{".len();
    vec![(inside..inside, format!(" if true {{ return {value}; }}").into_bytes())]
}
