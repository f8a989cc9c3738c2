//! Go's declarations.

use tree_sitter::Node;

use crate::source::{GUTTED, ItemKind, Shape, TextEdit, children, descendants, field, text};

const TEST_PREFIXES: [&str; 4] = ["Benchmark", "Example", "Fuzz", "Test"];

pub(super) fn shapes<'t>(file: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let mut shapes = Vec::new();
    for node in children(file) {
        let (name, body) = (field(node, "name", source), node.child_by_field_name("body"));
        match node.kind() {
            "comment" => {}
            "function_declaration" => {
                let kind = match &*name {
                    "init" | "TestMain" => ItemKind::Effect,
                    _ if TEST_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => {
                        ItemKind::Test
                    }
                    _ => ItemKind::Function,
                };
                shapes.push(Shape::new(kind, name, node).with(body));
            }
            "method_declaration" => {
                let name = format!("{}.{name}", field(node, "receiver", source));
                shapes.push(Shape::new(ItemKind::Function, name, node).with(body));
            }
            // An import cannot shadow another name, and what it runs is a package of its own.
            "import_declaration" => {
                let specs = descendants(node).filter(|it| it.kind() == "import_spec");
                shapes.extend(specs.map(|spec| heading(spec, source)));
            }
            "const_declaration" | "var_declaration" => {
                let specs =
                    descendants(node).filter(|it| matches!(it.kind(), "const_spec" | "var_spec"));
                shapes.extend(specs.map(|spec| {
                    let name = field(spec, "name", source);
                    let kind = if name == "_" { ItemKind::Effect } else { ItemKind::Constant };
                    Shape::new(kind, name, spec).with(spec.child_by_field_name("value"))
                }));
            }
            "package_clause" => shapes.push(heading(node, source)),
            _ => {
                let only_type = node.named_child(0).filter(|_| node.named_child_count() == 1);
                let name = only_type.map(|it| field(it, "name", source)).unwrap_or_default();
                shapes.push(Shape::new(ItemKind::Declaration, name, node));
            }
        }
    }
    shapes
}

/// The package's name or an import, which belong to the file and are no edits of their own.
fn heading<'t>(node: Node<'t>, source: &[u8]) -> Shape<'t> {
    Shape { origin: Some(text(node, source)), ..Shape::new(ItemKind::Declaration, "", node) }
}

pub(super) fn throw_first(body: Node, _: &[u8]) -> Vec<TextEdit> {
    let inside = body.start_byte() + "{".len();
    vec![(inside..inside, format!(r#" if true {{ panic("{GUTTED}") }};"#).into_bytes())]
}
