//! Java's types and their members.

use cflow_core::RepoPath;
use tree_sitter::Node;

use crate::source::{GUTTED, ItemKind, Outline, Shape, TextEdit, children, field, text};

/// How the names of the annotations end that make a method a test.
const TEST_MARKS: [&str; 4] = ["Test", "TestFactory", "TestTemplate", "Property"];

pub(super) fn shapes<'t>(block: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let mut shapes = Vec::new();
    let mut docs = Vec::new();
    for node in children(block) {
        match node.kind() {
            "line_comment" => {}
            "block_comment" => docs = vec![node],
            "enum_body_declarations" => shapes.extend(self::shapes(node, source)),
            _ => shapes.push(Shape { docs: std::mem::take(&mut docs), ..member(node, source) }),
        }
    }
    shapes
}

fn member<'t>(node: Node<'t>, source: &[u8]) -> Shape<'t> {
    let (name, body) = (field(node, "name", source), node.child_by_field_name("body"));
    let annotations = annotations(node, source);
    let is_hook = annotations.iter().any(|it| {
        ["After", "Before"].iter().any(|start| it.starts_with(start))
            || ["Extension", "Rule"].iter().any(|end| it.ends_with(end))
    });
    match node.kind() {
        "package_declaration" => {
            let package = node.named_child(node.named_child_count().saturating_sub(1) as _);
            let name = package.map(|it| text(it, source)).unwrap_or_default();
            Shape { origin: Some(name.clone()), ..Shape::new(ItemKind::Declaration, name, node) }
        }
        "import_declaration" => {
            let path = text(node, source);
            let name = path.trim_end_matches(';').rsplit('.').next().unwrap_or_default().to_owned();
            Shape::import(name, path, node)
        }
        "method_declaration" | "constructor_declaration" | "compact_constructor_declaration" => {
            let is_test =
                annotations.iter().any(|it| TEST_MARKS.iter().any(|end| it.ends_with(end)));
            let kind = match &*name {
                _ if is_test => ItemKind::Test,
                "setUp" | "tearDown" => ItemKind::Hook,
                _ if is_hook => ItemKind::Hook,
                _ if body.is_none() => ItemKind::Declaration,
                _ => ItemKind::Function,
            };
            let parameters = node.child_by_field_name("parameters").into_iter().flat_map(children);
            let overload = parameters.map(|it| field(it, "type", source) + ",").collect();
            Shape { overload, ..Shape::new(kind, name, node).with(body) }
        }
        "field_declaration" | "constant_declaration" => {
            let declarator = node.child_by_field_name("declarator").unwrap_or(node);
            let value = declarator.child_by_field_name("value");
            let kind = match value {
                _ if is_hook => ItemKind::Hook,
                Some(_) => ItemKind::Constant,
                None => ItemKind::Declaration,
            };
            Shape::new(kind, field(declarator, "name", source), node)
                .with(value.filter(|_| !is_hook))
        }
        "enum_constant" => {
            Shape::new(ItemKind::Constant, name, node).with(node.child_by_field_name("arguments"))
        }
        "static_initializer" | "block" => Shape::new(ItemKind::Effect, "", node),
        _ if body.is_some() => Shape::new(ItemKind::Container, name, node).with(body),
        _ => Shape::new(ItemKind::Declaration, name, node),
    }
}

fn annotations(node: Node, source: &[u8]) -> Vec<String> {
    let modifiers = children(node).into_iter().find(|child| child.kind() == "modifiers");
    let names = modifiers.into_iter().flat_map(children).map(|it| field(it, "name", source));
    names.map(|name| name.rsplit('.').next().unwrap_or_default().to_owned()).collect()
}

/// Runners report a test under its class, with the package.
pub(super) fn classes(_: &RepoPath, outline: &Outline) -> Vec<String> {
    let top = || outline.items.iter().filter(|item| item.container.is_empty());
    let package = top().find(|item| item.kind == ItemKind::Declaration && item.origin.is_some());
    let package = package.map(|item| format!("{}.", item.name)).unwrap_or_default();
    let mut classes = Vec::new();
    for class in top().filter(|item| item.kind == ItemKind::Container) {
        classes.push(format!("{package}{}", class.name));
        classes.push(format!("{package}{}$*", class.name));
    }
    classes
}

/// What a static field or block calls is called when its class is loaded.
pub(super) fn callee(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        "method_invocation" => node.child_by_field_name("name"),
        "object_creation_expression" => node.child_by_field_name("type"),
        _ => None,
    }
}

pub(super) fn throw_first(body: Node, _: &[u8]) -> Vec<TextEdit> {
    put_first(&format!("throw new Error(\"{GUTTED}\");"), body)
}

/// The compiler would refuse what follows a bare `statement` as unreachable.
pub(super) fn put_first(statement: &str, body: Node) -> Vec<TextEdit> {
    let first =
        children(body).into_iter().find(|it| it.kind() == "explicit_constructor_invocation");
    let at = first.map_or(body.start_byte() + "{".len(), |call| call.end_byte());
    vec![(at..at, format!(" if (true) {{ {statement} }}").into_bytes())]
}
