//! Sorts the files of a change onto their sides, one at a time.

use std::collections::BTreeSet;

use cflow_core::{RepoPath, Result};

use super::floors::Floors;
use super::manifest::ManifestChange;
use super::readers::Sources;
use super::roles::{self, Around, Reasoned};
use super::{EditedTest, Split, Suppression, build_file, documents, is_test_path, manifest, paths};
use crate::change::{Age, Change, Content, Entry, Files, Form};
use crate::check::{CheckRole, Part, may_build};
use crate::command::Work;
use crate::ecosystem::{self, is_source};
use crate::edit::{Edit, EditRole};
use crate::gaming::Gaming;
use crate::policy::Policy;
use crate::report::Report;
use crate::source::{Gutting, ItemKind, Outline};

/// Both versions of a changed source file. A missing version reads as an empty file.
pub(crate) struct Versions {
    pub(crate) old: Outline,
    pub(crate) new: Outline,
}

impl Versions {
    fn read(change: &Change, files: &dyn Files) -> Result<Option<Self>> {
        if ecosystem::language(&change.path).is_none() {
            return Ok(None);
        }
        let outline = |age| -> Result<_> {
            let source = match change.at(age) {
                None => Some(Vec::new()),
                Some(entry) if entry.form == Form::Link => None,
                Some(entry) => files.content(entry)?,
            };
            Ok(source.and_then(|source| Outline::new(&change.path, source)))
        };
        Ok(outline(Age::Old)?.zip(outline(Age::New)?).map(|(old, new)| Self { old, new }))
    }
}

impl Split {
    /// Splits `changes`, which the checks `parts` judge. `verify` says where they found tests.
    pub fn new(
        changes: &[Change],
        files: &dyn Files,
        policy: &Policy,
        parts: &[Part],
        verify: &Report,
    ) -> Result<Self> {
        let collected = verify.tests.keys().filter(|id| !id.is_doctest());
        let mut splitter = Splitter {
            files,
            policy,
            parts,
            verify,
            suites: collected.map(|id| id.suite()).collect(),
            sources: Sources::new(files),
            floors: Floors::default(),
            split: Self::default(),
        };
        // What a data file is can depend on whether source changed with it.
        let (source, others): (Vec<_>, Vec<_>) = changes.iter().partition(|it| is_source(&it.path));
        let mut parsed = Vec::new();
        for change in source.into_iter().chain(others) {
            let versions = Versions::read(change, files)?;
            let (first_edit, first_plan) = (splitter.split.edits.len(), splitter.split.plans.len());
            splitter.add(change, versions.as_ref())?;
            splitter.split.plan_the_rest(change, first_edit, first_plan);
            let Self { code, tests, fingerprints, .. } = &mut splitter.split;
            let is_behaviour = code.last() == Some(&change.path);
            if is_behaviour || tests.last() == Some(&change.path) {
                fingerprints.add(change, versions.as_ref(), is_behaviour);
            }
            parsed.push((change, versions));
        }
        let mut split = splitter.split;
        split.edits.sort_by(|a, b| a.path.cmp(&b.path));
        split.plans.sort_by(|a, b| a.edit.path.cmp(&b.edit.path));
        split.gaming = Gaming::of(&parsed, &split, files)?;
        split.lowered_floors = splitter.floors.lowered();
        split.focus.find_moved_tests();
        split.fingerprints.finish();
        split.trees.gutted.retain(|recipe| !recipe.edits.is_empty());
        split.trees.gutted.dedup();
        split.guttings = split.trees.gutted.len();
        Ok(split)
    }
}

struct Splitter<'a> {
    files: &'a dyn Files,
    policy: &'a Policy,
    parts: &'a [Part],
    verify: &'a Report,
    /// Where the verify run found tests.
    suites: BTreeSet<&'a str>,
    sources: Sources<'a>,
    floors: Floors,
    split: Split,
}

