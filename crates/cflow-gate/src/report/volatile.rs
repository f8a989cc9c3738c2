//! Names and messages that hold a time, a path or a random id, and so differ from run to run.

use std::collections::BTreeMap;

use super::{Report, TestId};

/// How alike the names of one test are in two runs.
#[derive(Clone, Copy)]
pub(crate) enum Likeness {
    /// But for what is plainly a time, a path or an id.
    Close,
    /// But for parameters and anything with a digit. For runs whose tests have the same text.
    Loose,
}

impl Likeness {
    fn key(self, test: &TestId) -> TestId {
        let parts = test.name().split("::").map(|part| match self {
            Self::Close => without_volatile_words(part),
            Self::Loose => {
                let name = part.split('[').next().unwrap_or_default();
                masked(name, |word| word.contains(|c: char| c.is_ascii_digit() || c == '/'))
            }
        });
        TestId::new(test.suite(), &parts.collect::<Vec<_>>().join("::"))
    }
}

impl Report {
    /// Finds the tests `expected` that are here under other names, and gives them their own back.
    /// `known` has every test of the run that they are expected from.
    ///
    /// Nothing says which of several such tests is which, so all get the worst of their results.
    pub(crate) fn recognise<'a>(
        &mut self,
        expected: impl Iterator<Item = &'a TestId>,
        known: &Self,
        likeness: Likeness,
    ) {
        let mut strangers = BTreeMap::<_, Vec<_>>::new();
        for test in self.tests.keys().filter(|test| !known.tests.contains_key(test)) {
            strangers.entry(likeness.key(test)).or_default().push(test.clone());
        }
        if strangers.is_empty() {
            return;
        }
        let mut missing = BTreeMap::<_, Vec<_>>::new();
        for test in expected.filter(|test| !self.tests.contains_key(test)) {
            missing.entry(likeness.key(test)).or_default().push(test);
        }
        for (key, tests) in missing {
            let Some(found) = strangers.get(&key).filter(|found| found.len() >= tests.len()) else {
                continue;
            };
            let mut results = Vec::new();
            for stranger in found {
                let message = self.messages.remove(stranger).unwrap_or_default();
                results.extend(self.tests.remove(stranger).map(|status| (status, message)));
            }
            let Some((status, message)) = results.into_iter().max() else { continue };
            for test in tests {
                self.note(test.clone(), status, &message);
            }
        }
    }
}

/// `text` with `*` for each time, full path, address and id.
pub(crate) fn without_volatile_words(text: &str) -> String {
    masked(text, |word| {
        let digits = word.chars().filter(char::is_ascii_digit).count();
        let is_id = digits > 0 && word.len() >= 8 && word.chars().all(|c| c.is_ascii_hexdigit());
        digits >= 6 || is_id || ["/", "0x", "tmp"].iter().any(|start| word.starts_with(start))
    })
}

fn masked(text: &str, is_volatile: impl Fn(&str) -> bool) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || "_-+:./\\".contains(c);
    let mut masked = String::new();
    for piece in text.split_inclusive(|c| !is_in_word(c)) {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        masked += if is_volatile(word) { "*" } else { word };
        masked += &piece[word.len()..];
    }
    masked
}
