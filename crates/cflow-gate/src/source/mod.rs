//! Reads source files with tree-sitter into one outline that is the same for every language.

mod embedded;
mod gut;
mod language;
mod lines;
mod meaning;
mod steps;
mod suppressions;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath};
use tree_sitter::{Node, Parser, Tree};

pub(crate) use self::gut::{GUTTED, Gutting};
pub(crate) use self::language::{Examples, Language, Literal};
pub(crate) use self::lines::{CodeLine, line_of};
pub(crate) use self::meaning::{Context, Meaning, is_trailing_comma, plain_number, plain_string};
pub(crate) use self::steps::{Marker, Tracing, Wrap};
use crate::ecosystem;

const MAX_NESTING: usize = 32;

/// A range of a file, and what to put in its place.
pub(crate) type TextEdit = (Range<usize>, Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemKind {
    Test,
    Function,
    Constant,
    /// A module, class, `impl` or `describe` block, whose members are items of their own.
    Container,
    /// One name that an import binds.
    Import,
    /// Anything else that does nothing until it is used.
    Declaration,
    /// Something that a runner applies to the tests around it: a set-up function or a mark.
    Hook,
    /// A statement that may do anything, just by being read.
    Effect,
}

/// One definition or statement of a file.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    /// Finds the same item in another version of the file.
    pub(crate) key: String,
    /// The key of the container; empty at the top of the file.
    pub(crate) container: String,
    /// Empty if it has none that can be read.
    pub(crate) name: String,
    pub(crate) kind: ItemKind,
    /// Whether it exists only for tests, though it stands in a source file.
    pub(crate) test_only: bool,
    /// Its tokens, without comments or layout. For a container, those outside its members.
    pub(crate) tokens: Digest,
    /// Its tokens outside the payload.
    pub(crate) signature: Digest,
    /// For an import, the module and the name that it has there.
    pub(crate) origin: Option<String>,
    /// With its attributes and docs.
    pub(crate) range: Range<usize>,
    /// A function's body, a constant's value or a container's members.
    pub(crate) payload: Option<Range<usize>>,
    /// Its doc comments or its docstring.
    pub(crate) docs: Vec<Range<usize>>,
}

impl Item {
    /// The word by which code names it: `area` for the method `(s Shape).area`.
    pub(crate) fn short_name(&self) -> Option<&str> {
        let name = self.name.split('<').next().unwrap_or_default();
        name.rsplit(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).find(|it| !it.is_empty())
    }
}

/// What a language makes of one syntax node.
pub(crate) struct Shape<'t> {
    pub(crate) kind: ItemKind,
    pub(crate) name: String,
    /// Tells it from others of its name, as the types of its parameters do.
    pub(crate) overload: String,
    pub(crate) node: Node<'t>,
    /// The attributes before the node.
    pub(crate) attributes: Vec<Node<'t>>,
    pub(crate) payload: Option<Node<'t>>,
    pub(crate) docs: Vec<Node<'t>>,
    pub(crate) test_only: bool,
    /// Stands for the tokens of an import, which shares its node with its neighbours.
    pub(crate) origin: Option<String>,
}

impl<'t> Shape<'t> {
    pub(crate) fn new(kind: ItemKind, name: impl Into<String>, node: Node<'t>) -> Self {
        Self {
            kind,
            name: name.into(),
            overload: String::new(),
            node,
            attributes: Vec::new(),
            payload: None,
            docs: Vec::new(),
            test_only: false,
            origin: None,
        }
    }

    pub(crate) fn import(name: impl Into<String>, origin: String, node: Node<'t>) -> Self {
        Self { origin: Some(origin), ..Self::new(ItemKind::Import, name, node) }
    }

    pub(crate) fn with(self, payload: Option<Node<'t>>) -> Self {
        Self { payload, ..self }
    }
}

/// A parsed source file.
pub(crate) struct Outline {
    pub(crate) language: &'static Language,
    /// In the order of the file, each container before its members.
    pub(crate) items: Vec<Item>,
    by_key: BTreeMap<String, usize>,
    source: Vec<u8>,
    tree: Tree,
}

impl Outline {
    /// `None` for a language that cflow cannot read.
    pub(crate) fn new(path: &RepoPath, source: Vec<u8>) -> Option<Self> {
        let language = ecosystem::language(path)?;
        let tree = parse(&(language.grammar)(path), &(language.for_parser)(&source))?;
        let mut outline = Self {
            language,
            items: Vec::new(),
            by_key: BTreeMap::new(),
            source,
            tree: tree.clone(),
        };
        outline.add_members(tree.root_node(), "", false, 0);
        Some(outline)
    }

    pub(crate) fn find(&self, key: &str) -> Option<&Item> {
        self.by_key.get(key).map(|&index| &self.items[index])
    }

    /// The line of the byte `at`, from 1.
    pub(crate) fn line_at(&self, at: usize) -> usize {
        self.source[..at].iter().filter(|byte| **byte == b'\n').count() + 1
    }

