//! Which tests a change to the test side can reach, so that scratch runs may leave out the rest.
//!
//! A test is *settled* when its old form is sure to be the one that just passed in the verify run.
//! Any doubt unsettles it: that costs time, while the opposite mistake would hide a bent test.

use std::collections::BTreeSet;

use cflow_core::{Digest, RepoPath, Result};

use super::{Versions, paths};
use crate::change::{Age, Change, Files};
use crate::report::{Report, TestId};
use crate::source::{Item, Kind, Language, Outline, words};

/// How far an edit reaches beyond the tests whose own text it changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    #[default]
    OwnText,
    File,
    Everything,
}

/// The reach of the test side of one change.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    everything: bool,
    edits_old_tests: bool,
    files: Vec<FileFocus>,
    /// The name and text of each test that left a file, and of each that arrived in one.
    departed: BTreeSet<(String, Digest)>,
    arrived: BTreeSet<(String, Digest)>,
}

#[derive(Clone, Debug, Default)]
struct FileFocus {
    /// The suite that the file's tests report.
    suite: String,
    /// For Rust, the module that the file is; its suite is the crate root.
    module: Option<String>,
    /// For tests embedded in a crate root, the items that hold them.
    holders: Option<BTreeSet<String>>,
    whole_file: bool,
    examples_changed: bool,
    /// An old test changed whose name at run time cannot be read from the source.
    unnamed_changed: bool,
    changed: BTreeSet<String>,
    unchanged: BTreeSet<String>,
}

impl Focus {
    /// Whether running the old form of `test` would only repeat the verify run.
    pub fn is_settled(&self, test: &TestId) -> bool {
        let reaches = |file: &FileFocus| {
            file.reaches(test) || (file.unnamed_changed && file.is_unmatched(test))
        };
        !self.everything && !test.is_command() && !self.files.iter().any(reaches)
    }

    /// Whether the change only adds tests, and leaves every old one as it was.
    pub fn only_adds(&self) -> bool {
        !self.everything && !self.edits_old_tests
    }

    /// Whether the change seems to bring or edit `test`. These are tried first as witnesses.
    pub fn is_touched(&self, test: &TestId) -> bool {
        self.files.iter().any(|file| file.reaches(test) || file.is_unmatched(test))
    }

    /// Whether `old` left its place and `new` is the same text in another.
    pub fn is_moved(&self, old: &TestId, new: &TestId) -> bool {
        let leaf =
            |id: &TestId| id.name().rsplit("::").next().unwrap_or_default().replace("doctest ", "");
        let (leaf, is_same_leaf) = (leaf(old), leaf(old) == leaf(new));
        let mut moved = self.departed.intersection(&self.arrived);
        is_same_leaf
            && moved
                .any(|(name, _)| old.passes_through(name) || leaf.starts_with(&format!("{name} #")))
    }

    /// Whether `test` is an old test, unchanged, in a new place.
    pub fn has_arrived(&self, test: &TestId) -> bool {
        self.is_moved(test, test)
    }

    pub(super) fn reach_everything(&mut self) {
        self.everything = true;
    }

    pub(super) fn add_test_file(
        &mut self,
        change: &Change,
        versions: &Versions,
        files: &dyn Files,
        verify: &Report,
    ) -> Result<()> {
        let Versions { old, new } = versions;
        let mut file = FileFocus::of(&change.path, new.language);
        let mut reach = self.compare(&mut file, versions, |_| true);
        let has_tests = old.items.iter().chain(&new.items).any(|item| item.kind == Kind::Test);
        let edits_old_text = old.items.iter().any(|item| is_edited(item, new));
        let stem = change.path.file_name().split('.').next().unwrap_or_default().to_owned();

        // Other files can take from this one: by its name, or, from a helper, by any new name.
        let mut exports = Vec::new();
        if edits_old_text && new.language == Language::Python {
            exports.push(&*stem);
        }
        if !has_tests && matches!(new.language, Language::Python | Language::Rust) {
            let added = new
                .items
                .iter()
                .filter(|it| it.container.is_empty() && old.find(&it.key).is_none());
            let added = added.filter(|item| item.kind != Kind::Import || stem != "conftest");
            exports.extend(added.map(|item| &*item.name).filter(|name| !name.is_empty()));
        }
        if (reach > Reach::OwnText && !has_tests)
            || is_mentioned_by_other_tests(&exports, change, files)?
        {
            reach = Reach::Everything;
        }
        if change.old.is_none() && has_tests && reach == Reach::File {
            // A new file has no old tests for its hooks to reach.
            reach = Reach::OwnText;
        }
        if change.new.is_none() && has_tests && reach < Reach::Everything {
            // Its tests are not in the verify run, so nothing would leave them out.
            return Ok(());
        }
        self.finish(file, reach, verify);
        Ok(())
    }

    pub(super) fn add_embedded(&mut self, path: &RepoPath, versions: &Versions, verify: &Report) {
        let Versions { old, new } = versions;
        let mut file = FileFocus::of(path, new.language);
        if new.language == Language::Rust {
            let items = old.items.iter().chain(&new.items);
            let holders = items.filter(|it| {
                it.container.is_empty() && (it.test_only || it.kind == Kind::Container)
            });
            file.holders = Some(holders.map(|item| item.name.clone()).collect());
        }
        let examples = |outline: &Outline| -> BTreeSet<_> {
            outline
                .items
                .iter()
                .filter_map(|it| Some((it.name.clone(), outline.examples(it)?)))
                .collect()
        };
        let (before, after) = (examples(old), examples(new));
        file.examples_changed = before != after;
        self.edits_old_tests |= !before.is_subset(&after);
        self.departed.extend(before.difference(&after).cloned());
        self.arrived.extend(after.difference(&before).cloned());
        let reach = self.compare(&mut file, versions, |item| item.test_only);
        self.finish(file, reach, verify);
    }

