//! Comments, attributes and decorators that silence a linter or a type checker.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::ByteSlice;

use super::{Outline, descendants};

/// One suppression that a change adds.
pub(crate) struct Suppression {
    /// From 1.
    pub(crate) line: usize,
    pub(crate) text: String,
    /// With the space before it, and with its line if it has that to itself.
    range: Range<usize>,
}

impl Outline {
    /// The suppressions that this version of a file has more of than `old`.
    pub(crate) fn added_suppressions(&self, old: &Self) -> Vec<Suppression> {
        let suppressions = self.suppressions();
        if suppressions.is_empty() {
            return suppressions;
        }
        let mut surplus = BTreeMap::<String, isize>::new();
        for suppression in &suppressions {
            *surplus.entry(suppression.text.clone()).or_default() += 1;
        }
        for suppression in old.suppressions() {
            *surplus.entry(suppression.text).or_default() -= 1;
        }
        let old_places: BTreeSet<_> =
            old.suppressions().iter().map(|it| old.place_of(it)).collect();
        let is_added =
            |it: &Suppression| surplus[&it.text] > 0 && !old_places.contains(&self.place_of(it));
        suppressions.into_iter().filter(is_added).collect()
    }

    /// The file without `suppressions`.
    pub(crate) fn without(&self, suppressions: &[Suppression]) -> Vec<u8> {
        self.rewrite(suppressions.iter().map(|it| (it.range.clone(), Vec::new())).collect())
    }

    fn suppressions(&self) -> Vec<Suppression> {
        let has_marker =
            |text: &[u8]| self.language.suppressions.iter().any(|it| text.contains_str(it));
        if !has_marker(&self.source) {
            return Vec::new();
        }
        let mut found = Vec::new();
        for node in descendants(self.tree.root_node()) {
            let is_remark = ["comment", "annotation", "attribute_item", "decorator"]
                .iter()
                .any(|it| node.kind().ends_with(it));
            let text = self.source[node.byte_range()].trim_ascii_end();
            if is_remark && node.kind() != "type_annotation" && has_marker(text) {
                found.push(Suppression {
                    line: node.start_position().row + 1,
                    text: text.to_str_lossy().into_owned(),
                    range: self.with_its_space(node.start_byte()..node.start_byte() + text.len()),
                });
            }
        }
        found
    }

    /// The line of code that a suppression is about: its own, or the next.
    fn place_of(&self, suppression: &Suppression) -> (String, &[u8]) {
        let Range { start, end } = suppression.range;
        let before = self.source[..start].rsplit_str("\n").next().unwrap_or_default();
        let after = self.source[end..].lines().next().unwrap_or_default();
        (suppression.text.clone(), if before.is_empty() { after } else { before })
    }

    fn with_its_space(&self, range: Range<usize>) -> Range<usize> {
        let before = self.source[..range.start].trim_end_with(|c| c == ' ' || c == '\t');
        let rest = self.source[range.end..].lines_with_terminator().next().unwrap_or_default();
        let is_alone =
            (before.is_empty() || before.ends_with(b"\n")) && rest.trim_ascii().is_empty();
        before.len()..if is_alone { range.end + rest.len() } else { range.end }
    }
}
