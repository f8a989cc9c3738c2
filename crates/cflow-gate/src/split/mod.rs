//! Splits a change into its code side and its test side, and describes the trees that mix them.

mod focus;
mod manifest;
mod paths;

use std::collections::BTreeSet;

use cflow_core::{RepoPath, Result};

pub use focus::Focus;
pub use paths::is_source;

use crate::card::Kind;
use crate::change::{Age, Change, Content, Files, Form, Recipe};
use crate::command::Reading;
use crate::policy::Policy;
use crate::report::Report;
use crate::source::{Gutting, Language, Outline};

/// A change, split. A file that holds both code and tests is on both sides.
#[derive(Clone, Debug)]
pub struct Split {
    /// Paths whose code changed.
    pub code: Vec<RepoPath>,
    /// Paths whose tests, fixtures or runner settings changed.
    pub tests: Vec<RepoPath>,
    /// Changed paths that need no proof.
    pub docs: Vec<RepoPath>,
    /// The old code with the new tests.
    pub control: Recipe,
    /// The new code with the old tests.
    pub original: Recipe,
    /// The old code with the old tests.
    pub baseline: Recipe,
    /// The new tests with the new code gutted, in the order to try them.
    pub gutted: Vec<Recipe>,
    /// Whether some changed code is in a language that cannot be gutted.
    pub has_unread_code: bool,
    /// Which tests the test side of the change can reach.
    pub focus: Focus,
}

/// What splitting needs to know beside the files.
pub struct Clues<'a> {
    /// The project's policy.
    pub policy: &'a Policy,
    /// What the verify commands name.
    pub readings: &'a [Reading],
    /// Where the verify run found tests.
    pub verify: &'a Report,
}

/// Both versions of a changed source file. A missing version reads as an empty file.
struct Versions {
    old: Outline,
    new: Outline,
}

impl Versions {
    fn read(change: &Change, files: &dyn Files) -> Result<Option<Self>> {
        let outline = |age| -> Result<_> {
            let source = match change.at(age) {
                None => Some(Vec::new()),
                Some(entry) if entry.form == Form::Link || Language::of(&change.path).is_none() => {
                    None
                }
                Some(entry) => files.content(entry)?,
            };
            Ok(source.and_then(|source| Outline::new(&change.path, source)))
        };
        Ok(outline(Age::Old)?.zip(outline(Age::New)?).map(|(old, new)| Self { old, new }))
    }
}

impl Split {
    /// Splits `changes`.
    pub fn new(changes: &[Change], files: &dyn Files, clues: &Clues) -> Result<Self> {
        let mut split = Self {
            code: Vec::new(),
            tests: Vec::new(),
            docs: Vec::new(),
            control: Recipe::of(Age::Old),
            original: Recipe::of(Age::New),
            baseline: Recipe::of(Age::Old),
            gutted: vec![Recipe::of(Age::New); 2],
            has_unread_code: false,
            focus: Focus::default(),
        };
        let collected = clues.verify.tests.keys().filter(|id| !id.is_doctest());
        let collected: BTreeSet<_> = collected.map(|id| id.suite()).collect();
        for change in changes {
            let path = &change.path;
            let versions = Versions::read(change, files)?;
            // A Rust suite is a crate root, which is code.
            let holds_only_tests = collected.contains(&*path.to_string())
                && versions.as_ref().is_some_and(|it| {
                    it.new.language != Language::Rust && !it.new.items.iter().any(|it| it.test_only)
                });
            if holds_only_tests
                || paths::is_test(path)
                || clues.policy.names_as_test(path)
                || clues.readings.iter().any(|reading| reading.scripts.contains(path))
                || paths::is_rust_test_module(change, files)?
            {
                split.add_test_file(change, versions.as_ref(), files, clues)?;
            } else if paths::needs_no_proof(path) || clues.policy.names_as_no_proof(path) {
                split.docs.push(path.clone());
            } else if let Some(versions) = &versions {
                split.add_source(change, versions, clues);
            } else {
                split.add_other(change, files)?;
            }
        }
        split.gutted.retain(|recipe| !recipe.edits.is_empty());
        split.gutted.dedup();
        Ok(split)
    }

