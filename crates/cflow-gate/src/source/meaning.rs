//! What source means when it runs, so that an edit to its comments, layout or types can be told
//! from an edit to its behaviour.
//!
//! It fails closed: every node counts, with its place in the tree, unless its language says otherwise.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath};
use tree_sitter::Node;

use super::{Item, ItemKind, Outline};
use crate::edit::{Edit, EditRole};

/// What a syntax node adds to the meaning of its file.
pub(crate) enum Meaning {
    /// Its kind and its children, or its text if it has none.
    Usual,
    /// Nothing: it is a comment or a docstring.
    Docs,
    /// Nothing: it is punctuation, or a type with no effect.
    Nothing,
    /// Only its children, as brackets around an expression do.
    Children,
    /// This text, in its place.
    Text(Vec<u8>),
}

/// What a language's rules may ask of the file around a node.
pub(crate) struct Context<'a> {
    pub(crate) source: &'a [u8],
    /// Those of the language's `telling_words` that the file holds.
    pub(crate) telling_words: Vec<&'static str>,
    /// The tokens that have a meaning, so that an import which only types use can be told.
    pub(crate) used: BTreeSet<&'a [u8]>,
}

impl<'a> Context<'a> {
    pub(crate) fn text(&self, node: Node) -> &'a [u8] {
        &self.source[node.byte_range()]
    }

    pub(crate) fn has(&self, telling_word: &str) -> bool {
        self.telling_words.contains(&telling_word)
    }

    /// Whether a node has more than layout between its children, as a grammar may leave in a literal.
    pub(crate) fn has_text_of_its_own(&self, node: Node) -> bool {
        let is_layout =
            |gap: &[u8]| gap.iter().all(|byte| byte.is_ascii_whitespace() || *byte == b'\\');
        let mut done = node.start_byte();
        for child in node.children(&mut node.walk()) {
            if !is_layout(self.source.get(done..child.start_byte()).unwrap_or_default()) {
                return true;
            }
            done = child.end_byte();
        }
        !is_layout(self.source.get(done..node.end_byte()).unwrap_or_default())
    }
}

/// Whether `node` is a comma that ends a list, and that list is one of the kinds `lists`.
pub(crate) fn is_trailing_comma(node: Node, lists: &[&str]) -> bool {
    let mut next = node.next_sibling();
    while let Some(comment) = next.filter(Node::is_extra) {
        next = comment.next_sibling();
    }
    node.kind() == ","
        && next.is_some_and(|it| matches!(it.kind(), ")" | "]" | "}"))
        && node.prev_sibling().is_some_and(|it| it.is_named() && !it.is_extra())
        && node.parent().is_some_and(|list| lists.contains(&list.kind()))
}

/// A string without its quotes, if which quotes it has cannot matter.
pub(crate) fn plain_string(text: &[u8]) -> Meaning {
    let (prefix, quoted) = text.split_at(text.find_byteset(b"'\"").unwrap_or(0));
    // In Python, `u` adds nothing, and a prefix has no case.
    let prefix = prefix.to_ascii_lowercase().replace("u", "");
    let inside = match quoted {
        [quote, inside @ .., _] if !inside.starts_with(&[*quote; 2]) => inside,
        _ => return Meaning::Text(text.to_vec()),
    };
    if prefix.is_empty() && !inside.contains_str("\\\\") {
        return Meaning::Text(
            [b"'", &inside.replace("\\'", "'").replace("\\\"", "\"")[..]].concat(),
        );
    }
    Meaning::Text([&prefix, &b"'"[..], inside].concat())
}

/// A number without what formatters change in it: its case, and the zeros around its point.
pub(crate) fn plain_number(text: &[u8]) -> Meaning {
    let text = text.to_ascii_lowercase();
    match text.split_once_str(".") {
        Some((whole, part)) if part.iter().all(u8::is_ascii_digit) => {
            let whole = if whole.is_empty() { b"0" } else { whole };
            Meaning::Text([whole, b".", part.trim_end_with(|c| c == '0')].concat())
        }
        _ => Meaning::Text(text),
    }
}

