//! Reads source files with tree-sitter into one outline that is the same for every language.

mod embedded;
mod go;
mod gut;
mod javascript;
mod python;
mod rust;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath};
use tree_sitter::{Node, Parser, Tree};

pub(crate) use gut::{GUTTED, Gutting};

const MAX_NESTING: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Go,
    /// With JSX, and with types where there are some.
    JavaScript,
    Python,
    Rust,
}

impl Language {
    pub(crate) fn of(path: &RepoPath) -> Option<Self> {
        Some(match &*path.extension() {
            "go" => Self::Go,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::JavaScript,
            "py" => Self::Python,
            "rs" => Self::Rust,
            _ => return None,
        })
    }

    fn grammar(self, path: &RepoPath) -> tree_sitter::Language {
        match self {
            Self::Go => tree_sitter_go::LANGUAGE,
            // `<T>value` is a cast in a `.ts` file and a tag in any other.
            Self::JavaScript if path.extension().ends_with("ts") => {
                tree_sitter_typescript::LANGUAGE_TYPESCRIPT
            }
            Self::JavaScript => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
        }
        .into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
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
    pub(crate) kind: Kind,
    /// Whether it exists only for tests, though it stands in a source file.
    pub(crate) test_only: bool,
    /// Its tokens, without comments or layout. For a container, those outside its members.
    pub(crate) tokens: Digest,
    /// Its tokens outside the payload.
    signature: Digest,
    /// With its attributes and docs.
    range: Range<usize>,
    /// A function's body, a constant's value or a container's members.
    payload: Option<Range<usize>>,
    /// Its doc comments or its docstring.
    docs: Vec<Range<usize>>,
}

/// What a language makes of one syntax node.
struct Shape<'t> {
    kind: Kind,
    name: String,
    node: Node<'t>,
    /// The attributes before the node.
    attributes: Vec<Node<'t>>,
    payload: Option<Node<'t>>,
    docs: Vec<Node<'t>>,
    test_only: bool,
    /// Stands for the tokens of an import, which shares its node with its neighbours.
    origin: Option<String>,
}

impl<'t> Shape<'t> {
    fn new(kind: Kind, name: impl Into<String>, node: Node<'t>) -> Self {
        let (attributes, docs) = Default::default();
        let name = name.into();
        Self { kind, name, node, attributes, payload: None, docs, test_only: false, origin: None }
    }

    fn import(name: impl Into<String>, origin: String, node: Node<'t>) -> Self {
        Self { origin: Some(origin), ..Self::new(Kind::Import, name, node) }
    }

    fn with(self, payload: Option<Node<'t>>) -> Self {
        Self { payload, ..self }
    }
}

/// A parsed source file.
pub(crate) struct Outline {
    pub(crate) language: Language,
    /// In the order of the file, each container before its members.
    pub(crate) items: Vec<Item>,
    by_key: BTreeMap<String, usize>,
    source: Vec<u8>,
    tree: Tree,
}

impl Outline {
    /// `None` for a language that cflow cannot read.
    pub(crate) fn new(path: &RepoPath, source: Vec<u8>) -> Option<Self> {
        let language = Language::of(path)?;
        let tree = parse(&language.grammar(path), &source)?;
        let (items, by_key) = Default::default();
        let mut outline = Self { language, items, by_key, source, tree: tree.clone() };
        outline.add_members(tree.root_node(), "", false, 0);
        Some(outline)
    }

    pub(crate) fn find(&self, key: &str) -> Option<&Item> {
        self.by_key.get(key).map(|&index| &self.items[index])
    }

    /// Whether the grammar understood all of the file.
    pub(crate) fn is_well_formed(&self) -> bool {
        !self.tree.root_node().has_error()
    }

    /// Whether other files can use `item`, in a language that says so.
    pub(crate) fn is_shared(&self, item: &Item) -> bool {
        let words = words(&self.source[item.range.clone()]);
        self.language == Language::Rust
            && ["pub", "macro_use"].iter().any(|it| words.contains(it.as_bytes()))
    }

    /// Every word in the text of the items that `counts` picks, containers aside.
    pub(crate) fn words_in(&self, counts: impl Fn(&Item) -> bool) -> BTreeSet<&[u8]> {
        let items = self.items.iter().filter(|item| item.kind != Kind::Container && counts(item));
        items.flat_map(|item| words(&self.source[item.range.clone()])).collect()
    }

    fn add_members(&mut self, block: Node, container: &str, test_only: bool, depth: usize) {
        let shapes = match self.language {
            Language::Go => go::shapes(block, &self.source),
            Language::JavaScript => javascript::shapes(block, &self.source),
            Language::Python => python::shapes(block, &self.source),
            Language::Rust => rust::shapes(block, &self.source),
        };
        let mut seen = BTreeMap::new();
        for shape in shapes {
            let is_container = shape.kind == Kind::Container && depth < MAX_NESTING;
            let nodes = || shape.attributes.iter().copied().chain([shape.node]);
            let signature = self.digest(nodes(), shape.payload);
            let tokens = match &shape.origin {
                Some(origin) => Digest::of(origin.as_bytes()),
                None if is_container => signature,
                None => self.digest(nodes(), None),
            };
            let label = if shape.name.is_empty() { tokens.name() } else { shape.name.clone() };
            let key = format!("{container}/{:?} {label}", shape.kind);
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
            // A Go comment can be an example's expected output.
            let is_comment = node.kind().ends_with("comment") && self.language != Language::Go;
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
    fn rewrite(&self, mut edits: Vec<(Range<usize>, Vec<u8>)>) -> Vec<u8> {
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut done) = (Vec::new(), 0);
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

    /// What puts a new Python statement at the level of the one that starts at `at`.
    fn statement_break(&self, at: usize) -> Vec<u8> {
        let line = self.source[..at].rsplit_str("\n").next().unwrap_or_default();
        if line.iter().all(u8::is_ascii_whitespace) {
            [b"\n", line].concat()
        } else {
            b"; ".to_vec()
        }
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

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

fn text(node: Node, source: &[u8]) -> String {
    source[node.byte_range()].to_str_lossy().into_owned()
}

/// The text of a node's field; empty if it has none.
fn field(node: Node, name: &str, source: &[u8]) -> String {
    node.child_by_field_name(name).map(|child| text(child, source)).unwrap_or_default()
}
