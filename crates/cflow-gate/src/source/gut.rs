//! Keeps the names that a change adds and takes away what they do.
//!
//! A test that cannot even load without the change may only mention the new names. If it still
//! passes on the gutted code, it checks nothing.

use std::ops::Range;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::{Item, Kind, Language, Outline, children, descendants, python};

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
        let mut edits = Vec::new();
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
                _ => edits.extend(self.disable(item).unwrap_or_default()),
            }
        }
        (!edits.is_empty()).then(|| self.rewrite(edits))
    }

    fn disable(&self, item: &Item) -> Option<Vec<Edit>> {
        let range = item.payload.as_ref()?;
        let mut payload =
            self.tree.root_node().named_descendant_for_byte_range(range.start, range.end)?;
        // A block of one statement covers the same bytes as that statement.
        while let Some(parent) = payload.parent().filter(|parent| parent.byte_range() == *range) {
            payload = parent;
        }
        let is_value =
            item.kind == Kind::Constant || (item.kind == Kind::Effect && payload.kind() != "block");
        match item.kind {
            Kind::Container => self.forbid_instances(item, payload).map(|edit| vec![edit]),
            _ if is_value && item.name.starts_with("__") => None,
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
