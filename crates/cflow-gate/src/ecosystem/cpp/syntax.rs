//! The definitions of C and C++, and the macros that declare tests.

use bstr::ByteSlice;
use cflow_core::RepoPath;
use tree_sitter::Node;

use super::{ctest, macros};
use crate::source::{ItemKind, Outline, Shape, TextEdit, children, field, text};

pub(super) fn shapes<'t>(block: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let mut shapes = Vec::new();
    let mut pending: Vec<_> = children(block).into_iter().rev().collect();
    while let Some(node) = pending.pop() {
        match node.kind() {
            "comment" | "access_specifier" | "string_literal" => {}
            // What these hold is defined beside them.
            "ERROR"
            | "declaration_list"
            | "linkage_specification"
            | "preproc_elif"
            | "preproc_else"
            | "preproc_if"
            | "preproc_ifdef" => pending.extend(children(node).into_iter().rev()),
            "template_declaration" => {
                let inner = children(node).pop().unwrap_or(node);
                shapes.push(Shape { node, ..definition(inner, source) });
            }
            _ => shapes.push(definition(node, source)),
        }
    }
    shapes
}

fn definition<'t>(node: Node<'t>, source: &[u8]) -> Shape<'t> {
    let (name, body) = (field(node, "name", source), node.child_by_field_name("body"));
    let innermost = declarators(node).last().unwrap_or(node);
    match node.kind() {
        "function_definition" => function(node, source),
        "namespace_definition" | "class_specifier" | "struct_specifier" if body.is_some() => {
            Shape::new(ItemKind::Container, name, node).with(body)
        }
        "preproc_include" => {
            Shape::import(field(node, "path", source), text(node, source).trim().into(), node)
        }
        "preproc_def" | "preproc_function_def" => {
            Shape::new(ItemKind::Constant, name, node).with(node.child_by_field_name("value"))
        }
        "declaration" | "field_declaration" => {
            let value = declarators(node).find_map(|it| it.child_by_field_name("value"));
            let value = value.or(node.child_by_field_name("default_value"));
            let kind = if value.is_some() { ItemKind::Constant } else { ItemKind::Declaration };
            let name = if innermost == node { String::new() } else { text(innermost, source) };
            Shape::new(kind, name, node).with(value)
        }
        "type_definition" => Shape::new(ItemKind::Declaration, text(innermost, source), node),
        kind if kind.ends_with("_specifier") || kind.ends_with("_declaration") => {
            Shape::new(ItemKind::Declaration, name, node)
        }
        // A macro, a condition of the preprocessor, or something that the grammar misread.
        _ => Shape::new(ItemKind::Effect, "", node),
    }
}

/// From the outermost to the name, as in `*`, `total(int)` and `total`.
pub(super) fn declarators<'t>(node: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    let inner = |node: &Node<'t>| match node.kind() {
        "reference_declarator" => node.named_child(0),
        _ => node.child_by_field_name("declarator"),
    };
    std::iter::successors(inner(&node), inner)
}

fn function<'t>(node: Node<'t>, source: &[u8]) -> Shape<'t> {
    let name = declarators(node).last().map(|it| text(it, source)).unwrap_or_default();
    let parameters = declarators(node).find_map(|it| it.child_by_field_name("parameters"));
    if macros::TESTS.contains(&&*name) {
        let arguments = parameters.map(|it| text(it, source)).unwrap_or_default();
        let (suite, title) = title_of(&arguments);
        return Shape { overload: suite.into(), ..Shape::new(ItemKind::Test, title, node) };
    }
    let body = node.child_by_field_name("body").filter(|it| it.kind() == "compound_statement");
    let is_hook = ["setup", "teardown"].iter().any(|it| name.to_lowercase().contains(it));
    let is_void = field(node, "type", source) == "void";
    let kind = match body {
        None => ItemKind::Declaration,
        Some(_)
            if is_hook
                && is_void
                && parameters.is_some_and(|it| it.byte_range().len() <= "(void)".len()) =>
        {
            ItemKind::Hook
        }
        Some(_) => ItemKind::Function,
    };
    let types = parameters.into_iter().flat_map(children).map(|it| field(it, "type", source) + ",");
    Shape { overload: types.collect(), ..Shape::new(kind, name, node).with(body) }
}

/// The suite and the name in `(Price, Total)`, or the title in `("adds up", "[price]")`.
fn title_of(arguments: &str) -> (&str, &str) {
    match arguments.split('"').nth(1) {
        Some(title) => ("", title),
        None => {
            let words = arguments.trim_matches(['(', ')']);
            words.split_once(',').map_or(("", words), |(suite, name)| (suite.trim(), name.trim()))
        }
    }
}

/// GoogleTest's suites, and that of all which only CTest names.
pub(super) fn suites(_: &RepoPath, outline: &Outline) -> Vec<String> {
    let mut suites = Vec::from_iter(outline.items.first().map(|_| ctest::SUITE.to_owned()));
    for test in outline.items.iter().filter(|item| item.kind == ItemKind::Test) {
        let head = outline.text_of(test).split_str(")").next().unwrap_or_default().to_str_lossy();
        let (name, arguments) = head.split_once('(').unwrap_or_default();
        // The suite of a test with parameters or types is named where it is instantiated.
        let is_instantiated = name.trim().ends_with("_P") || name.starts_with("TYPED");
        suites.push(if is_instantiated { "*" } else { title_of(arguments).0 }.to_owned());
    }
    suites
}

/// It needs no header, and no exceptions.
pub(super) fn throw_first(body: Node, _: &[u8]) -> Vec<TextEdit> {
    put_first("__builtin_trap();", body)
}

/// The old body gets a block of its own, since C89 has declarations only at the start of one.
pub(super) fn put_first(statement: &str, body: Node) -> Vec<TextEdit> {
    let (start, end) = (body.start_byte(), body.end_byte());
    vec![
        (start..start, format!("{{ if ((1)) {{ {statement} }} ").into_bytes()),
        (end..end, b" }".to_vec()),
    ]
}