/// One thing in a file that has a meaning, or that is docs.
struct Token<'a> {
    /// Where in the file it stands.
    at: usize,
    text: std::borrow::Cow<'a, [u8]>,
    is_docs: bool,
}

/// The tokens of a file, without its embedded tests.
struct Tokens<'a> {
    /// In the order of the file.
    all: Vec<Token<'a>>,
}

impl<'a> Tokens<'a> {
    fn of(outline: &'a Outline) -> Self {
        let source = &outline.source[..];
        let mut telling_words = outline.language.telling_words.to_vec();
        telling_words.retain(|word| source.contains_str(word));
        let mut context = Context { source, telling_words, used: BTreeSet::new() };
        for token in read_tokens(outline, &context) {
            if let std::borrow::Cow::Borrowed(text) = token.text {
                context.used.insert(text);
            } else if !token.is_docs {
                // As in an f-string, which is one token.
                let end = source.len().min(token.at + token.text.len() + 2);
                context.used.extend(super::words(&source[token.at..end]));
            }
        }
        Self { all: read_tokens(outline, &context) }
    }

    /// The digests of the meaning and of the docs of `item` without its members, or of the whole file.
    fn digests(&self, item: Option<&Item>) -> [Digest; 2] {
        let range = item.map_or(0..usize::MAX, |item| item.range.clone());
        let members =
            item.filter(|it| it.kind == ItemKind::Container).and_then(|it| it.payload.clone());
        let first = self.all.partition_point(|token| token.at < range.start);
        let (mut meaning, mut docs) = (Vec::new(), Vec::new());
        for token in self.all[first..].iter().take_while(|token| token.at < range.end) {
            if members.as_ref().is_none_or(|members| !members.contains(&token.at)) {
                let list = if token.is_docs { &mut docs } else { &mut meaning };
                list.extend(token.text.len().to_le_bytes());
                list.extend_from_slice(&token.text);
            }
        }
        [Digest::of(&meaning), Digest::of(&docs)]
    }
}

fn read_tokens<'a>(outline: &'a Outline, context: &Context<'a>) -> Vec<Token<'a>> {
    let tests: Vec<_> =
        outline.items.iter().filter(|it| it.test_only).map(|it| &it.range).collect();
    let versions: Vec<_> = outline.items.iter().filter_map(|it| outline.version_in(it)).collect();
    let mut tokens = Vec::new();
    let mut add = |at, text, is_docs| tokens.push(Token { at, text, is_docs });
    // `true` for a node whose children have been read.
    let mut pending = vec![(outline.tree.root_node(), false)];
    while let Some((node, has_ended)) = pending.pop() {
        let (range, text) = (node.byte_range(), context.text(node));
        if has_ended {
            add(range.end.saturating_sub(1), b")"[..].into(), false);
            continue;
        }
        let is_root = node.parent().is_none();
        let is_test =
            !is_root && tests.iter().any(|it| it.start <= range.start && range.end <= it.end);
        if is_test || versions.contains(&range) {
            continue;
        }
        let meaning =
            if is_root { Meaning::Children } else { (outline.language.meaning)(node, context) };
        match meaning {
            Meaning::Nothing => continue,
            Meaning::Docs => add(range.start, text.trim_ascii().replace("\r\n", "\n").into(), true),
            Meaning::Text(text) => add(range.start, text.replace("\r\n", "\n").into(), false),
            Meaning::Usual if node.child_count() == 0 || context.has_text_of_its_own(node) => {
                add(range.start, text.into(), false);
            }
            Meaning::Usual | Meaning::Children => {
                if matches!(meaning, Meaning::Usual) {
                    add(range.start, node.kind().as_bytes().into(), false);
                    pending.push((node, true));
                }
                let children: Vec<_> = node.children(&mut node.walk()).collect();
                pending.extend(children.into_iter().rev().map(|child| (child, false)));
            }
        }
    }
    tokens
}

