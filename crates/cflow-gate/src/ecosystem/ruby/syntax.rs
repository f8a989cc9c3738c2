//! Ruby's definitions, and the calls that declare tests.

use tree_sitter::Node;

use crate::source::{GUTTED, ItemKind, Shape, TextEdit, children, field, text};

const GROUPS: [&str; 7] =
    ["context", "describe", "fcontext", "fdescribe", "feature", "xcontext", "xdescribe"];
const TESTS: [&str; 8] = ["example", "fit", "it", "scenario", "specify", "test", "xit", "xspecify"];
const HOOKS: [&str; 9] =
    ["after", "around", "before", "let", "let!", "setup", "subject", "subject!", "teardown"];
const DECLARATIONS: [&str; 9] = [
    "alias_method",
    "attr_accessor",
    "attr_reader",
    "attr_writer",
    "module_function",
    "private",
    "private_constant",
    "protected",
    "public",
];

pub(super) fn shapes<'t>(block: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let mut shapes = Vec::new();
    let mut docs = Vec::new();
    for node in children(block) {
        if node.kind() == "comment" {
            docs.push(node);
            continue;
        }
        let shape = statement(node, source);
        let docs = std::mem::take(&mut docs);
        // The comments above anything else may be the file's own.
        let is_method = shape.kind == ItemKind::Function;
        shapes.push(if is_method { Shape { docs, ..shape } } else { shape });
    }
    shapes
}

fn statement<'t>(node: Node<'t>, source: &[u8]) -> Shape<'t> {
    let (name, body) = (field(node, "name", source), node.child_by_field_name("body"));
    match node.kind() {
        "method" | "singleton_method" => {
            let kind = match &*name {
                "setup" | "teardown" | "before_setup" | "after_teardown" => ItemKind::Hook,
                name if name.starts_with("test_") && node.kind() == "method" => ItemKind::Test,
                _ => ItemKind::Function,
            };
            Shape {
                overload: field(node, "object", source),
                ..Shape::new(kind, name, node).with(body)
            }
        }
        "class" | "module" => Shape::new(ItemKind::Container, name, node).with(body),
        "singleton_class" => Shape::new(ItemKind::Container, "self", node).with(body),
        "assignment" if node.named_child(0).is_some_and(|it| it.kind() == "constant") => {
            let mut value = node.child_by_field_name("right");
            if let Some(call) = value.filter(|it| field(*it, "method", source) == "freeze") {
                value = call.child_by_field_name("receiver");
            }
            Shape::new(ItemKind::Constant, field(node, "left", source), node).with(value)
        }
        "call" => call(node, source),
        "alias" => Shape::new(ItemKind::Declaration, "", node),
        "identifier" if DECLARATIONS.contains(&&*text(node, source)) => {
            Shape::new(ItemKind::Declaration, "", node)
        }
        _ => Shape::new(ItemKind::Effect, "", node),
    }
}

fn call<'t>(node: Node<'t>, source: &[u8]) -> Shape<'t> {
    let method = field(node, "method", source);
    let first = node.child_by_field_name("arguments").and_then(|it| it.named_child(0));
    let title = first.map(|it| text(it, source)).unwrap_or_default();
    let title = title.trim_matches(['"', '\'', ':']);
    let block = node.child_by_field_name("block");
    let is_own = matches!(&*field(node, "receiver", source), "" | "RSpec");
    match (&*method, first) {
        _ if !is_own => Shape::new(ItemKind::Effect, "", node),
        // As in `private def total`.
        (_, Some(definition)) if definition.kind().ends_with("method") => {
            Shape { node, ..statement(definition, source) }
        }
        ("require" | "require_relative", _) => Shape::import(title, text(node, source), node),
        (method, _) if GROUPS.contains(&method) && block.is_some() => {
            let body = block.and_then(|it| it.child_by_field_name("body"));
            Shape::new(ItemKind::Container, title, node).with(body)
        }
        // Rails makes a method of the title.
        ("test", _) if block.is_some() => {
            Shape::new(ItemKind::Test, format!("test_{}", title.replace(' ', "_")), node)
        }
        (method, _) if TESTS.contains(&method) => Shape::new(ItemKind::Test, title, node),
        (method, _) if HOOKS.contains(&method) => Shape::new(ItemKind::Hook, title, node),
        (method, _) if DECLARATIONS.contains(&method) => {
            Shape::new(ItemKind::Declaration, "", node)
        }
        _ => Shape::new(ItemKind::Effect, "", node),
    }
}

/// A plain `rescue` does not catch this error.
pub(super) fn throw_first(body: Node, _: &[u8]) -> Vec<TextEdit> {
    put_first(&format!("::Kernel.raise(::NotImplementedError, '{GUTTED}')"), body)
}

pub(super) fn put_first(statement: &str, body: Node) -> Vec<TextEdit> {
    let insert = |at: usize, text: String| (at..at, text.into_bytes());
    if body.kind() == "body_statement" {
        return vec![insert(body.start_byte(), format!("{statement}; "))];
    }
    // As in `def total = 1`.
    vec![insert(body.start_byte(), format!("({statement}; ")), insert(body.end_byte(), ")".into())]
}
