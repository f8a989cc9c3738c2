//! The steps of a file: its statements, and the expressions that stand for one. A traced run has a
//! marker in front of each step that the change brings, and so tells which of them the tests run.

use similar::{Algorithm, DiffOp, capture_diff_slices};
use tree_sitter::Node;

use super::{Item, ItemKind, Outline, TextEdit, descendants};

/// Past this many steps in one definition, all of them count as changed.
const MAX_COMPARED: usize = 2000;

/// How a language's steps are found, marked and taken away.
pub(crate) struct Tracing {
    pub(crate) is_step: fn(Node, &[u8]) -> bool,
    /// The code that reports the marker when the step is reached.
    pub(crate) mark: fn(Node, Marker, &[u8]) -> Wrap,
    /// What a file needs for its markers, given its root and the number of its first marker.
    pub(crate) prelude: fn(Node, usize) -> Vec<TextEdit>,
    /// Makes a function's body return an empty value before it does anything.
    pub(crate) return_first: fn(Node, &[u8]) -> Vec<TextEdit>,
    pub(crate) empty_statement: &'static str,
}

/// A marker appends a line to the file that `CFLOW_TRACE` names: its number, and the file and the
/// name of the running test as far as it can tell, with tabs between them.
#[derive(Clone, Copy)]
pub(crate) struct Marker {
    pub(crate) number: usize,
    /// The number of the first marker in its file.
    pub(crate) first_in_file: usize,
}

/// What is put around a step.
pub(crate) struct Wrap {
    /// Where `before` goes.
    pub(crate) at: usize,
    pub(crate) before: Vec<u8>,
    pub(crate) after: &'static str,
}

impl Wrap {
    pub(crate) fn new(step: Node, before: impl Into<Vec<u8>>, after: &'static str) -> Self {
        Self { at: step.start_byte(), before: before.into(), after }
    }
}