    /// Whether the grammar understood all of the file.
    pub(crate) fn is_well_formed(&self) -> bool {
        !self.tree.root_node().has_error()
    }

    /// Whether its meaning can be compared with another version's.
    pub(crate) fn is_comparable(&self) -> bool {
        self.language.is_told_by_its_tokens || self.is_well_formed()
    }

    /// Whether other files can use `item`, in a language that says so.
    pub(crate) fn is_shared(&self, item: &Item) -> bool {
        (self.language.is_shared)(&self.source[item.range.clone()])
    }

    /// Every word in the text of the items that `counts` picks, containers aside.
    pub(crate) fn words_in(&self, counts: impl Fn(&Item) -> bool) -> BTreeSet<&[u8]> {
        let items =
            self.items.iter().filter(|item| item.kind != ItemKind::Container && counts(item));
        items.flat_map(|item| words(&self.source[item.range.clone()])).collect()
    }

    fn add_members(&mut self, block: Node, container: &str, test_only: bool, depth: usize) {
        let shapes = (self.language.shapes)(block, &self.source);
        let mut seen = BTreeMap::new();
        for shape in shapes {
            let is_container = shape.kind == ItemKind::Container && depth < MAX_NESTING;
            let nodes = || shape.attributes.iter().copied().chain([shape.node]);
            let signature = self.digest(nodes(), shape.payload);
            let tokens = match &shape.origin {
                Some(origin) => Digest::of(origin.as_bytes()),
                None if is_container => signature,
                None => self.digest(nodes(), None),
            };
            let label = if shape.name.is_empty() { tokens.name() } else { shape.name.clone() };
            let key = format!("{container}/{:?} {label}{}", shape.kind, shape.overload);
            let repeat = seen.entry(key.clone()).and_modify(|count| *count += 1).or_insert(0);
            let key = format!("{key} {repeat}");
            let start = nodes().chain(shape.docs.iter().copied()).map(|it| it.start_byte()).min();
            let test_only = test_only || shape.test_only;
            self.by_key.insert(key.clone(), self.items.len());
            self.items.push(Item {
                key: key.clone(),
                container: container.to_owned(),
                name: shape.name,
                kind: shape.kind,
                test_only,
                tokens,
                signature,
                origin: shape.origin,
                range: start.unwrap_or_default()..shape.node.end_byte(),
                payload: shape.payload.map(|node| node.byte_range()),
                docs: shape.docs.iter().map(Node::byte_range).collect(),
            });
            if let Some(members) = shape.payload.filter(|_| is_container) {
                self.add_members(members, &key, test_only, depth + 1);
            }
        }
    }

    /// The digest of the tokens of `nodes` and of how they nest, leaving out `except`.
    fn digest<'t>(&self, nodes: impl Iterator<Item = Node<'t>>, except: Option<Node>) -> Digest {
        let mut tokens = Vec::new();
        let mut pending: Vec<_> = nodes.map(|node| (node, 0_u32)).collect();
        while let Some((node, depth)) = pending.pop() {
            let is_comment =
                node.kind().ends_with("comment") && !self.language.comments_count && depth > 0;
            if is_comment || Some(node) == except {
                continue;
            }
            if node.child_count() == 0 || node.kind().contains("string") {
                tokens.extend(depth.to_le_bytes());
                tokens.extend(self.source[node.byte_range()].iter().filter(|&&byte| byte != b'\r'));
            } else {
                pending.extend(node.children(&mut node.walk()).map(|child| (child, depth + 1)));
            }
        }
        Digest::of(&tokens)
    }

    /// The source with each range replaced. Of two that overlap, the earlier wins.
    fn rewrite(&self, mut edits: Vec<TextEdit>) -> Vec<u8> {
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let mut text = Vec::new();
        let mut done = 0;
        for (range, replacement) in edits {
            if range.start >= done {
                text.extend_from_slice(&self.source[done..range.start]);
                text.extend(replacement);
                done = range.end;
            }
        }
        text.extend_from_slice(&self.source[done..]);
        text
    }
}

/// The identifiers in `text`, and anything else that is spelt like one.
pub(crate) fn words(text: &[u8]) -> BTreeSet<&[u8]> {
    let is_apart =
        |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_$".contains(byte);
    text.split(is_apart).filter(|word| !word.is_empty()).collect()
}

pub(crate) fn parse_shell(text: &str) -> Option<Tree> {
    parse(&tree_sitter_bash::LANGUAGE.into(), text.as_bytes())
}

fn parse(grammar: &tree_sitter::Language, source: &[u8]) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    parser.parse(source, None)
}

/// `node` and the named nodes below it, in the order of the text.
pub(crate) fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut pending = vec![node];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend(children(node).into_iter().rev());
        Some(node)
    })
}

pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

pub(crate) fn text(node: Node, source: &[u8]) -> String {
    source[node.byte_range()].to_str_lossy().into_owned()
}

/// The text of a node's field; empty if it has none.
pub(crate) fn field(node: Node, name: &str, source: &[u8]) -> String {
    node.child_by_field_name(name).map(|child| text(child, source)).unwrap_or_default()
}
