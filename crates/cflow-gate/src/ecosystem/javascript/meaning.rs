//! What in JavaScript and TypeScript has no effect when it runs.

use bstr::ByteSlice;
use tree_sitter::Node;

use crate::source::{Context, Meaning, descendants, is_trailing_comma, plain_number, plain_string};

const LISTS: &[&str] = &[
    "arguments",
    "array",
    "enum_body",
    "export_clause",
    "formal_parameters",
    "named_imports",
    "object",
    "object_pattern",
];
/// What a comment holds that a compiler or a bundler obeys.
const PRAGMAS: &[&str] = &[
    "@jsx",
    "@ngInject",
    "@vite-",
    "__NO_SIDE_EFFECTS__",
    "__PURE__",
    "sourceMappingURL",
    "webpack",
];
/// Declarations of which nothing is left once types are stripped.
const TYPE_DECLARATIONS: &[&str] = &[
    "abstract_method_signature",
    "ambient_declaration",
    "function_signature",
    "interface_declaration",
    "method_signature",
    "type_alias_declaration",
];
const TYPED_EXPRESSIONS: &[&str] =
    &["as_expression", "non_null_expression", "satisfies_expression"];

pub(super) fn meaning(node: Node, context: &Context) -> Meaning {
    let text = context.text(node);
    let parent = node.parent().map_or("", |parent| parent.kind());
    match node.kind() {
        "comment" if PRAGMAS.iter().any(|it| text.contains_str(it)) => Meaning::Text(text.to_vec()),
        "comment" => Meaning::Docs,
        "string" => plain_string(text),
        "number" => plain_number(text),
        "property_identifier" if parent == "pair" => Meaning::Text([b"'", text].concat()),
        "arguments" if parent == "new_expression" && text == b"()" => Meaning::Nothing,
        _ if is_arrow_parameters(node) => Meaning::Children,
        "(" | ")" if node.parent().is_some_and(is_arrow_parameters) => Meaning::Nothing,
        // White space counts in these.
        "jsx_element" | "regex" | "template_string" => Meaning::Text(text.to_vec()),
        "," if is_trailing_comma(node, LISTS) => Meaning::Nothing,
        // The tree shows where each statement ends.
        ";" if ends_statement(node, parent) => Meaning::Nothing,
        "parenthesized_expression" if has_plain_brackets(node) => Meaning::Children,
        "(" | ")" if node.parent().is_some_and(has_plain_brackets) => Meaning::Nothing,

        kind if TYPE_DECLARATIONS.contains(&kind) => Meaning::Nothing,
        "export_statement" | "import_statement" if is_of_types(node) => Meaning::Nothing,
        "type_annotation" | "type_predicate_annotation" | "asserts_annotation"
            if !is_decorated(node, context) =>
        {
            Meaning::Nothing
        }
        "implements_clause" | "type_arguments" | "type_parameters" => Meaning::Nothing,
        // On a constructor's parameter, these would make a field.
        "accessibility_modifier" | "override_modifier" | "readonly"
            if !parent.ends_with("_parameter") =>
        {
            Meaning::Nothing
        }
        "optional_parameter" | "required_parameter" => Meaning::Children,
        "?" if parent == "optional_parameter" => Meaning::Nothing,
        kind if TYPED_EXPRESSIONS.contains(&kind) => Meaning::Children,
        _ if TYPED_EXPRESSIONS.contains(&parent) && node.prev_sibling().is_some() => {
            Meaning::Nothing
        }
        _ => Meaning::Usual,
    }
}

/// `(x) =>` is `x =>`.
fn is_arrow_parameters(node: Node) -> bool {
    node.kind() == "formal_parameters"
        && node.parent().is_some_and(|it| it.kind() == "arrow_function")
}

fn ends_statement(semicolon: Node, parent: &str) -> bool {
    let is_statement = parent.ends_with("_declaration")
        || (parent.ends_with("_statement")
            && !matches!(parent, "empty_statement" | "for_statement"));
    parent == "class_body" || (is_statement && semicolon.next_sibling().is_none())
}

/// Brackets end an optional chain, and keep a string from being a directive.
fn has_plain_brackets(node: Node) -> bool {
    node.kind() == "parenthesized_expression"
        && node.named_child(0).is_some_and(|it| it.kind() != "string")
        && !descendants(node).any(|it| it.kind() == "optional_chain")
}

fn is_of_types(statement: Node) -> bool {
    let declaration = statement.child_by_field_name("declaration");
    statement.child(1).is_some_and(|it| it.kind() == "type")
        || declaration.is_some_and(|it| TYPE_DECLARATIONS.contains(&it.kind()))
}

/// A framework may read the types of a decorated class, as those of Angular and NestJS do.
fn is_decorated(annotation: Node, context: &Context) -> bool {
    let holders = std::iter::successors(annotation.parent(), Node::parent);
    let Some(class) = holders.filter(|it| it.kind().contains("class")).last() else { return false };
    let exported = class.parent().filter(|it| it.kind() == "export_statement");
    let text = context.text(exported.unwrap_or(class));
    // In a comment, the `@` of a tag comes after a star.
    text.find_iter("@").any(|at| !text[..at].trim_ascii_end().ends_with(b"*"))
}
