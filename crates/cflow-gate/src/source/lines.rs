//! Source as lines of tokens, for the rules that look for a way of writing something.

use std::ops::Range;

use tree_sitter::Node;

use super::{Item, Outline};

/// The tokens that start on one line.
pub(crate) struct CodeLine {
    /// From 1.
    pub(crate) number: usize,
    /// With nothing between them, and with `'` for every quote.
    pub(crate) text: String,
}

impl Outline {
    pub(crate) fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub(crate) fn source(&self) -> &[u8] {
        &self.source
    }

    /// The tokens in `range`, in order and without comments. A literal is one token.
    pub(crate) fn tokens_in(&self, range: Range<usize>) -> Vec<Node<'_>> {
        let mut tokens = Vec::new();
        let root = self.root();
        let mut pending = Vec::from_iter(root.descendant_for_byte_range(range.start, range.end));
        while let Some(node) = pending.pop() {
            let is_outside = node.end_byte() <= range.start || node.start_byte() >= range.end;
            if is_outside || node.kind().ends_with("comment") {
                continue;
            }
            if node.child_count() == 0 || self.language.literal(node).is_some() {
                tokens.push(node);
            } else {
                let children: Vec<_> = node.children(&mut node.walk()).collect();
                pending.extend(children.into_iter().rev());
            }
        }
        tokens
    }

    /// The lines of the file's code, without its docs and its embedded tests.
    pub(crate) fn code_lines(&self) -> Vec<CodeLine> {
        let mut is_left_out = vec![false; self.source.len() + 1];
        for Item { range, docs, test_only, .. } in &self.items {
            for part in if *test_only { std::slice::from_ref(range) } else { docs } {
                is_left_out[part.clone()].fill(true);
            }
        }
        let mut tokens = self.tokens_in(0..self.source.len());
        tokens.retain(|token| !is_left_out[token.start_byte()]);
        let lines = tokens.chunk_by(|a, b| a.start_position().row == b.start_position().row);
        let line =
            |tokens: &[Node]| CodeLine { number: line_of(tokens[0]), text: self.compact(tokens) };
        lines.map(line).collect()
    }

    /// The text of `tokens` with nothing between them, and with `'` for every quote.
    pub(crate) fn compact(&self, tokens: &[Node]) -> String {
        let texts = tokens.iter().map(|token| super::text(*token, &self.source));
        String::from_iter(texts).replace(['"', '`'], "'")
    }
}

/// The line on which `node` starts, from 1.
pub(crate) fn line_of(node: Node) -> usize {
    node.start_position().row + 1
}
