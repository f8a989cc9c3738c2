//! Which tests a change to the test side can reach, so that scratch runs may leave out the rest.
//!
//! A test is *settled* when its old form is sure to be the one that just passed in the verify run.
//! Any doubt unsettles it: that costs time, while the opposite mistake would hide a bent test.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath, Result};
use serde::{Deserialize, Serialize};

use super::paths;
use super::sorting::Versions;
use crate::change::{Age, Change, Files};
use crate::ecosystem;
use crate::report::{Report, TestId};
use crate::source::{Item, ItemKind, Outline, words};

/// How far an edit reaches beyond the tests whose own text it changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    #[default]
    OwnText,
    File,
    Everything,
}

/// The reach of the test side of one change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Focus {
    everything: bool,
    edits_old_tests: bool,
    files: Vec<FileFocus>,
    /// The name and text of each test that left a file, and of each that arrived in one.
    departed: BTreeSet<(String, Digest)>,
    arrived: BTreeSet<(String, Digest)>,
    /// The names of the tests that did both.
    moved: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct FileFocus {
    /// The suites that the file's tests report. One `*` stands for any text.
    suites: BTreeSet<String>,
    /// Where a suite spans files, the module that this one is, and how the suites' names end.
    module: Option<(String, String)>,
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

    /// Whether `test` is one that the change moves, unchanged, from one place to another.
    pub fn is_moved(&self, test: &TestId) -> bool {
        let leaf = test.leaf();
        let documented = leaf.rsplit_once(" #").map(|(item, _rank)| item);
        test.path_names().chain(documented).any(|name| self.moved.contains(name))
    }

    /// Whether the change edits a file of `suite`, which may then have held other tests before.
    pub(crate) fn edits_suite(&self, suite: &str) -> bool {
        self.files.iter().any(|file| file.has_suite(suite))
    }

    /// To be called once every file has been added.
    pub(super) fn find_moved_tests(&mut self) {
        self.moved = self.departed.intersection(&self.arrived).map(|it| it.0.clone()).collect();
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
        let mut file = FileFocus::of(&change.path, versions);
        let mut reach = self.compare(&mut file, versions, |_| true);
        let has_tests = old.items.iter().chain(&new.items).any(|item| item.kind == ItemKind::Test);
        let edits_old_text = old.items.iter().any(|item| is_edited(item, new));
        let stem = change.path.file_name().split('.').next().unwrap_or_default().to_owned();

        // Other files can take from this one: by its name, or, from a helper, by any new name.
        let mut exports = Vec::new();
        if (edits_old_text || (reach > Reach::OwnText && change.old.is_some()))
            && new.language.tests_import_each_other
        {
            exports.push(&*stem);
        }
        if !has_tests && new.language.helpers_export_every_name {
            let added = new
                .items
                .iter()
                .filter(|it| it.container.is_empty() && old.find(&it.key).is_none());
            let hides_imports = new.language.implicit_helper == Some(&*stem);
            let added = added.filter(|item| item.kind != ItemKind::Import || !hides_imports);
            exports.extend(added.map(|item| &*item.name).filter(|name| !name.is_empty()));
        }
        // Tests that a loop makes from a table are not in the outline, and still make it no helper.
        let own_suite = TestId::new(&change.path.to_string(), "");
        let runs_apart =
            new.language.effects_stay_in_their_file && verify.tests_of(&own_suite).next().is_some();
        let is_helper = !has_tests && !runs_apart;
        let is_shared =
            reach > Reach::OwnText && (is_helper || is_loaded_by_other_tests(change, files)?);
        if is_shared || is_mentioned_by_other_tests(&exports, change, files)? {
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
        let mut file = FileFocus::of(path, versions);
        if new.language.module_of.is_some() {
            let items = old.items.iter().chain(&new.items);
            let holders = items.filter(|it| {
                it.container.is_empty() && (it.test_only || it.kind == ItemKind::Container)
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
        let old_words = old.words_in(|item| counts(item) && item.kind != ItemKind::Import);
        let has_old_tests = !old_words.is_empty();
        let effect =
            if new.language.effects_stay_in_their_file { Reach::File } else { Reach::Everything };
        let mut reach =
            if old.is_well_formed() && new.is_well_formed() { Reach::OwnText } else { effect };

        for item in old.items.iter().filter(|item| counts(item) && is_edited(item, new)) {
            let is_gone = new.find(&item.key).is_none();
            self.edits_old_tests = true;
            reach = reach.max(match item.kind {
                ItemKind::Test => {
                    file.changed.insert(item.name.clone());
                    file.unnamed_changed |= new.language.computes_test_names;
                    self.departed.insert((item.name.clone(), item.tokens));
                    Reach::OwnText
                }
                ItemKind::Import | ItemKind::Container if is_gone => Reach::OwnText,
                ItemKind::Effect => effect,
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
                (ItemKind::Test, Some(before)) if before.tokens == item.tokens => {
                    file.unchanged.insert(item.name.clone());
                    Reach::OwnText
                }
                (ItemKind::Test, _) => {
                    // A second test of the same name replaces the first.
                    self.edits_old_tests |= shadows && !is_in_new_container;
                    file.changed.insert(item.name.clone());
                    self.arrived.insert((item.name.clone(), item.tokens));
                    Reach::OwnText
                }
                (_, Some(_)) => Reach::OwnText,
                // A new class's `setUp` or a new group's `beforeEach` serves only its own tests.
                (ItemKind::Hook, None) if is_in_new_container => Reach::OwnText,
                (ItemKind::Effect, None) if is_in_new_container && effect == Reach::File => {
                    Reach::OwnText
                }
                (ItemKind::Hook, None) => Reach::File,
                (ItemKind::Effect, None) => effect,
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
        let was_edited =
            file.whole_file || self.departed.iter().any(|(name, _)| file.changed.contains(name));
        let is_traced = verify.tests.keys().any(|test| file.holds(test));
        self.everything |= reach == Reach::Everything || (was_edited && !is_traced);
        self.files.push(file);
    }
}

impl FileFocus {
    fn of(path: &RepoPath, Versions { old, new }: &Versions) -> Self {
        let language = new.language;
        let ending = format!(".{}", path.extension());
        Self {
            suites: [old, new].into_iter().flat_map(|it| (language.suites_of)(path, it)).collect(),
            module: language.module_of.map(|module_of| (module_of(path), ending)),
            ..Self::default()
        }
    }

    fn has_suite(&self, suite: &str) -> bool {
        self.suites.iter().any(|own| ecosystem::fits(own, suite))
    }

    /// Whether `test` may be defined in this file.
    fn holds(&self, test: &TestId) -> bool {
        let top = test.name().split("::").next().unwrap_or_default();
        let is_in_suite =
            self.has_suite(test.suite()) && self.holders.as_ref().is_none_or(|it| it.contains(top));
        let is_in_module = self.module.as_ref().is_some_and(|(module, ending)| {
            test.suite().ends_with(ending) && test.path_names().any(|name| name == module)
        });
        !test.is_doctest() && (is_in_suite || is_in_module)
    }

    fn reaches(&self, test: &TestId) -> bool {
        if test.is_doctest() {
            return self.examples_changed && self.has_suite(test.suite());
        }
        self.holds(test)
            && (self.whole_file || test.path_names().any(|name| self.changed.contains(name)))
    }

    /// Whether `test` is in this file and is none of the tests that are known to be unchanged.
    fn is_unmatched(&self, test: &TestId) -> bool {
        self.holds(test) && !test.path_names().any(|name| self.unchanged.contains(name))
    }
}

fn is_edited(item: &Item, new: &Outline) -> bool {
    new.find(&item.key).is_none_or(|now| now.tokens != item.tokens)
}

fn is_mentioned_by_other_tests(names: &[&str], change: &Change, files: &dyn Files) -> Result<bool> {
    let mentions = |source: &[u8]| {
        let words = words(source);
        names.iter().any(|name| words.contains(name.as_bytes()))
    };
    Ok(!names.is_empty() && any_other_test(change, files, mentions)?)
}

/// Whether another test names the file in a path, as an import of JavaScript does.
fn is_loaded_by_other_tests(change: &Change, files: &dyn Files) -> Result<bool> {
    let name = change.path.file_name();
    let in_path = format!("/{}", name.rsplit_once('.').map_or(&*name, |(stem, _)| stem));
    any_other_test(change, files, |source| source.contains_str(&in_path))
}

/// Whether the source of some other old test file in the language of `change` `fits`.
fn any_other_test(
    change: &Change,
    files: &dyn Files,
    fits: impl Fn(&[u8]) -> bool,
) -> Result<bool> {
    let extensions = ecosystem::language(&change.path).map_or(&[][..], |it| it.extensions);
    let is_peer = |path: &RepoPath| {
        *path != change.path
            && extensions.contains(&&*path.extension())
            && paths::is_test_path(path)
    };
    for path in files.paths(Age::Old, &RepoPath::ROOT)?.into_iter().filter(is_peer) {
        if fits(&files.read(Age::Old, &path)?.unwrap_or_default()) {
            return Ok(true);
        }
    }
    Ok(false)
}