impl Outline {
    /// The steps of `item` that `old` does not have, or else its first.
    pub(crate) fn changed_steps(&self, item: &Item, old: &Self) -> Vec<Node<'_>> {
        let steps = self.steps_of(item);
        let before = old.find(&item.key).map(|was| old.steps_of(was)).unwrap_or_default();
        if steps.len().max(before.len()) > MAX_COMPARED {
            return steps;
        }
        let was: Vec<_> = before.iter().map(|step| old.fingerprint(*step)).collect();
        let is: Vec<_> = steps.iter().map(|step| self.fingerprint(*step)).collect();
        let mut changed = Vec::new();
        for operation in capture_diff_slices(Algorithm::Myers, &was, &is) {
            match operation {
                DiffOp::Equal { .. } => {}
                // What is gone has no marker, so its neighbour in the same block stands for it.
                DiffOp::Delete { old_index, new_index, .. } => {
                    let is_beside = |at: usize| {
                        before.get(at).is_some_and(|it| it.parent() == before[old_index].parent())
                    };
                    if old_index > 0 && is_beside(old_index - 1) {
                        changed.extend(steps.get(new_index.wrapping_sub(1)));
                    } else if is_beside(operation.old_range().end) {
                        changed.extend(steps.get(new_index));
                    }
                }
                _ => changed.extend(&steps[operation.new_range()]),
            }
        }
        changed.dedup();
        if changed.is_empty() {
            changed.extend(steps.first());
        }
        changed
    }

    fn is_step(&self, node: Node) -> bool {
        let tracing = self.language.tracing.as_ref();
        node.is_named() && tracing.is_some_and(|it| (it.is_step)(node, &self.source))
    }

    /// Those of a function's body. Anything else is run by the statement that defines it.
    fn steps_of(&self, item: &Item) -> Vec<Node<'_>> {
        let mut steps = Vec::new();
        if item.kind != ItemKind::Function {
            let root = self.tree.root_node();
            let node = root.named_descendant_for_byte_range(item.range.start, item.range.end);
            steps.extend(std::iter::successors(node, Node::parent).find(|it| self.is_step(*it)));
        }
        let inside = match item.kind {
            ItemKind::Container => None,
            ItemKind::Effect => steps.first().copied(),
            _ => self.payload(item),
        };
        for node in inside.into_iter().flat_map(descendants) {
            if self.is_step(node) && steps.first() != Some(&node) {
                steps.push(node);
            }
        }
        steps
    }

    /// What makes `step` the one that it is. A clause such as `elif x:` or `case 2:` has no marker
    /// of its own, so its head counts as a part of the steps that it leads to.
    fn fingerprint(&self, step: Node) -> Vec<&[u8]> {
        let mut tokens = self.own_tokens(step);
        let above = std::iter::successors(step.parent(), Node::parent);
        let is_clause = |node: &Node| {
            ["_arm", "_case", "_clause"].iter().any(|end| node.kind().ends_with(end))
                || (node.kind().starts_with("if_")
                    && node.parent().is_some_and(|it| it.kind() != "expression_statement"))
        };
        let clause = above.take_while(|node| !self.is_step(*node)).find(is_clause);
        if let Some(clause) =
            clause.filter(|it| descendants(*it).find(|it| self.is_step(*it)) == Some(step))
        {
            tokens.extend(self.own_tokens(clause));
        }
        tokens
    }

    /// The tokens of `step` without comments, and without the steps inside it.
    fn own_tokens(&self, step: Node) -> Vec<&[u8]> {
        let mut tokens = Vec::new();
        let mut pending = vec![step];
        while let Some(node) = pending.pop() {
            if node.is_extra() || (node != step && self.is_step(node)) {
                continue;
            }
            if node.child_count() == 0 || node.kind().contains("string") {
                tokens.push(&self.source[node.byte_range()]);
            } else {
                pending.extend(node.children(&mut node.walk()));
            }
        }
        tokens
    }

    /// This file with a marker for each of `steps`, numbered from `first`.
    pub(crate) fn traced(&self, steps: &[Node], first: usize) -> Option<Vec<u8>> {
        let tracing = self.language.tracing.as_ref().filter(|_| !steps.is_empty())?;
        let mut numbered: Vec<_> = (first..).zip(steps).collect();
        numbered.sort_by_key(|(_, step)| (step.start_byte(), std::cmp::Reverse(step.end_byte())));
        let mut openings = (tracing.prelude)(self.tree.root_node(), first);
        let mut closings = Vec::new();
        for (number, step) in numbered {
            let marker = Marker { number, first_in_file: first };
            let Wrap { at, before, after } = (tracing.mark)(*step, marker, &self.source);
            openings.push((at..at, before));
            closings.push((step.end_byte()..step.end_byte(), after.into()));
        }
        // Where they meet, an inner step closes before an outer one, and both before the next opens.
        closings.reverse();
        Some(self.rewrite([closings, openings].concat()))
    }

    /// This file with the edit to `item` alone undone, or for a new item, emptied.
    pub(crate) fn undone(&self, item: &Item, old: &Self) -> Option<Vec<u8>> {
        let tracing = self.language.tracing.as_ref()?;
        let edits = match (item.kind, old.find(&item.key)) {
            (ItemKind::Container, None) => return None,
            (ItemKind::Container, Some(was)) => {
                let old_head = &old.source[was.range.start..was.payload.as_ref()?.start];
                vec![(item.range.start..item.payload.as_ref()?.start, old_head.to_vec())]
            }
            (_, Some(was)) => vec![(item.range.clone(), old.text_of(was).to_vec())],
            (ItemKind::Function, None) => (tracing.return_first)(self.payload(item)?, &self.source),
            (ItemKind::Constant, None) => self.disable(item, &Default::default())?,
            (ItemKind::Effect, None) => match self.former_statement(item, old) {
                Some(was) => vec![(item.range.clone(), old.text_of(was).to_vec())],
                None => vec![(item.range.clone(), tracing.empty_statement.into())],
            },
            _ => return None,
        };
        (!edits.is_empty()).then(|| self.rewrite(edits))
    }

    /// A statement has no name, so an edited one looks like a new one. It was the one that is gone
    /// from the same place, if as many are gone from there as are new.
    fn former_statement<'o>(&self, statement: &Item, old: &'o Self) -> Option<&'o Item> {
        let new = self.statements_missing_from(old);
        let (place, _) = new.iter().find(|(_, it)| it.key == statement.key)?;
        let mut gone = old.statements_missing_from(self);
        gone.retain(|it| it.0 == *place);
        let new = Vec::from_iter(new.iter().filter(|it| it.0 == *place));
        let index = new.iter().position(|(_, it)| it.key == statement.key)?;
        (gone.len() == new.len()).then(|| gone[index].1)
    }

    /// The statements that `other` lacks, each with the key of the last item before it that both have.
    fn statements_missing_from(&self, other: &Self) -> Vec<(&str, &Item)> {
        let mut missing = Vec::new();
        let mut place = "";
        for item in &self.items {
            if other.find(&item.key).is_some() {
                place = &item.key;
            } else if item.kind == ItemKind::Effect {
                missing.push((place, item));
            }
        }
        missing
    }
}
