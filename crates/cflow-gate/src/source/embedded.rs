//! Tests inside source files: test modules and doc examples, told from the code around them.

use bstr::ByteSlice;
use cflow_core::Digest;

use super::{Item, Outline, TextEdit};

impl Outline {
    /// Whether the file holds a test item or a doc example.
    pub(crate) fn has_embedded_tests(&self) -> bool {
        self.items.iter().any(|item| item.test_only || self.examples(item).is_some())
    }

    /// The digest of the examples in an item's docs, if there are any.
    pub(crate) fn examples(&self, item: &Item) -> Option<Digest> {
        let examples_among = self.language.examples.as_ref()?.among;
        let docs = self.docs_text(item);
        let lines = docs
            .lines()
            .map(|line| line.trim_start_with(|c| " \t/!*".contains(c)).trim_ascii_end());
        let examples = bstr::join("\n", examples_among(&Vec::from_iter(lines)));
        (!examples.is_empty()).then(|| Digest::of(&examples))
    }

    /// The same for two versions exactly when their embedded tests are.
    pub(crate) fn tests_digest(&self) -> Digest {
        let tests =
            self.items.iter().filter(|item| item.test_only).map(|item| (&item.key, item.tokens));
        let examples = self.items.iter().filter_map(|item| Some((&item.key, self.examples(item)?)));
        Digest::of_json(&tests.chain(examples).collect::<Vec<_>>())
    }

    /// The same for two versions exactly when their lines are, outside tests and docs.
    pub(crate) fn code_digest(&self) -> Digest {
        let tests = self.outermost_tests().map(|item| item.range.clone());
        let docs = self.items.iter().flat_map(|item| item.docs.iter().cloned());
        let code = self.rewrite(tests.chain(docs).map(|range| (range, Vec::new())).collect());
        Digest::of(&bstr::join(
            "\n",
            code.lines().map(<[u8]>::trim_ascii).filter(|it| !it.is_empty()),
        ))
    }

    /// This file's code with the embedded tests of `other`, another version of it.
    pub(crate) fn with_tests_of(&self, other: &Self) -> Vec<u8> {
        // An item that is test-only in one version and code in the other goes with the code.
        let is_test_for =
            |version: &Self, item: &Item| version.find(&item.key).is_none_or(|it| it.test_only);
        let removed = self.outermost_tests().filter(|item| is_test_for(other, item));
        let removed = removed.map(|item| (item.range.clone(), Vec::new()));
        let added =
            other.outermost_tests().filter(|item| is_test_for(self, item)).filter_map(|test| {
                let at = self.place_for(test, other)?;
                Some((at..at, [b"\n", &other.source[test.range.clone()], b"\n"].concat()))
            });
        let docs = self.items.iter().filter(|item| !item.test_only).flat_map(|item| {
            let theirs =
                other.find(&item.key).filter(|it| other.examples(it) != self.examples(item));
            theirs
                .map(|theirs| self.replace_docs(item, other.docs_text(theirs)))
                .unwrap_or_default()
        });
        self.rewrite(removed.chain(added).chain(docs).collect())
    }

    /// Test items that no other test item holds. The names of one import count once.
    fn outermost_tests(&self) -> impl Iterator<Item = &Item> {
        let mut done = 0;
        self.items.iter().filter(move |item| {
            let is_outermost = item.test_only && item.range.start >= done;
            done = if is_outermost { item.range.end } else { done };
            is_outermost
        })
    }

    /// Before the item that follows `test` in `other`, since macros need their order; or else at
    /// the end of its container. `None` if this version lacks the container.
    fn place_for(&self, test: &Item, other: &Self) -> Option<usize> {
        let later = other.items.iter().filter(|it| it.range.start >= test.range.end);
        let mut siblings = later.filter(|it| it.container == test.container && !it.test_only);
        match siblings.find_map(|sibling| self.find(&sibling.key)) {
            Some(next) => Some(next.range.start),
            None if test.container.is_empty() => Some(self.source.len()),
            None => Some(self.find(&test.container)?.payload.as_ref()?.end - "}".len()),
        }
    }

    fn docs_text(&self, item: &Item) -> Vec<u8> {
        bstr::join("\n", item.docs.iter().map(|range| self.source[range.clone()].trim_ascii_end()))
    }

    fn replace_docs(&self, item: &Item, docs: Vec<u8>) -> Vec<TextEdit> {
        match &self.language.examples {
            Some(examples) => (examples.replace)(item, docs, &self.source),
            None => Vec::new(),
        }
    }
}