impl Outline {
    /// The edits that make this version of the file at `path` from `old`, outside embedded tests.
    /// Each comes with its item in this version, if it has one.
    pub(crate) fn edits_since(&self, old: &Self, path: &RepoPath) -> Vec<(Edit, Option<&Item>)> {
        if !self.is_comparable() || !old.is_comparable() {
            let is_same = self.code_digest() == old.code_digest() && self.has_embedded_tests();
            return if is_same {
                Vec::new()
            } else {
                vec![(Edit::of_file(path, EditRole::Behaviour), None)]
            };
        }
        let (before, after) = (Tokens::of(old), Tokens::of(self));
        let of_file = role_between(before.digests(None), after.digests(None));
        let absent = [Digest::of(b""); 2];
        let mut edits = Vec::new();
        for item in self.items.iter().filter(|item| is_listed(item)) {
            let was = old.find(&item.key);
            if was.is_none_or(|was| old.text_of(was) != self.text_of(item)) {
                let was = was.map_or(absent, |was| before.digests(Some(was)));
                let role = role_between(was, after.digests(Some(item)));
                if role != EditRole::Inert || item.kind != ItemKind::Container {
                    let [line, end_line] =
                        [item.range.start, item.range.end].map(|at| Some(self.line_at(at)));
                    edits.push((Edit { line, end_line, ..edit_of(path, item, role) }, Some(item)));
                }
            }
        }
        for item in old.items.iter().filter(|it| is_listed(it) && self.find(&it.key).is_none()) {
            let role = role_between(before.digests(Some(item)), absent);
            // A statement has no name, so one that was edited seems to have gone as well.
            if !item.name.is_empty() {
                edits.push((edit_of(path, item, role), None));
            }
        }
        // The file as a whole has the last word: it has the imports, and the order of the items.
        edits.retain(|(edit, _)| edit.role >= of_file || of_file == EditRole::Docs);
        if of_file == EditRole::Docs {
            edits.retain(|(edit, _)| edit.role == EditRole::Docs);
        }
        if !edits.iter().any(|(edit, _)| edit.role == of_file) {
            edits.push((Edit::of_file(path, of_file), None));
        }
        edits
    }

    /// The same for two versions that differ only in their docs, layout, types and embedded tests.
    pub(crate) fn meaning(&self) -> Digest {
        Tokens::of(self).digests(None)[0]
    }

    pub(crate) fn text_of(&self, item: &Item) -> &[u8] {
        &self.source[item.range.clone()]
    }

    /// The value of `item`, if it is the version number of its package.
    fn version_in(&self, item: &Item) -> Option<std::ops::Range<usize>> {
        let is_named_so = item.name.trim_matches('_').eq_ignore_ascii_case("version");
        if item.kind != ItemKind::Constant || !is_named_so {
            return None;
        }
        // In a class it may be that of a format, unless the file is there just to hold it.
        let is_alone =
            || self.items.iter().all(|it| it.kind == ItemKind::Container || it.key == item.key);
        if !item.container.is_empty() && !is_alone() {
            return None;
        }
        let value = item.payload.clone()?;
        let [b'"' | b'\'', number @ .., _] = &self.source[value.clone()] else { return None };
        let number = number.strip_prefix(b"v").unwrap_or(number);
        let is_version = number.first().is_some_and(u8::is_ascii_digit)
            && number.contains(&b'.')
            && number.iter().all(|byte| byte.is_ascii_alphanumeric() || b".+-".contains(byte));
        // The version of a format, against which the code tests something, is behaviour.
        let is_compared = |line: &[u8]| {
            super::words(line).contains(item.name.as_bytes())
                && ["==", "!=", " < ", " > ", "<=", ">="].iter().any(|it| line.contains_str(it))
        };
        (is_version && !self.source.lines().any(is_compared)).then_some(value)
    }
}

fn is_listed(item: &Item) -> bool {
    !item.test_only && item.origin.is_none()
}

fn edit_of(path: &RepoPath, item: &Item, role: EditRole) -> Edit {
    let name = (!item.name.is_empty()).then(|| item.name.trim_start_matches(" for ").to_owned());
    Edit { name, ..Edit::of_file(path, role) }
}

fn role_between([old_meaning, old_docs]: [Digest; 2], [meaning, docs]: [Digest; 2]) -> EditRole {
    if old_meaning != meaning {
        EditRole::Behaviour
    } else if old_docs != docs {
        EditRole::Docs
    } else {
        EditRole::Inert
    }
}
