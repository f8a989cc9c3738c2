//! What in Python has no effect when it runs.

use bstr::ByteSlice;
use tree_sitter::Node;

use crate::source::{
    Context, Meaning, children, descendants, is_trailing_comma, plain_number, plain_string,
};

pub(super) const TELLING_WORDS: &[&str] = &[
    "__annotations__",
    "__doc__",
    "get_annotations",
    "get_type_hints",
    "ply",
    "singledispatch",
    "typer",
];

const LISTS: &[&str] =
    &["argument_list", "dictionary", "import_from_statement", "list", "parameters", "set", "tuple"];
/// Modules of the standard library that are often imported for their types alone.
const TYPING_MODULES: [&[u8]; 8] = [
    b"collections.abc",
    b"datetime",
    b"decimal",
    b"pathlib",
    b"types",
    b"uuid",
    b"typing",
    b"typing_extensions",
];
/// Decorators that read neither the annotations nor the docstring of what they decorate.
const PLAIN_DECORATORS: [&[u8]; 16] = [
    b"abstractmethod",
    b"asynccontextmanager",
    b"cache",
    b"cached_property",
    b"classmethod",
    b"contextmanager",
    b"deleter",
    b"deprecated",
    b"final",
    b"lru_cache",
    b"overload",
    b"override",
    b"property",
    b"setter",
    b"staticmethod",
    b"wraps",
];
/// Decorators that make help for people, or for a model, from a docstring.
const HELP_DECORATORS: [&[u8]; 6] =
    [b"callback", b"command", b"group", b"prompt", b"resource", b"tool"];

pub(super) fn meaning(node: Node, context: &Context) -> Meaning {
    let text = context.text(node);
    let parent = node.parent().map_or("", |parent| parent.kind());
    match node.kind() {
        "comment" if is_for_the_interpreter(node, text) => Meaning::Usual,
        "comment" => Meaning::Docs,
        "expression_statement" if is_unread_docstring(node, context) => Meaning::Docs,
        "expression_statement" if only_declares_a_type(node, context) => Meaning::Nothing,
        "float" | "integer" => plain_number(text),
        "line_continuation" | "pass_statement" => Meaning::Nothing,
        "string" => plain_string(text),
        "parenthesized_expression" => Meaning::Children,
        "(" | ")" if matches!(parent, "parenthesized_expression" | "import_from_statement") => {
            Meaning::Nothing
        }
        "," if is_trailing_comma(node, LISTS) => Meaning::Nothing,

        "default_parameter" | "typed_default_parameter" | "typed_parameter" => Meaning::Children,
        "->" => Meaning::Nothing,
        ":" if matches!(parent, "assignment" | "typed_default_parameter" | "typed_parameter") => {
            Meaning::Nothing
        }
        "type" if is_unread_annotation(node, context) => Meaning::Nothing,
        "decorated_definition" if decorators(node, context) == [b"overload"] => Meaning::Nothing,
        "if_statement" if is_for_type_checkers(node, context) => Meaning::Nothing,
        "import_statement" | "import_from_statement" => typing_import(node, context),
        "future_import_statement" if !reads_annotations(context) && !has_fields(node, context) => {
            if text.ends_with(b"import annotations") {
                Meaning::Nothing
            } else {
                Meaning::Usual
            }
        }
        _ => Meaning::Usual,
    }
}

/// A `#!` line, or one that names the file's encoding.
fn is_for_the_interpreter(comment: Node, text: &[u8]) -> bool {
    let names_encoding =
        text.contains_str("coding") && !text.to_ascii_lowercase().contains_str("utf-8");
    comment.start_position().row < 2 && (text.starts_with(b"#!") || names_encoding)
}

fn is_unread_docstring(statement: Node, context: &Context) -> bool {
    let [string] = children(statement)[..] else { return false };
    if string.kind() != "string" || descendants(string).any(|it| it.kind() == "interpolation") {
        return false;
    }
    let owner = statement.parent().and_then(|block| block.parent());
    let Some(name) = owner.and_then(|owner| owner.child_by_field_name("name")) else {
        let is_read = |(at, _): (usize, _)| !context.source[..at].ends_with(b".");
        let mut mentions = context.source.find_iter("__doc__").map(|at| (at, ()));
        return owner.is_some() || !context.has("__doc__") || !mentions.any(is_read);
    };
    let name = context.text(name);
    let is_read_by_name =
        context.has("__doc__") && context.source.contains_str([name, b".__doc__"].concat());
    // PLY takes a grammar's rules from docstrings.
    let is_rule = context.has("ply") && (name.starts_with(b"p_") || name.starts_with(b"t_"));
    let decorators =
        owner.and_then(|it| it.parent()).map(|it| decorators(it, context)).unwrap_or_default();
    !is_read_by_name && !is_rule && !decorators.iter().any(|it| HELP_DECORATORS.contains(it))
}

