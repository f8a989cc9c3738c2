//! Digests of the parts of a change, so that an approval can last while other parts move.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath};
use serde::{Deserialize, Serialize};

use super::sorting::Versions;
use crate::change::Change;
use crate::report::TestId;
use crate::source::{Item, ItemKind, Outline, words};

/// The digests of one change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fingerprints {
    /// For each file whose behaviour changed, what it did and what it does.
    behaviour: Vec<(RepoPath, Digest)>,
    pieces: Vec<Piece>,
}

/// A changed definition, statement or file, of the behaviour or of the tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Piece {
    is_behaviour: bool,
    /// Its name, if it is a test.
    test: Option<String>,
    /// The names by which other code reaches it. Without any, it may bear on every test.
    names: Vec<String>,
    /// The names of other pieces that it uses.
    uses: BTreeSet<String>,
    digest: Digest,
}

impl Fingerprints {
    /// Adds a file of the behaviour, or else of the tests, or of both if it holds its own tests.
    pub(super) fn add(&mut self, change: &Change, versions: Option<&Versions>, is_behaviour: bool) {
        let readable = versions.filter(|it| it.old.is_well_formed() && it.new.is_well_formed());
        let Some(Versions { old, new }) = readable else {
            let digest = Digest::of_json(change);
            if is_behaviour {
                self.behaviour.push((change.path.clone(), digest));
            }
            let (names, uses) = (Vec::new(), BTreeSet::new());
            self.pieces.push(Piece { is_behaviour, test: None, names, uses, digest });
            return;
        };
        if is_behaviour {
            let forms = [change.old, change.new].map(|entry| entry.map(|it| it.form));
            let digest = Digest::of_json(&(old.meaning(), new.meaning(), forms));
            self.behaviour.push((change.path.clone(), digest));
        }
        for (outline, other, age) in [(old, new, "old"), (new, old, "new")] {
            for item in &outline.items {
                if other.find(&item.key).is_none_or(|it| it.tokens != item.tokens) {
                    self.pieces.push(Piece {
                        is_behaviour: is_behaviour && !item.test_only,
                        test: (item.kind == ItemKind::Test).then(|| item.name.clone()),
                        names: names_of(item, outline),
                        uses: uses_of(item, outline),
                        digest: Digest::of_json(&(&change.path, &item.key, age, item.tokens)),
                    });
                }
            }
        }
    }

    /// To be called once every file has been added.
    pub(super) fn finish(&mut self) {
        let names: BTreeSet<_> = self.pieces.iter().flat_map(|it| it.names.clone()).collect();
        for piece in &mut self.pieces {
            piece.uses.retain(|word| names.contains(word));
        }
    }

    /// Stays the same while the behaviour does, whatever happens to comments, layout and tests.
    pub(crate) fn of_behaviour(&self) -> Digest {
        Digest::of_json(&self.behaviour)
    }

    /// Stays the same while `tests` do, and the edits that they name, directly or through one
    /// another. If they name no edit to behaviour, any may be the one that they run.
    pub(crate) fn of_tests(&self, tests: &[&TestId]) -> Digest {
        let names: BTreeSet<_> = tests.iter().flat_map(|test| test.path_names()).collect();
        let is_start = |piece: &&Piece| match &piece.test {
            Some(test) => test.is_empty() || names.contains(&**test),
            None => piece.names.is_empty(),
        };
        let mut pending: Vec<_> = self.pieces.iter().filter(is_start).collect();
        let mut reached = BTreeSet::new();
        let mut names_behaviour = false;
        while let Some(piece) = pending.pop() {
            if !reached.insert(piece.digest) {
                continue;
            }
            for other in &self.pieces {
                if other.names.iter().any(|name| piece.uses.contains(name)) {
                    names_behaviour |= other.is_behaviour;
                    pending.push(other);
                }
            }
        }
        if names_behaviour {
            return Digest::of_json(&(tests, reached));
        }
        Digest::of_json(&(tests, reached, &self.behaviour))
    }
}

/// A method is reached through its class too, as a constructor or an operator is.
fn names_of(item: &Item, outline: &Outline) -> Vec<String> {
    let mut names = Vec::new();
    if !matches!(item.kind, ItemKind::Hook | ItemKind::Effect) && item.name != "*" {
        for named in [Some(item), outline.find(&item.container)].into_iter().flatten() {
            names.extend(named.short_name().map(String::from));
        }
    }
    names
}

fn uses_of(item: &Item, outline: &Outline) -> BTreeSet<String> {
    if item.kind == ItemKind::Container {
        return BTreeSet::new();
    }
    let own = item.short_name().unwrap_or_default().as_bytes();
    let others = words(outline.text_of(item)).into_iter().filter(|word| *word != own);
    // An import binds a name, and uses none: those beside it are its neighbours'.
    let others = others.filter(|_| item.kind != ItemKind::Import);
    others.map(|word| word.to_str_lossy().into_owned()).collect()
}
