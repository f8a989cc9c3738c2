//! JavaScript's and TypeScript's definitions, and the calls that declare tests.

use tree_sitter::Node;

use crate::source::{GUTTED, ItemKind, Shape, TextEdit, children, descendants, field, text};

const FUNCTIONS: [&str; 6] = [
    "arrow_function",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
];

pub(super) fn shapes<'t>(block: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let statements = children(block).into_iter().filter(|node| node.kind() != "comment");
    statements.flat_map(|node| of_statement(node, source)).collect()
}

fn of_statement<'t>(node: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let name = || field(node, "name", source);
    vec![match node.kind() {
        "export_statement" => match node.child_by_field_name("declaration") {
            Some(declaration) => return of_statement(declaration, source),
            None => binding("default".into(), node, node.child_by_field_name("value")),
        },
        "import_statement" => {
            let clause = children(node).into_iter().find(|child| child.kind() == "import_clause");
            match clause {
                Some(clause) => return imports(clause, &field(node, "source", source), source),
                None => Shape::new(ItemKind::Effect, "", node),
            }
        }
        "lexical_declaration" | "variable_declaration" => {
            return children(node).into_iter().flat_map(|it| declarator(it, source)).collect();
        }
        "public_field_definition" => binding(name(), node, node.child_by_field_name("value")),
        "pair" => binding(field(node, "key", source), node, node.child_by_field_name("value")),
        "class_declaration" | "abstract_class_declaration" => {
            Shape::new(ItemKind::Container, name(), node).with(node.child_by_field_name("body"))
        }
        kind if FUNCTIONS.contains(&kind) => binding(name(), node, Some(node)),
        "if_statement" if field(node, "condition", source) == "(import.meta.vitest)" => Shape {
            test_only: true,
            ..Shape::new(ItemKind::Container, "", node)
                .with(node.child_by_field_name("consequence"))
        },
        "expression_statement" => {
            expression(node, source).unwrap_or_else(|| Shape::new(ItemKind::Effect, "", node))
        }
        kind if kind.ends_with("_statement") => Shape::new(ItemKind::Effect, "", node),
        _ => Shape::new(ItemKind::Declaration, name(), node),
    }]
}

/// A name and its value: a function, a class or a constant.
fn binding<'t>(name: String, node: Node<'t>, value: Option<Node<'t>>) -> Shape<'t> {
    let body = value.and_then(|value| value.child_by_field_name("body"));
    let holds_functions = |object: Node| {
        let values =
            children(object).into_iter().map(|it| it.child_by_field_name("value").unwrap_or(it));
        values.into_iter().any(|value| FUNCTIONS.contains(&value.kind()))
    };
    let (kind, payload) = match value.map(|value| value.kind()) {
        Some(kind) if FUNCTIONS.contains(&kind) => (ItemKind::Function, body),
        Some("class") => (ItemKind::Container, body),
        Some("object") if value.is_some_and(holds_functions) => (ItemKind::Container, value),
        Some(_) => (ItemKind::Constant, value),
        None => (ItemKind::Declaration, None),
    };
    Shape::new(kind, name, node).with(payload)
}

fn declarator<'t>(node: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let (name, value) = (node.child_by_field_name("name"), field(node, "value", source));
    match name {
        Some(pattern) if value.starts_with("require(") || pattern.kind() != "identifier" => {
            imports(pattern, &value, source)
        }
        Some(name) => vec![binding(text(name, source), node, node.child_by_field_name("value"))],
        None => Vec::new(),
    }
}

fn imports<'t>(pattern: Node<'t>, module: &str, source: &[u8]) -> Vec<Shape<'t>> {
    let shape = |name: Node<'t>| {
        let renaming =
            name.parent().filter(|it| matches!(it.kind(), "import_specifier" | "pair_pattern"));
        let origin = format!("{module} {}", text(renaming.unwrap_or(name), source));
        Shape::import(text(name, source), origin, name)
    };
    let is_name =
        |node: &Node| matches!(node.kind(), "identifier" | "shorthand_property_identifier_pattern");
    descendants(pattern).filter(is_name).map(shape).collect()
}

/// An export by assignment, or a call that declares a test or a group of them.
fn expression<'t>(statement: Node<'t>, source: &[u8]) -> Option<Shape<'t>> {
    let mut node = statement.named_child(0)?;
    if node.kind() == "await_expression" {
        node = node.named_child(0)?;
    }
    if node.kind() == "assignment_expression" {
        let target = field(node, "left", source);
        let defines = ["exports", "module.exports"].iter().any(|it| target.starts_with(it))
            || target.contains(".prototype.");
        return defines.then(|| binding(target, statement, node.child_by_field_name("right")));
    }
    let callee = field(node, "function", source);
    let arguments = children(node.child_by_field_name("arguments")?);
    let title = arguments.first().filter(|it| it.kind() == "string").map(|it| text(*it, source));
    let name = title.as_deref().and_then(|it| it.get(1..it.len() - 1)).unwrap_or_default();
    let mut parts = callee.split(['.', '(', '`']);
    let (function, modifier) = (parts.next()?, parts.next().unwrap_or_default());
    match function {
        _ if modifier.starts_with("before") || modifier.starts_with("after") => None,
        "test" | "it" if !matches!(modifier, "describe" | "mock") => {
            Some(Shape::new(ItemKind::Test, name, statement))
        }
        "describe" | "suite" | "context" | "test" => {
            let body = arguments.last()?.child_by_field_name("body")?;
            (body.kind() == "statement_block")
                .then(|| Shape::new(ItemKind::Container, name, statement).with(Some(body)))
        }
        _ => None,
    }
}

pub(super) fn throw_first(body: Node, _: &[u8]) -> Vec<TextEdit> {
    put_first(&format!("throw new Error('{GUTTED}');"), body)
}

/// Puts a `statement` that leaves the function at the start of its `body`.
pub(super) fn put_first(statement: &str, body: Node) -> Vec<TextEdit> {
    let insert = |at: usize, text: String| (at..at, text.into_bytes());
    // TypeScript would take `if (true)` for the end of the function.
    let leave = format!("if (Date.now() > 0) {statement}");
    if body.kind() == "statement_block" {
        return vec![insert(body.start_byte() + "{".len(), leave)];
    }
    vec![
        insert(body.start_byte(), format!("{{ {leave} return (")),
        insert(body.end_byte(), "); }".into()),
    ]
}