    /// The kind that the change is, by what it touches.
    pub fn kind(&self) -> Kind {
        match (&self.code[..], &self.tests[..]) {
            ([], []) => Kind::Docs,
            ([], _) => Kind::Tests,
            _ => Kind::Change,
        }
    }

    fn add_test_file(
        &mut self,
        change: &Change,
        versions: Option<&Versions>,
        files: &dyn Files,
        clues: &Clues,
    ) -> Result<()> {
        let path = &change.path;
        self.tests.push(path.clone());
        self.control.edits.push((path.clone(), Content::Stored(change.new)));
        let is_named = |reading: &Reading| {
            let stem = path.file_name().split('.').next().unwrap_or_default().to_owned();
            !reading.scripts.contains(path)
                && reading.named.iter().any(|it| it == path || it.file_name() == stem)
        };
        if change.old.is_none() && versions.is_some() && clues.readings.iter().any(is_named) {
            // A runner refuses a command that names a missing file, and would run no old test.
            let empty = (path.clone(), Content::Written(Form::File(0o644), Vec::new()));
            self.original.edits.push(empty.clone());
            self.baseline.edits.push(empty);
        } else {
            self.original.edits.push((path.clone(), Content::Stored(change.old)));
        }
        let is_script = clues.readings.iter().any(|reading| reading.scripts.contains(path));
        match versions {
            _ if is_script || paths::is_runner_setting(path) => self.focus.reach_everything(),
            Some(versions) => self.focus.add_test_file(change, versions, files, clues.verify)?,
            // No old test can know of a new fixture by name.
            None if change.old.is_none() => {}
            None => self.focus.reach_everything(),
        }
        Ok(())
    }

    fn add_source(&mut self, change: &Change, versions: &Versions, clues: &Clues) {
        let (path, Versions { old, new }) = (&change.path, versions);
        let tests_differ = (old.has_embedded_tests() || new.has_embedded_tests())
            && old.tests_digest() != new.tests_digest();
        if tests_differ {
            self.tests.push(path.clone());
            self.focus.add_embedded(path, versions, clues.verify);
            let mixes = [
                (&mut self.control, change.old, old, new),
                (&mut self.original, change.new, new, old),
            ];
            for (recipe, entry, code, tests) in mixes {
                let mixed =
                    entry.map(|entry| Content::Written(entry.form, code.with_tests_of(tests)));
                recipe.edits.extend(mixed.map(|content| (path.clone(), content)));
            }
        }
        if tests_differ && old.code_digest() == new.code_digest() {
            return;
        }
        self.code.push(path.clone());
        let Some(entry) = change.new else { return };
        for (recipe, gutting) in self.gutted.iter_mut().zip([Gutting::Revert, Gutting::Throw]) {
            let gutted =
                new.gutted(Some(old), gutting).map(|text| Content::Written(entry.form, text));
            recipe.edits.extend(gutted.map(|content| (path.clone(), content)));
        }
    }

    /// A manifest, or any file that is code as a whole.
    fn add_other(&mut self, change: &Change, files: &dyn Files) -> Result<()> {
        let path = &change.path;
        let Some(mix) = manifest::mix(change, files)? else {
            self.has_unread_code |= is_source(path);
            self.code.push(path.clone());
            return Ok(());
        };
        self.tests.push(path.clone());
        self.code.extend(mix.code_differs.then(|| path.clone()));
        self.control.edits.push((path.clone(), mix.control));
        self.original.edits.push((path.clone(), mix.original));
        if mix.settings_differ {
            self.focus.reach_everything();
        }
        Ok(())
    }
}