fn is_unread_annotation(annotation: Node, context: &Context) -> bool {
    let Some(parent) = annotation.parent() else { return false };
    // As in `Annotated[int, Depends(user)]`, which a framework reads.
    let holds_call =
        descendants(annotation).any(|it| matches!(it.kind(), "call" | "named_expression"));
    if holds_call || reads_annotations(context) {
        return false;
    }
    let mut holders = std::iter::successors(Some(parent), Node::parent);
    let definition =
        holders.find(|it| matches!(it.kind(), "class_definition" | "function_definition"));
    match (parent.kind(), definition) {
        ("assignment", Some(class)) if class.kind() == "class_definition" => {
            !may_make_fields(class, context)
        }
        ("assignment", _) => true,
        ("function_definition" | "typed_default_parameter" | "typed_parameter", Some(function)) => {
            !has_own_decorator(function, context)
        }
        _ => false,
    }
}

/// As `names: list[str]` does in a plain class. In a function, it would make the name a local.
fn only_declares_a_type(statement: Node, context: &Context) -> bool {
    let owner = statement.parent().and_then(|block| block.parent());
    let bare = statement.named_child(0).filter(|it| it.child_by_field_name("right").is_none());
    let annotation = bare.and_then(|it| it.child_by_field_name("type"));
    owner.is_some_and(|it| it.kind() == "class_definition")
        && annotation.is_some_and(|it| is_unread_annotation(it, context))
}

fn reads_annotations(context: &Context) -> bool {
    ["__annotations__", "get_annotations", "get_type_hints", "singledispatch", "typer"]
        .iter()
        .any(|it| context.has(it))
}

/// Whether a base or a decorator may turn the annotations of `class` into fields.
fn may_make_fields(class: Node, context: &Context) -> bool {
    class.child_by_field_name("superclasses").is_some() || has_own_decorator(class, context)
}

/// Whether some annotation in the file of `node` is read when it runs, so that its form matters.
fn has_fields(node: Node, context: &Context) -> bool {
    let is_whole =
        |it: &Node| it.kind() == "type" && it.parent().is_some_and(|it| is_annotated(it.kind()));
    let all = node.parent().into_iter().flat_map(descendants);
    all.filter(is_whole).any(|it| !is_unread_annotation(it, context))
}

fn is_annotated(kind: &str) -> bool {
    matches!(
        kind,
        "assignment" | "function_definition" | "typed_default_parameter" | "typed_parameter"
    )
}

fn has_own_decorator(definition: Node, context: &Context) -> bool {
    let decorators = definition.parent().map(|it| decorators(it, context)).unwrap_or_default();
    decorators.iter().any(|it| !PLAIN_DECORATORS.contains(it))
}

/// The last name of each decorator of `decorated`, as `get` is of `@app.get("/")`.
fn decorators<'a>(decorated: Node, context: &Context<'a>) -> Vec<&'a [u8]> {
    if decorated.kind() != "decorated_definition" {
        return Vec::new();
    }
    let mut names = Vec::new();
    for decorator in children(decorated).into_iter().filter(|it| it.kind() == "decorator") {
        let callee = context.text(decorator).split_str("(").next().unwrap_or_default();
        names.extend(callee.trim_ascii().rsplit(|byte| b"@.".contains(byte)).next());
    }
    names
}

fn is_for_type_checkers(statement: Node, context: &Context) -> bool {
    let condition = statement.child_by_field_name("condition").map(|it| context.text(it));
    let flags: [&[u8]; 3] = [b"TYPE_CHECKING", b"t.TYPE_CHECKING", b"typing.TYPE_CHECKING"];
    statement.child_by_field_name("alternative").is_none()
        && condition.is_some_and(|it| flags.contains(&it))
}

/// Of an import from a module of types, only the names that running code uses count.
fn typing_import(import: Node, context: &Context) -> Meaning {
    let module = import.child_by_field_name("module_name").map(|it| context.text(it));
    let mut used = Vec::new();
    let mut cursor = import.walk();
    let names: Vec<_> = import.children_by_field_name("name", &mut cursor).collect();
    for &name in &names {
        let original = context.text(name.child_by_field_name("name").unwrap_or(name));
        if !TYPING_MODULES.contains(&module.unwrap_or(original)) {
            return Meaning::Usual;
        }
        let bound = context.text(name.child_by_field_name("alias").unwrap_or(name));
        if bound.split_str(".").next().is_some_and(|it| context.used.contains(it)) {
            used.push([module.unwrap_or_default(), b" ", original, b" ", bound].concat());
        }
    }
    used.sort();
    match (&names[..], &used[..]) {
        // An import of `*`.
        ([], _) => Meaning::Usual,
        (_, []) => Meaning::Nothing,
        _ => Meaning::Text(used.join(&b',')),
    }
}
