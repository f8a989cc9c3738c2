//! PHP's classes and functions.

use cflow_core::RepoPath;
use tree_sitter::Node;

use crate::source::{
    GUTTED, ItemKind, Outline, Shape, TextEdit, children, descendants, field, text, words,
};

const HOOK_NAMES: [&str; 4] = ["setUp", "setUpBeforeClass", "tearDown", "tearDownAfterClass"];
const HOOK_MARKS: [&[u8]; 4] = [b"After", b"Before", b"after", b"before"];

pub(super) fn shapes<'t>(block: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let class = block.parent().map(|it| field(it, "name", source)).unwrap_or_default();
    let is_in_tests = ["Test", "TestCase", "Tests"].iter().any(|end| class.ends_with(end));
    let mut shapes = Vec::new();
    let mut docs = None;
    for node in children(block) {
        match node.kind() {
            "php_tag" => {}
            "comment" => docs = source[node.byte_range()].starts_with(b"/**").then_some(node),
            "namespace_use_declaration" => shapes.extend(imports(node, source)),
            _ => {
                let (mut shape, docs) = (member(node, source), Vec::from_iter(docs.take()));
                // PHPUnit reads the comment before a test or its class, as it does attributes.
                if is_in_tests
                    || (shape.kind == ItemKind::Container && shape.name.ends_with("Test"))
                {
                    shape.attributes = docs;
                    shape.kind = kind_in_tests(&shape, source);
                } else {
                    shape.docs = docs;
                }
                shapes.push(shape);
            }
        }
    }
    shapes
}

fn member<'t>(node: Node<'t>, source: &[u8]) -> Shape<'t> {
    let (name, body) = (field(node, "name", source), node.child_by_field_name("body"));
    match node.kind() {
        "function_definition" | "method_declaration" if body.is_some() => {
            Shape::new(ItemKind::Function, name, node).with(body)
        }
        "const_declaration" | "property_declaration" => {
            let element = children(node).into_iter().find(|it| it.kind().ends_with("_element"));
            let name = element.and_then(|it| it.named_child(0)).map(|it| text(it, source));
            let value = element.and_then(|it| it.named_child(1));
            let kind = if value.is_some() { ItemKind::Constant } else { ItemKind::Declaration };
            Shape::new(kind, name.unwrap_or_default(), node).with(value)
        }
        "namespace_definition" if body.is_none() => {
            Shape { origin: Some(name.clone()), ..Shape::new(ItemKind::Declaration, name, node) }
        }
        // A trait brings methods, which may be tests or hooks.
        "use_declaration" => Shape::new(ItemKind::Hook, "", node),
        "declare_statement" => Shape::new(ItemKind::Declaration, "", node),
        kind if kind.ends_with("_statement") || kind.starts_with("text") => {
            Shape::new(ItemKind::Effect, "", node)
        }
        _ if body.is_some() => Shape::new(ItemKind::Container, name, node).with(body),
        _ => Shape::new(ItemKind::Declaration, name, node),
    }
}

fn kind_in_tests(shape: &Shape, source: &[u8]) -> ItemKind {
    if shape.kind != ItemKind::Function {
        return shape.kind;
    }
    let attributes = field(shape.node, "attributes", source);
    let docs = String::from_iter(shape.attributes.iter().map(|it| text(*it, source)));
    let tags = docs.split_whitespace().filter_map(|word| word.strip_prefix('@'));
    let mut marks = words(attributes.as_bytes());
    marks.extend(tags.map(str::as_bytes));
    if shape.name.starts_with("test")
        || marks.contains(&b"test"[..])
        || marks.contains(&b"Test"[..])
    {
        ItemKind::Test
    } else if HOOK_NAMES.contains(&&*shape.name) || HOOK_MARKS.iter().any(|it| marks.contains(it)) {
        ItemKind::Hook
    } else {
        ItemKind::Function
    }
}

fn imports<'t>(node: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let group = node.named_child(0).filter(|it| it.kind() == "namespace_name");
    let group = group.map(|it| text(it, source)).unwrap_or_default();
    let mut shapes = Vec::new();
    for clause in descendants(node).filter(|it| it.kind() == "namespace_use_clause") {
        let path = text(clause, source);
        let name = path.rsplit(['\\', ' ']).next().unwrap_or_default().to_owned();
        shapes.push(Shape::import(name, format!("{group} {path}"), node));
    }
    shapes
}

/// PHPUnit reports a test under its class, with dots in the namespace.
pub(super) fn classes(_: &RepoPath, outline: &Outline) -> Vec<String> {
    let mut namespace = String::new();
    let mut classes = Vec::new();
    for item in outline.items.iter().filter(|item| item.container.is_empty()) {
        match item.kind {
            ItemKind::Declaration if item.origin.is_some() => {
                namespace = item.name.replace('\\', ".") + "."
            }
            ItemKind::Container => classes.push(format!("{namespace}{}", item.name)),
            _ => {}
        }
    }
    classes
}

pub(super) fn callee(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        "function_call_expression" | "object_creation_expression" => node.named_child(0),
        "member_call_expression" | "scoped_call_expression" => node.child_by_field_name("name"),
        _ => None,
    }
}

pub(super) fn throw_first(body: Node, _: &[u8]) -> Vec<TextEdit> {
    put_first(&format!("throw new \\Error('{GUTTED}');"), body)
}

pub(super) fn put_first(statement: &str, body: Node) -> Vec<TextEdit> {
    let inside = body.start_byte() + "{".len();
    vec![(inside..inside, format!(" {statement}").into_bytes())]
}
