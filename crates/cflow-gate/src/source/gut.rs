//! Keeps the names that a change adds and takes away what they do.
//!
//! A test that cannot even load without the change may only mention the new names. If it still
//! passes on the gutted code, it checks nothing.

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::{Item, Kind, Language, Outline, children, descendants, field, python, text};

/// The message that gutted code throws.
pub(crate) const GUTTED: &str = "cflow gutted this";

/// Python classes that are built by machinery which would itself trip over a gutted `__new__`.
const SPECIAL_BASES: [&str; 5] = ["Enum", "Flag", "NamedTuple", "Protocol", "TypedDict"];

/// What becomes of a definition that was there before and has a new body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gutting {
    /// It gets its old body back: the old behaviour under the new names.
    Revert,
    /// It throws too. This serves when an old body no longer compiles.
    Throw,
}

type Edit = (Range<usize>, Vec<u8>);

impl Outline {
    /// This file with what it adds to `old` taken out. `None` if it adds nothing that acts.
    pub(crate) fn gutted(&self, old: Option<&Self>, gutting: Gutting) -> Option<Vec<u8>> {
        let (mut edits, at_load) = (Vec::new(), self.called_at_load());
        for item in self.items.iter().filter(|item| !item.test_only) {
            let before = old.and_then(|old| Some((old, old.find(&item.key)?)));
            match before {
                Some((_, before))
                    if before.tokens == item.tokens || item.kind == Kind::Container => {}
                Some((old, before))
                    if gutting == Gutting::Revert && before.signature == item.signature =>
                {
                    let bodies = item.payload.clone().zip(before.payload.clone());
                    edits.extend(bodies.map(|(body, was)| (body, old.source[was].to_vec())));
                }
                _ if self.runs_at_load(item, &at_load) => {}
                _ => edits.extend(self.disable(item, &at_load).unwrap_or_default()),
            }
        }
        (!edits.is_empty()).then(|| self.rewrite(edits))
    }

    /// The names of this file's definitions that it calls while it is loaded. Gutting one would fail
    /// every test that imports the file, even one that checks nothing.
    fn called_at_load(&self) -> BTreeSet<String> {
        let mut called = BTreeSet::new();
        let mut pending = vec![self.tree.root_node()];
        while let Some(start) = pending.pop().filter(|_| self.language != Language::Rust) {
            for name in
                self.calls_in(start).filter(|name| called.insert(name.clone())).collect::<Vec<_>>()
            {
                let name = BTreeSet::from([name]);
                let callees = self
                    .items
                    .iter()
                    .filter(|it| it.kind == Kind::Function && self.runs_at_load(it, &name));
                pending.extend(callees.filter_map(|callee| self.payload(callee)));
            }
        }
        called.retain(|name| self.items.iter().any(|item| item.name == *name));
        called
    }

    /// The names that `code` calls or uses as decorators, outside the functions that it defines.
    fn calls_in(&self, code: Node<'_>) -> impl Iterator<Item = String> {
        let (mut names, mut pending) = (Vec::new(), vec![code]);
        while let Some(node) = pending.pop() {
            let callee = match node.kind() {
                "call" | "call_expression" | "new_expression" | "decorator" => node.named_child(0),
                // `if __name__ == "__main__"` does not run on import.
                "if_statement"
                    if field(node, "condition", &self.source).starts_with("__name__") =>
                {
                    continue;
                }
                kind if ["func", "lambda", "method"].iter().any(|it| kind.contains(it)) => continue,
                _ => None,
            };
            names.extend(
                callee.and_then(|it| Some(text(it, &self.source).rsplit('.').next()?.to_owned())),
            );
            pending.extend(children(node));
        }
        names.into_iter()
    }

    fn runs_at_load(&self, item: &Item, called: &BTreeSet<String>) -> bool {
        let is_constructor = matches!(&*item.name, "__init__" | "__post_init__" | "constructor");
        let owner = if is_constructor { self.find(&item.container) } else { Some(item) };
        item.kind != Kind::Constant && owner.is_some_and(|owner| called.contains(&owner.name))
    }