    /// Sorts the tests among the items that `counts` picks, and returns the reach of the others.
    fn compare(
        &mut self,
        file: &mut FileFocus,
        versions: &Versions,
        counts: fn(&Item) -> bool,
    ) -> Reach {
        let Versions { old, new } = versions;
        let old_words = old.words_in(|item| counts(item) && item.kind != Kind::Import);
        let has_old_tests = !old_words.is_empty();
        // A JavaScript test file has a process or a sandbox of its own.
        let effect = match new.language {
            Language::JavaScript | Language::Rust => Reach::File,
            Language::Go | Language::Python => Reach::Everything,
        };
        let mut reach =
            if old.is_well_formed() && new.is_well_formed() { Reach::OwnText } else { effect };

        for item in old.items.iter().filter(|item| counts(item) && is_edited(item, new)) {
            let is_gone = new.find(&item.key).is_none();
            self.edits_old_tests = true;
            reach = reach.max(match item.kind {
                Kind::Test => {
                    file.changed.insert(item.name.clone());
                    file.unnamed_changed |= new.language == Language::JavaScript;
                    self.departed.insert((item.name.clone(), item.tokens));
                    Reach::OwnText
                }
                Kind::Import | Kind::Container if is_gone => Reach::OwnText,
                Kind::Effect => effect,
                _ if old.is_shared(item) => Reach::Everything,
                _ => Reach::File,
            });
        }
        for item in new.items.iter().filter(|item| counts(item)) {
            let before = old.find(&item.key);
            let is_in_new_container =
                !item.container.is_empty() && old.find(&item.container).is_none();
            let shadows = item.name == "*" || old_words.contains(item.name.as_bytes());
            reach = reach.max(match (item.kind, before) {
                (Kind::Test, Some(before)) if before.tokens == item.tokens => {
                    file.unchanged.insert(item.name.clone());
                    Reach::OwnText
                }
                (Kind::Test, _) => {
                    // A second test of the same name replaces the first.
                    self.edits_old_tests |= shadows && !is_in_new_container;
                    file.changed.insert(item.name.clone());
                    self.arrived.insert((item.name.clone(), item.tokens));
                    Reach::OwnText
                }
                (_, Some(_)) => Reach::OwnText,
                // A new class's `setUp` or a new group's `beforeEach` serves only its own tests.
                (Kind::Hook, None) if is_in_new_container => Reach::OwnText,
                (Kind::Effect, None) if is_in_new_container && effect == Reach::File => {
                    Reach::OwnText
                }
                (Kind::Hook, None) => Reach::File,
                (Kind::Effect, None) => effect,
                (_, None) if shadows && has_old_tests && !is_in_new_container => Reach::File,
                (_, None) => Reach::OwnText,
            });
        }
        reach
    }

    fn finish(&mut self, mut file: FileFocus, reach: Reach, verify: &Report) {
        file.whole_file = reach > Reach::OwnText;
        self.edits_old_tests |= file.whole_file;
        // If no reported test can be traced to the file, any of them may come from it.
        let was_edited = file.whole_file
            || file.changed.iter().any(|name| self.departed.iter().any(|(it, _)| it == name));
        let is_traced = verify.tests.keys().any(|test| file.holds(test));
        self.everything |= reach == Reach::Everything || (was_edited && !is_traced);
        self.files.push(file);
    }
}

impl FileFocus {
    fn of(path: &RepoPath, language: Language) -> Self {
        let folder = path.parent().unwrap_or_default();
        let module = match path.file_name().trim_end_matches(".rs") {
            "mod" => folder.file_name().into_owned(),
            stem => stem.to_owned(),
        };
        Self {
            suite: if language == Language::Go { folder.to_string() } else { path.to_string() },
            module: (language == Language::Rust).then_some(module),
            ..Self::default()
        }
    }

    /// Whether `test` may be defined in this file.
    fn holds(&self, test: &TestId) -> bool {
        let top = test.name().split("::").next().unwrap_or_default();
        let is_in_suite =
            test.suite() == self.suite && self.holders.as_ref().is_none_or(|it| it.contains(top));
        let is_in_module = test.suite().ends_with(".rs")
            && self.module.as_ref().is_some_and(|it| test.passes_through(it));
        !test.is_doctest() && (is_in_suite || is_in_module)
    }

    fn reaches(&self, test: &TestId) -> bool {
        if test.is_doctest() {
            return self.examples_changed && test.suite() == self.suite;
        }
        self.holds(test)
            && (self.whole_file || self.changed.iter().any(|name| test.passes_through(name)))
    }

    /// Whether `test` is in this file and is none of the tests that are known to be unchanged.
    fn is_unmatched(&self, test: &TestId) -> bool {
        self.holds(test) && !self.unchanged.iter().any(|name| test.passes_through(name))
    }
}

fn is_edited(item: &Item, new: &Outline) -> bool {
    new.find(&item.key).is_none_or(|now| now.tokens != item.tokens)
}

fn is_mentioned_by_other_tests(names: &[&str], change: &Change, files: &dyn Files) -> Result<bool> {
    if names.is_empty() {
        return Ok(false);
    }
    let is_peer = |path: &RepoPath| {
        *path != change.path
            && Language::of(path) == Language::of(&change.path)
            && paths::is_test(path)
    };
    for path in files.paths(Age::Old, &RepoPath::ROOT)?.into_iter().filter(is_peer) {
        let source = files.read(Age::Old, &path)?.unwrap_or_default();
        let words = words(&source);
        if names.iter().any(|name| words.contains(name.as_bytes())) {
            return Ok(true);
        }
    }
    Ok(false)
}
