//! Rust's items, with the attributes and doc comments that stand before them.

use bstr::ByteSlice;
use tree_sitter::Node;

use crate::source::{GUTTED, Item, ItemKind, Shape, TextEdit, children, descendants, field, text};

/// The name of the item that holds a module's `//!` comments.
const INNER_DOCS: &str = "//!";

pub(super) fn shapes<'t>(block: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let mut shapes: Vec<Shape> = Vec::new();
    let (mut attributes, mut docs) = (Vec::new(), Vec::new());
    let mut all_test_only = false;
    for node in children(block) {
        match node.kind() {
            "attribute_item" => attributes.push(node),
            "line_comment" | "block_comment" if node.child_by_field_name("inner").is_some() => {
                let earlier = shapes.pop_if(|shape| shape.name == INNER_DOCS);
                let mut docs = earlier.map(|shape| shape.docs).unwrap_or_default();
                docs.push(node);
                shapes.push(Shape { docs, ..Shape::new(ItemKind::Declaration, INNER_DOCS, node) });
            }
            "line_comment" | "block_comment" => {
                docs.extend(node.child_by_field_name("outer").map(|_| node));
            }
            _ => {
                let (attributes, docs) =
                    (std::mem::take(&mut attributes), std::mem::take(&mut docs));
                let marks: Vec<_> =
                    attributes.iter().map(|it| attribute_text(*it, source)).collect();
                let is_test =
                    node.kind() == "function_item" && marks.iter().any(|it| marks_a_test(it));
                all_test_only |= node.kind() == "inner_attribute_item"
                    && needs_test(&attribute_text(node, source));
                let test_only = all_test_only || is_test || marks.iter().any(|it| needs_test(it));
                shapes.extend(of_item(node, source).into_iter().map(|shape| Shape {
                    kind: if is_test { ItemKind::Test } else { shape.kind },
                    attributes: attributes.clone(),
                    docs: docs.clone(),
                    test_only,
                    ..shape
                }));
            }
        }
    }
    shapes
}

fn of_item<'t>(node: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let named = |kind| Shape::new(kind, field(node, "name", source), node);
    let body = node.child_by_field_name("body");
    vec![match node.kind() {
        "function_item" => named(ItemKind::Function).with(body),
        "const_item" | "static_item" => {
            named(ItemKind::Constant).with(node.child_by_field_name("value"))
        }
        "mod_item" | "trait_item" if body.is_some() => named(ItemKind::Container).with(body),
        "impl_item" => {
            let name =
                format!("{} for {}", field(node, "trait", source), field(node, "type", source));
            Shape::new(ItemKind::Container, name, node).with(body)
        }
        "use_declaration" => return imports(node, source),
        "inner_attribute_item" => named(ItemKind::Effect),
        _ => named(ItemKind::Declaration),
    }]
}

/// The names that a `use` binds, each with the first segment of its path.
fn imports<'t>(node: Node<'t>, source: &[u8]) -> Vec<Shape<'t>> {
    let Some(argument) = node.child_by_field_name("argument") else { return Vec::new() };
    let path = text(argument, source);
    let root = path.split("::").next().unwrap_or_default();
    let lists = descendants(argument).filter(|it| it.kind() == "use_list").flat_map(children);
    let leaves = std::iter::once(argument).chain(lists);
    let leaves = leaves.filter(|leaf| !leaf.kind().ends_with("use_list"));
    let shape = |leaf| {
        let leaf = text(leaf, source);
        let name = leaf.rsplit([':', ' ']).next().unwrap_or_default().to_owned();
        let original =
            leaf.split(' ').next().and_then(|it| it.rsplit(':').next()).unwrap_or_default();
        Shape::import(name, format!("{root} {original}"), node)
    };
    leaves.map(shape).collect()
}

/// What stands between the brackets, without white space.
fn attribute_text(node: Node, source: &[u8]) -> String {
    let attribute = children(node).into_iter().find(|child| child.kind() == "attribute");
    attribute.map(|it| text(it, source).split_whitespace().collect()).unwrap_or_default()
}

/// `#[test]`, `#[tokio::test]`, `#[rstest]`, `#[test_case(…)]` and their like.
fn marks_a_test(attribute: &str) -> bool {
    let path = attribute.split(['(', '=']).next().unwrap_or_default();
    let name = path.rsplit("::").next().unwrap_or_default();
    name.ends_with("test") || name.starts_with("test_") || matches!(name, "bench" | "quickcheck")
}

/// `cfg(test)`, or `cfg(all(…))` with `test` among its own terms.
fn needs_test(attribute: &str) -> bool {
    let Some(terms) = attribute.strip_prefix("cfg(all(") else {
        return matches!(attribute, "cfg(test)" | "cfg(doctest)");
    };
    let mut depth = 0;
    let at_top = terms.split(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth < 0 || (depth == 0 && c == ',')
    });
    at_top.into_iter().any(|term| term == "test")
}

pub(super) fn throw_first(body: Node, _: &[u8]) -> Vec<TextEdit> {
    let inside = body.start_byte() + "{".len();
    vec![(inside..inside, format!(r#" if true {{ panic!("{GUTTED}") }}"#).into_bytes())]
}

pub(super) fn examples_among<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let mut examples = Vec::new();
    let (mut is_open, mut is_rust) = (false, false);
    for &line in lines {
        let is_fence = line.starts_with(b"```");
        is_open ^= is_fence;
        if is_fence && is_open {
            is_rust = opens_rust(line);
        }
        if is_rust && (is_fence || is_open) {
            examples.push(line);
        }
    }
    examples
}

/// Whether rustdoc may run the block that `fence` opens. It runs none in another language.
fn opens_rust(fence: &[u8]) -> bool {
    const TAGS: &[&str] = &[
        "compile_fail",
        "edition",
        "ignore",
        "no_run",
        "rust",
        "should_panic",
        "standalone_crate",
        "test_harness",
        "{",
    ];
    let tags = fence.trim_start_with(|c| c == '`');
    tags.is_empty() || TAGS.iter().any(|tag| tags.contains_str(tag))
}

pub(super) fn replace_docs(item: &Item, mut docs: Vec<u8>, _: &[u8]) -> Vec<TextEdit> {
    // A crate may deny missing docs, so some always stay.
    if docs.is_empty() {
        docs.extend(if item.name == INNER_DOCS { b"//! ." } else { b"/// ." });
    }
    docs.push(b'\n');
    let mut edits: Vec<_> = item.docs.iter().map(|range| (range.clone(), Vec::new())).collect();
    edits.push((item.range.start..item.range.start, docs));
    edits
}