    fn payload(&self, item: &Item) -> Option<Node<'_>> {
        let range = item.payload.as_ref()?;
        let mut payload =
            self.tree.root_node().named_descendant_for_byte_range(range.start, range.end)?;
        // A block of one statement covers the same bytes as that statement.
        while let Some(parent) = payload.parent().filter(|parent| parent.byte_range() == *range) {
            payload = parent;
        }
        Some(payload)
    }

    fn disable(&self, item: &Item, at_load: &BTreeSet<String>) -> Option<Vec<Edit>> {
        let payload = self.payload(item)?;
        let is_value = item.kind == Kind::Constant
            || (self.language == Language::Python && payload.kind() != "block");
        match item.kind {
            Kind::Container => self.forbid_instances(item, payload).map(|edit| vec![edit]),
            _ if is_value && item.name.starts_with("__") => None,
            // What made it was spared, so the value itself goes.
            _ if is_value
                && self.language != Language::Go
                && self.calls_in(payload).any(|it| at_load.contains(&it)) =>
            {
                let nothing =
                    if self.language == Language::Python { "None" } else { "JSON.parse('null')" };
                Some(vec![(payload.byte_range(), nothing.into())])
            }
            _ if is_value => Some(descendants(payload).filter_map(|it| self.spoil(it)).collect()),
            _ => self.throw_first(payload),
        }
    }

    /// The rest of the body stays, so that types are inferred and names used as before.
    fn throw_first(&self, body: Node) -> Option<Vec<Edit>> {
        let insert = |at: usize, text: String| (at..at, text.into_bytes());
        let inside = body.start_byte() + "{".len();
        // TypeScript would take `if (true)` for the end of the function.
        let throw = format!("if (Date.now() > 0) throw new Error('{GUTTED}');");
        Some(match self.language {
            Language::Rust => vec![insert(inside, format!(r#" if true {{ panic!("{GUTTED}") }}"#))],
            Language::Go => vec![insert(inside, format!(r#" if true {{ panic("{GUTTED}") }};"#))],
            Language::JavaScript if body.kind() == "statement_block" => vec![insert(inside, throw)],
            Language::JavaScript => vec![
                insert(body.start_byte(), format!("{{ {throw} return (")),
                insert(body.end_byte(), "); }".into()),
            ],
            Language::Python => {
                let is_code =
                    |it: &Node| it.kind() != "comment" && Some(*it) != python::docstring(body);
                let at = children(body).into_iter().find(is_code)?.start_byte();
                let raise = format!("raise SystemError('{GUTTED}')").into_bytes();
                vec![(at..at, [raise, self.statement_break(at)].concat())]
            }
        })
    }

    /// A Python class of fields alone has no method to gut.
    fn forbid_instances(&self, class: &Item, body: Node) -> Option<Edit> {
        let head = &self.source[class.range.start..body.start_byte()];
        let new_line = self.statement_break(body.start_byte());
        let is_plain = self.language == Language::Python
            && !SPECIAL_BASES.iter().any(|base| head.contains_str(base));
        let method = format!("def __new__(cls, *a, **k): raise SystemError('{GUTTED}')");
        let end = body.end_byte();
        match new_line[..] {
            _ if !is_plain => None,
            [b'\n', ..] => Some((end..end, [&new_line, method.as_bytes()].concat())),
            _ => Some((end..end, b"; __new__ = None".to_vec())),
        }
    }

    /// Another value of the same type, for a literal.
    fn spoil(&self, literal: Node) -> Option<Edit> {
        let text = self.source[literal.byte_range()].to_str().ok()?;
        let spoiled = match literal.kind() {
            "integer" | "integer_literal" | "int_literal" => format!("({text}^1)"),
            "float" | "float_literal" => format!("({text}*2.0+1.0)"),
            "number" if !text.ends_with('n') => format!("({text}*2+1)"),
            "true" | "false" | "boolean_literal" => match text {
                "true" => "false",
                "false" => "true",
                "True" => "False",
                _ => "True",
            }
            .to_owned(),
            "string_content" | "string_fragment" | "interpreted_string_literal_content"
                if !self.is_module_name(literal) =>
            {
                format!("gutted{text}")
            }
            _ => return None,
        };
        Some((literal.byte_range(), spoiled.into_bytes()))
    }

    /// Spoiling the argument of `require` or `include_str!` would only stop the file from loading.
    fn is_module_name(&self, content: Node) -> bool {
        let before = self.source[..content.start_byte()].trim_end_with(|c| "\"'(! ".contains(c));
        ["require", "import", "include_str", "include_bytes", "env"]
            .iter()
            .any(|it| before.ends_with_str(it))
    }
}
