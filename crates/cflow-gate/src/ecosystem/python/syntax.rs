//! Python's definitions and statements.

use bstr::ByteSlice;
use tree_sitter::Node;

use crate::source::{
    GUTTED, Item, ItemKind, Shape, TextEdit, children, descendants, field, text, words,
};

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
/// Classes that are built by machinery which would itself trip over a gutted `__new__`.
const SPECIAL_BASES: [&str; 5] = ["Enum", "Flag", "NamedTuple", "Protocol", "TypedDict"];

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
                    ..Shape::new(ItemKind::Declaration, "__doc__", node)
                });
            }
            "import_statement" | "import_from_statement" | "future_import_statement" => {
                shapes.extend(imports(node, source));
            }
            "function_definition" | "class_definition" | "decorated_definition" => {
                shapes.push(definition(node, source));
            }
            "if_statement" if is_dormant(&field(node, "condition", source)) => {
                shapes.push(Shape::new(ItemKind::Declaration, "", node));
            }
            _ => shapes.push(
                constant(node, source).unwrap_or_else(|| Shape::new(ItemKind::Effect, "", node)),
            ),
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
        "class_definition" => ItemKind::Container,
        _ if is_hook(&name) || decorators.contains(&b"autouse"[..]) => ItemKind::Hook,
        _ if name.starts_with("test") && !decorators.contains(&b"fixture"[..]) => ItemKind::Test,
        _ => ItemKind::Function,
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
        _ if meddles => ItemKind::Effect,
        "pytest_plugins" => ItemKind::Effect,
        name if is_hook(name) => ItemKind::Hook,
        _ => ItemKind::Constant,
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

pub(super) fn throw_first(body: Node, source: &[u8]) -> Vec<TextEdit> {
    put_first(&format!("raise SystemError('{GUTTED}')"), body, source)
}

pub(super) fn put_first(statement: &str, body: Node, source: &[u8]) -> Vec<TextEdit> {
    let is_code = |node: &Node| node.kind() != "comment" && Some(*node) != docstring(body);
    let Some(first) = children(body).into_iter().find(is_code) else { return Vec::new() };
    let at = first.start_byte();
    vec![(at..at, [statement.into(), statement_break(source, at)].concat())]
}

/// A class of fields alone has no method to gut.
pub(super) fn forbid_instances(head: &[u8], body: Node, source: &[u8]) -> Option<TextEdit> {
    if SPECIAL_BASES.iter().any(|base| head.contains_str(base)) {
        return None;
    }
    let end = body.end_byte();
    let new_line = statement_break(source, body.start_byte());
    if !new_line.starts_with(b"\n") {
        return Some((end..end, b"; __new__ = None".to_vec()));
    }
    let method = format!("def __new__(cls, *a, **k): raise SystemError('{GUTTED}')");
    Some((end..end, [new_line, method.into_bytes()].concat()))
}

pub(super) fn examples_among<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let mut examples = Vec::new();
    for paragraph in lines.split(|line| line.is_empty()) {
        examples.extend(paragraph.iter().skip_while(|line| !line.starts_with(b">>>")));
    }
    examples
}

pub(super) fn replace_docs(item: &Item, docs: Vec<u8>, source: &[u8]) -> Vec<TextEdit> {
    let docs = if docs.is_empty() { b"''".to_vec() } else { docs };
    match (item.docs.first(), &item.payload) {
        (Some(docstring), _) => vec![(docstring.clone(), docs)],
        (None, Some(body)) => {
            vec![(body.start..body.start, [docs, statement_break(source, body.start)].concat())]
        }
        (None, None) => Vec::new(),
    }
}

/// What puts a new statement at the level of the one that starts at `at`.
pub(super) fn statement_break(source: &[u8], at: usize) -> Vec<u8> {
    let line = source[..at].rsplit_str("\n").next().unwrap_or_default();
    if line.iter().all(u8::is_ascii_whitespace) { [b"\n", line].concat() } else { b"; ".to_vec() }
}