impl Splitter<'_> {
    fn add(&mut self, change: &Change, versions: Option<&Versions>) -> Result<()> {
        let path = &change.path;
        if let Some(versions) = versions {
            self.add_suppressions(change, versions);
            self.split.edited_tests.extend(EditedTest::all_in(path, versions));
        }
        if paths::is_ignore_file(path) {
            self.split.settings.push(path.clone());
            self.split.trees.old_settings.edits.push((path.clone(), Content::Stored(change.old)));
        }
        if paths::is_host_setting(path)
            && self.files.text(Age::Old, path)?.is_some_and(|text| text.contains("cflow"))
        {
            self.split.gate_wiring.push(path.clone());
        }
        if self.add_build_file(change)? {
            return Ok(());
        }
        let Some((role, reason)) = self.role_as_a_whole(change, versions)? else {
            match versions {
                Some(versions) => self.add_source(change, versions)?,
                None => self.add_manifest(change)?,
            }
            return Ok(());
        };
        tracing::debug!("`{path}` has the role `{role}`: {reason}");
        self.add_edits(path, vec![Edit::of_file(path, role)]);
        match role {
            EditRole::Test => self.add_test_file(change, versions)?,
            // What cflow cannot read may be what a test runs.
            EditRole::Behaviour => self.split.has_unread_code = true,
            _ => {}
        }
        Ok(())
    }

    /// Returns whether `change` is to a build file, of which neither the policy nor its place says more.
    fn add_build_file(&mut self, change: &Change) -> Result<bool> {
        let path = &change.path;
        let has_role = self.policy.role_of(path).is_some()
            || self.policy.names_as_no_proof(path)
            || paths::role_by_name(path).is_some()
            || self.why_test_side(change, None)?.is_some();
        let edits = if has_role { None } else { build_file::edits(change, self.files)? };
        let Some(mut edits) = edits else { return Ok(false) };
        // Such a file cannot be mixed, so it goes to one side whole.
        if edits.iter().any(is_behaviour) {
            edits.retain(|edit| edit.role != EditRole::Test);
            self.keep_listed_tests(change)?;
        } else if edits.iter().any(|edit| edit.role == EditRole::Test) {
            self.add_test_file(change, None)?;
        }
        for edit in &edits {
            tracing::debug!("{edit} has the role `{}`, by its entry", edit.role);
        }
        self.add_edits(path, edits);
        Ok(true)
    }

    /// A build file of the new code cannot do without the new test files that it lists.
    fn keep_listed_tests(&mut self, build_file: &Change) -> Result<()> {
        let text = self.files.text(Age::New, &build_file.path)?.unwrap_or_default();
        self.split.trees.original.edits.retain(|(path, content)| {
            *content != Content::Stored(None) || !text.contains(&*path.file_name())
        });
        Ok(())
    }

    /// `None` for source and manifests, each of whose edits has a role of its own.
    fn role_as_a_whole(
        &mut self,
        change: &Change,
        versions: Option<&Versions>,
    ) -> Result<Option<Reasoned>> {
        let path = &change.path;
        let is_of_unrun_linter = paths::is_lint_setting(path) && !self.may_lint();
        if let Some(role) = self.policy.role_of(path) {
            return Ok(Some((role, "the policy says so")));
        } else if is_of_unrun_linter && !self.is_script_of(CheckRole::Test, path) {
            return Ok(Some((EditRole::Tooling, "no check runs its linter")));
        } else if let Some(reason) = self.why_test_side(change, versions)? {
            return Ok(Some((EditRole::Test, reason)));
        } else if self.policy.names_as_no_proof(path) {
            return Ok(Some((EditRole::Docs, "the policy lists it under `no_proof`")));
        }
        if is_source(path) {
            let unread =
                versions.is_none().then_some((EditRole::Behaviour, "cflow cannot read it"));
            Ok(roles::of_source(path, &mut self.sources)?.or(unread))
        } else if ecosystem::manifest(path).is_some() && paths::role_by_name(path).is_none() {
            Ok(None)
        } else {
            let around = Around {
                edits_code: self.split.code.iter().any(is_source),
                may_run_any_tool: self.parts.iter().any(may_build),
            };
            roles::of_other(path, around, &mut self.sources).map(Some)
        }
    }

    fn may_lint(&self) -> bool {
        self.parts.iter().any(|part| {
            part.role == CheckRole::Lint
                || may_build(part)
                || part.reading.work.contains(&Work::Lint)
        })
    }

    /// Adds the `edits` of the file at `path`, and lists it by the weightiest of them.
    fn add_edits(&mut self, path: &RepoPath, edits: Vec<Edit>) {
        let Split { code, tests, docs, chores, .. } = &mut self.split;
        match edits.iter().map(|edit| edit.role).min() {
            None => {}
            Some(EditRole::Behaviour) => code.push(path.clone()),
            Some(EditRole::Test) => tests.push(path.clone()),
            Some(EditRole::Docs) => docs.push(path.clone()),
            Some(_) if paths::is_housekeeping(path) => docs.push(path.clone()),
            Some(_) => chores.push(path.clone()),
        }
        self.split.edits.extend(edits);
    }

    fn why_test_side(
        &self,
        change: &Change,
        versions: Option<&Versions>,
    ) -> Result<Option<&'static str>> {
        let path = &change.path;
        // Where a suite spans files, it is named after one that is code.
        let holds_only_tests = |Versions { new, .. }: &Versions| {
            new.language.module_of.is_none() && !new.items.iter().any(|item| item.test_only)
        };
        let language = ecosystem::language(path);
        Ok(if is_test_path(path) {
            Some("its name or its folder says so")
        } else if self.policy.names_as_test(path) {
            Some("the policy lists it under `tests`")
        } else if self.is_script_of(CheckRole::Test, path)
            || self.is_script_of(CheckRole::Lint, path)
        {
            Some("a check runs it")
        } else if self.suites.contains(&*path.to_string()) && versions.is_some_and(holds_only_tests)
        {
            Some("the runner found tests in it")
        } else if documents::edits_tests(change, self.files, self.verify)? {
            Some("the runner found tests in it, and they changed")
        } else if let Some(language) = language
            && (language.is_test_module)(change, self.files)?
        {
            Some("it is compiled only for tests")
        } else {
            None
        })
    }

    fn is_script_of(&self, role: CheckRole, path: &RepoPath) -> bool {
        self.parts.iter().any(|part| part.role == role && part.reading.scripts.contains(path))
    }

    fn add_suppressions(&mut self, change: &Change, Versions { old, new }: &Versions) {
        let added = new.added_suppressions(old);
        let Some(entry) = change.new else { return };
        if added.is_empty() {
            return;
        }
        let content = Content::Written(entry.form, new.without(&added));
        self.split.trees.unsuppressed.edits.push((change.path.clone(), content));
        for it in added {
            let path = change.path.clone();
            self.split.suppressions.push(Suppression { path, line: it.line, text: it.text });
        }
    }

    fn add_test_file(&mut self, change: &Change, versions: Option<&Versions>) -> Result<()> {
        let path = &change.path;
        self.split.trees.control.edits.push((path.clone(), Content::Stored(change.new)));
        if change.old.is_none() && versions.is_some() && self.is_named_by_a_command(path) {
            // A runner refuses a command that names a missing file, and would run no old test.
            let empty = (path.clone(), Content::Written(Form::File(0o644), Vec::new()));
            self.split.trees.original.edits.push(empty.clone());
            self.split.trees.baseline.edits.push(empty);
            self.split.stand_ins.push(path.clone());
        } else {
            self.split.trees.original.edits.push((path.clone(), Content::Stored(change.old)));
        }

        let text = |age| self.files.text(age, path).map(Option::unwrap_or_default);
        if paths::is_setting(path) || self.is_script_of(CheckRole::Lint, path) {
            let settings = [text(Age::Old)?, text(Age::New)?];
            self.add_settings(path, &settings, Content::Stored(change.old));
            return Ok(());
        }
        let edits_a_helper = |Versions { old, new }: &Versions| {
            let mut others = old.items.iter().filter(|it| {
                !matches!(it.kind, ItemKind::Test | ItemKind::Import | ItemKind::Container)
            });
            others.any(|item| new.find(&item.key).is_none_or(|now| now.tokens != item.tokens))
        };
        if change.old.is_some() && versions.is_none_or(edits_a_helper) {
            self.split.edited_test_support.push(path.clone());
        }
        if self.is_script_of(CheckRole::Test, path) {
            self.split.focus.reach_everything();
            return Ok(());
        }
        if change.old.is_some() && (versions.is_none() || text(Age::Old)?.contains("napshot")) {
            self.split.snapshots.push(path.clone());
        }
        match versions {
            Some(versions) => {
                self.split.focus.add_test_file(change, versions, self.files, self.verify)?;
            }
            // No old test can know of a new fixture by name.
            None if change.old.is_none() => {}
            None => self.split.focus.reach_everything(),
        }
        Ok(())
    }

    fn is_named_by_a_command(&self, path: &RepoPath) -> bool {
        let name = path.file_name();
        let stem = name.split('.').next().unwrap_or_default();
        let tests = self.parts.iter().filter(|part| part.role == CheckRole::Test);
        tests.map(|part| &part.reading).any(|reading| {
            !reading.scripts.contains(path)
                && reading.named.iter().any(|named| named == path || named.file_name() == stem)
        })
    }

    /// Notes that the file at `path` had the settings `old`, as `with_old` does, and now has `new`.
    fn add_settings(&mut self, path: &RepoPath, [old, new]: &[String; 2], with_old: Content) {
        self.floors.add(path, old, new);
        self.split.settings.push(path.clone());
        self.split.trees.old_settings.edits.push((path.clone(), with_old));
        self.split.focus.reach_everything();
    }

    fn add_source(&mut self, change: &Change, versions: &Versions) -> Result<()> {
        let Versions { old, new } = versions;
        let path = &change.path;
        let with_items = new.edits_since(old, path);
        let mut edits: Vec<_> = with_items.iter().map(|(edit, _)| edit.clone()).collect();
        // A file that comes, goes or is made a program counts, even with nothing in it.
        if change.old.map(is_program) != change.new.map(is_program)
            && !edits.iter().any(is_behaviour)
        {
            edits.push(Edit::of_file(path, EditRole::Behaviour));
        }
        let has_tests = old.has_embedded_tests() || new.has_embedded_tests();
        if has_tests && old.tests_digest() != new.tests_digest() {
            tracing::debug!("`{path}` is on the test side: the tests inside it changed");
            self.add_edits(path, vec![Edit::of_file(path, EditRole::Test)]);
            let Split { focus, trees, .. } = &mut self.split;
            focus.add_embedded(path, versions, self.verify);
            if let Some(entry) = change.old {
                let mixed = Content::Written(entry.form, old.with_tests_of(new));
                trees.control.edits.push((path.clone(), mixed));
            }
            if let Some(entry) = change.new {
                let mixed = Content::Written(entry.form, new.with_tests_of(old));
                trees.original.edits.push((path.clone(), mixed));
            }
            if old.code_digest() == new.code_digest()
                && !edits.iter().any(|it| it.line.is_some() && is_behaviour(it))
            {
                return Ok(());
            }
        }
        let changes_behaviour = edits.iter().any(is_behaviour);
        for edit in &edits {
            tracing::debug!("{edit} has the role `{}`, by its syntax", edit.role);
        }
        self.add_edits(path, edits);
        self.split.plan_source(change, versions, &with_items);
        if changes_behaviour {
            self.add_guttings(change, versions)?;
        }
        Ok(())
    }

    fn add_guttings(&mut self, change: &Change, Versions { old, new }: &Versions) -> Result<()> {
        let (path, Some(entry)) = (&change.path, change.new) else { return Ok(()) };
        // A new build script has no old body to go back to, and if it threw no test would load.
        if let Some((script, manifest)) = new.language.build_script
            && change.old.is_none()
            && path.file_name() == script
            && self.files.has(Age::New, &path.sibling(manifest))?
        {
            self.split.has_unread_code = true;
            return Ok(());
        }
        for (recipe, gutting) in
            self.split.trees.gutted.iter_mut().zip([Gutting::Revert, Gutting::Throw])
        {
            if let Some(text) = new.gutted(Some(old), gutting) {
                recipe.edits.push((path.clone(), Content::Written(entry.form, text)));
            }
        }
        Ok(())
    }

    fn add_manifest(&mut self, change: &Change) -> Result<()> {
        let path = &change.path;
        let Some(ManifestChange { mut edits, mix }) =
            manifest::read(change, self.files, self.may_lint())?
        else {
            tracing::debug!("`{path}` has the role `behaviour`: it is new, gone or unreadable");
            self.add_edits(path, vec![Edit::of_file(path, EditRole::Behaviour)]);
            return Ok(());
        };
        if edits.is_empty() && mix.is_none() {
            edits.push(Edit::of_file(path, EditRole::Inert));
        }
        for edit in &edits {
            tracing::debug!("{edit} has the role `{}`, by its key", edit.role);
        }
        self.add_edits(path, edits);
        let Some(mix) = mix else { return Ok(()) };
        tracing::debug!("`{path}` is on the test side: its settings or test dependencies changed");
        self.add_edits(path, vec![Edit::of_file(path, EditRole::Test)]);
        if let Some(settings) = &mix.settings {
            self.add_settings(path, settings, mix.original.clone());
        }
        self.split.trees.control.edits.push((path.clone(), mix.control));
        self.split.trees.original.edits.push((path.clone(), mix.original));
        Ok(())
    }
}

fn is_behaviour(edit: &Edit) -> bool {
    edit.role == EditRole::Behaviour
}

fn is_program(entry: Entry) -> bool {
    matches!(entry.form, Form::File(mode) if mode & 0o100 != 0)
}
