//! Keeps the names that a change adds and takes away what they do.
//!
//! A test that cannot even load without the change may only mention the new names. If it still
//! passes on the gutted code, it checks nothing.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::{Item, ItemKind, Literal, Outline, TextEdit, children, descendants, field, text};

/// The message that gutted code throws.
pub(crate) const GUTTED: &str = "cflow gutted this";

/// What becomes of a definition that was there before and has a new body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gutting {
    /// It gets its old body back: the old behaviour under the new names.
    Revert,
    /// It throws too. This serves when an old body no longer compiles.
    Throw,
}

impl Outline {
    /// This file with what it adds to `old` taken out. `None` if it adds nothing that acts.
    pub(crate) fn gutted(&self, old: Option<&Self>, gutting: Gutting) -> Option<Vec<u8>> {
        let at_load = self.called_at_load();
        let mut edits = Vec::new();
        for item in self.items.iter().filter(|item| !item.test_only) {
            let before = old.and_then(|old| Some((old, old.find(&item.key)?)));
            match before {
                Some((_, before))
                    if before.tokens == item.tokens || item.kind == ItemKind::Container => {}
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
        if !self.language.runs_code_at_load {
            return called;
        }
        let mut pending = vec![self.tree.root_node()];
        while let Some(code) = pending.pop() {
            for name in self.calls_in(code) {
                if !called.insert(name.clone()) {
                    continue;
                }
                let name = BTreeSet::from([name]);
                for item in &self.items {
                    if item.kind == ItemKind::Function && self.runs_at_load(item, &name) {
                        pending.extend(self.payload(item));
                    }
                }
            }
        }
        called.retain(|name| self.items.iter().any(|item| item.name == *name));
        called
    }

    /// The names that `code` calls or uses as decorators, outside the functions that it defines.
    fn calls_in(&self, code: Node<'_>) -> impl Iterator<Item = String> {
        let mut names = Vec::new();
        let mut pending = vec![code];
        while let Some(node) = pending.pop() {
            let callee = (self.language.callee)(node);
            let defines = ["constructor_", "func", "lambda", "method"]
                .iter()
                .any(|it| node.kind().contains(it));
            // `if __name__ == "__main__"` does not run on import.
            let is_dormant = node.kind() == "if_statement"
                && field(node, "condition", &self.source).starts_with("__name__");
            if callee.is_none() && (defines || is_dormant) {
                continue;
            }
            names.extend(
                callee.and_then(|it| Some(text(it, &self.source).rsplit('.').next()?.to_owned())),
            );
            pending.extend(children(node));
        }
        names.into_iter()
    }

    fn runs_at_load(&self, item: &Item, called: &BTreeSet<String>) -> bool {
        let is_constructor = self.language.constructors.contains(&&*item.name);
        let owner = if is_constructor { self.find(&item.container) } else { Some(item) };
        item.kind != ItemKind::Constant && owner.is_some_and(|owner| called.contains(&owner.name))
    }

    pub(crate) fn payload(&self, item: &Item) -> Option<Node<'_>> {
        let range = item.payload.as_ref()?;
        let mut payload =
            self.tree.root_node().named_descendant_for_byte_range(range.start, range.end)?;
        // A block of one statement covers the same bytes as that statement.
        while let Some(parent) = payload.parent().filter(|parent| parent.byte_range() == *range) {
            payload = parent;
        }
        Some(payload)
    }

    pub(super) fn disable(&self, item: &Item, at_load: &BTreeSet<String>) -> Option<Vec<TextEdit>> {
        let payload = self.payload(item)?;
        if item.kind == ItemKind::Container {
            let head = &self.source[item.range.start..payload.start_byte()];
            return (self.language.forbid_instances)(head, payload, &self.source)
                .map(|it| vec![it]);
        }
        if item.kind != ItemKind::Constant && !(self.language.is_value)(payload) {
            return Some((self.language.throw_first)(payload, &self.source));
        }
        if item.name.starts_with("__") {
            return None;
        }
        // This constant is built by a function that we cannot gut, so we empty the constant.
        if let Some(empty) = self.language.empty_value
            && self.calls_in(payload).any(|name| at_load.contains(&name))
        {
            return Some(vec![(payload.byte_range(), empty.into())]);
        }
        Some(descendants(payload).filter_map(|node| self.spoil(node)).collect())
    }

    /// Another value of the same type, for a literal.
    fn spoil(&self, node: Node) -> Option<TextEdit> {
        let literal = self.language.literal(node)?;
        let text = self.source[node.byte_range()].to_str().ok()?;
        let spoiled = match literal {
            Literal::Integer => format!("({text}^1)"),
            Literal::Float => format!("({text}*2.0+1.0)"),
            // A big integer, as in `1n`, does not mix with other numbers.
            Literal::Number if text.ends_with('n') => return None,
            Literal::Number => format!("({text}*2+1)"),
            Literal::Boolean => match text {
                "true" => "false",
                "false" => "true",
                "True" | "TRUE" => "False",
                _ => "True",
            }
            .to_owned(),
            Literal::Text if self.is_module_name(node) => return None,
            Literal::Text => format!("gutted{text}"),
        };
        Some((node.byte_range(), spoiled.into_bytes()))
    }

    /// Spoiling the argument of `require` or `include_str!` would only stop the file from loading.
    fn is_module_name(&self, content: Node) -> bool {
        let before = self.source[..content.start_byte()].trim_end_with(|c| "\"'(! ".contains(c));
        self.language.loaders.iter().any(|loader| before.ends_with_str(loader))
    }
}
