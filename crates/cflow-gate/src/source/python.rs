//! Python's definitions and statements.

use tree_sitter::Node;

use super::{Kind, Shape, children, descendants, field, text, words};

/// Names that a test runner looks for by itself, so that defining one changes other tests.
const HOOK_PREFIXES: [&str; 8] =
    ["__test", "collect_ignore", "load_tests", "pytest", "setUp", "setup", "tearDown", "teardown"];
/// Calls that only make a value. Any other may reach into other code as soon as its file is read.
const HARMLESS_CALLS: [&str; 12] = [
    "dict",
    "float",
    "frozenset",
    "int",
    "len",
    "list",
    "object",
    "os.path",
    "pytest",
    "range",
    "re",
    "set",
];

pub(super) fn shapes<'t>(block: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let own_docstring = docstring(block);
    let mut shapes = Vec::new();
    for node in children(block) {
        match node.kind() {
            "comment" | "pass_statement" => {}
            // A class's docstring is its container's.
            _ if Some(node) == own_docstring && block.kind() != "module" => {}
            _ if Some(node) == own_docstring => {
                shapes.push(Shape {
                    docs: vec![node],
                    ..Shape::new(Kind::Declaration, "__doc__", node)
                });
            }
            "import_statement" | "import_from_statement" | "future_import_statement" => {
                shapes.extend(imports(node, source));
            }
            "function_definition" | "class_definition" | "decorated_definition" => {
                shapes.push(definition(node, source));
            }
            "if_statement" if is_dormant(&field(node, "condition", source)) => {
                shapes.push(Shape::new(Kind::Declaration, "", node));
            }
            _ => shapes
                .push(constant(node, source).unwrap_or_else(|| Shape::new(Kind::Effect, "", node))),
        }
    }
    shapes
}

pub(super) fn docstring(block: Node<'_>) -> Option<Node<'_>> {
    let first = children(block).into_iter().find(|node| node.kind() != "comment")?;
    let is_string =
        first.kind() == "expression_statement" && first.named_child(0)?.kind() == "string";
    is_string.then_some(first)
}

fn is_dormant(condition: &str) -> bool {
    condition.starts_with("__name__ ==") || condition.ends_with("TYPE_CHECKING")
}

fn definition<'t>(node: Node<'t>, source: &[u8]) -> Shape<'t> {
    let inner = node.child_by_field_name("definition").unwrap_or(node);
    let name = field(inner, "name", source);
    let decorators = words(&source[node.start_byte()..inner.start_byte()]);
    let kind = match inner.kind() {
        "class_definition" => Kind::Container,
        _ if is_hook(&name) || decorators.contains(&b"autouse"[..]) => Kind::Hook,
        _ if name.starts_with("test") && !decorators.contains(&b"fixture"[..]) => Kind::Test,
        _ => Kind::Function,
    };
    let body = inner.child_by_field_name("body");
    Shape {
        docs: Vec::from_iter(body.and_then(docstring)),
        ..Shape::new(kind, name, node).with(body)
    }
}

fn constant<'t>(node: Node<'t>, source: &[u8]) -> Option<Shape<'t>> {
    let assignment = node.named_child(0).filter(|it| it.kind() == "assignment")?;
    let name = text(
        assignment.child_by_field_name("left").filter(|it| it.kind() == "identifier")?,
        source,
    );
    let mut calls = descendants(assignment).filter(|it| it.kind() == "call");
    let meddles = calls.any(|call| !is_harmless(&field(call, "function", source)));
    let kind = match &*name {
        _ if meddles => Kind::Effect,
        "pytest_plugins" => Kind::Effect,
        name if is_hook(name) => Kind::Hook,
        _ => Kind::Constant,
    };
    Some(Shape::new(kind, name, node).with(assignment.child_by_field_name("right")))
}

/// A class's constructor, or one of [`HARMLESS_CALLS`].
fn is_harmless(callee: &str) -> bool {
    let is_listed = |name: &&str| {
        callee.strip_prefix(*name).is_some_and(|it| it.is_empty() || it.starts_with('.'))
    };
    let last = callee.rsplit('.').next().unwrap_or_default();
    last.starts_with(char::is_uppercase) || HARMLESS_CALLS.iter().any(is_listed)
}

fn is_hook(name: &str) -> bool {
    HOOK_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn imports<'t>(node: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let module = field(node, "module_name", source);
    let mut cursor = node.walk();
    let wildcard = children(node).into_iter().filter(|child| child.kind() == "wildcard_import");
    let shape = |import: Node| {
        let original = import.child_by_field_name("name").unwrap_or(import);
        let bound = import.child_by_field_name("alias").unwrap_or(import);
        Shape::import(text(bound, source), format!("{module} {}", text(original, source)), node)
    };
    node.children_by_field_name("name", &mut cursor).chain(wildcard).map(shape).collect()
}
