//! The packages of a repository, and the test commands of those that a change can reach.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{RepoPath, Result};

use super::{Ecosystem, Machine, Project, all, fits, other};
use crate::change::{Age, Files};
use crate::command::{Author, VerifyCommand};
use crate::split::{is_paperwork, is_test_path, may_hold_a_package};

/// How an ecosystem's packages are found.
pub(crate) struct Packaging {
    /// The files that make a folder a package. They also name what it depends on.
    pub(crate) manifests: &'static [&'static str],
    /// The name by which others depend on it, given the text of its manifests.
    pub(crate) name: fn(&str) -> Option<String>,
    /// Whether the test command of the first package runs the tests of the second, which is inside it.
    pub(crate) runs_tests_of: fn(&Project, &Project) -> Result<bool>,
    /// What source holds that has tests, where no file's name says so.
    pub(crate) embedded_tests: Option<&'static str>,
    /// Whether its manifest says where its tests are, whatever their names.
    pub(crate) names_its_tests: fn(&Project) -> Result<bool>,
    /// The extensions of another ecosystem's source that its tools build too.
    pub(crate) also_builds: &'static [&'static str],
    /// Whether a package's tests are a package of their own. If not, one among tests is a fixture.
    pub(crate) tests_are_packages: bool,
}

impl Packaging {
    /// Of packages that are each tested by themselves, and have no name.
    pub(super) const fn of(manifests: &'static [&'static str]) -> Self {
        Self {
            manifests,
            name: |_| None,
            runs_tests_of: |_, _| Ok(false),
            embedded_tests: None,
            names_its_tests: |_| Ok(false),
            also_builds: &[],
            tests_are_packages: false,
        }
    }
}

struct Package<'a> {
    project: Project<'a>,
    ecosystem: &'static Ecosystem,
    /// The text of its manifests.
    manifest: String,
}

/// The packages in one folder and below it, the outermost first.
pub(crate) struct Packages<'a> {
    top: Project<'a>,
    list: Vec<Package<'a>>,
    /// Every file there, and the tests that the change deletes: their old form must still pass.
    paths: Vec<RepoPath>,
}

impl<'a> Packages<'a> {
    pub(crate) fn find(
        files: &'a dyn Files,
        machine: &'a dyn Machine,
        top: &RepoPath,
    ) -> Result<Self> {
        let mut paths = files.paths(Age::New, top)?;
        let mut list: Vec<Package> = Vec::new();
        for ecosystem in all() {
            for path in &paths {
                let name = path.names().next_back().unwrap_or_default();
                if !ecosystem.packaging.manifests.iter().any(|pattern| fits(pattern, name)) {
                    continue;
                }
                let folder = path.parent().unwrap_or_default();
                if folder != *top
                    && !may_hold_a_package(&folder, ecosystem.packaging.tests_are_packages)
                {
                    continue;
                }
                let manifest = files.text(Age::New, path)?.unwrap_or_default();
                match list.iter_mut().rfind(|it| it.is(ecosystem, &folder)) {
                    Some(known) => known.manifest += &manifest,
                    None => list.push(Package {
                        project: Project { files, machine, folder },
                        ecosystem,
                        manifest,
                    }),
                }
            }
        }
        list.sort_by_key(|package| package.project.folder.names().count());
        for path in files.paths(Age::Old, top)? {
            if is_test_path(&path) && files.entry(Age::New, &path)?.is_none() {
                paths.push(path);
            }
        }
        Ok(Self { top: Project { files, machine, folder: top.clone() }, list, paths })
    }

    /// Whether one command at the top cannot be taken to test them all.
    pub(crate) fn are_several(&self) -> Result<bool> {
        if !self.list.is_empty() && !self.has_one_at_the_top() {
            // A Makefile above them says how they are tested together.
            return Ok((other::OTHER.detect)(&self.top)?.is_none());
        }
        for at in 1..self.list.len() {
            if self.tester_of(at)? == at {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn has_one_at_the_top(&self) -> bool {
        self.list.first().is_some_and(|it| it.project.folder == self.top.folder)
    }

    /// Whether the top is a package, or has tests that are in none.
    pub(crate) fn leave_tests_to_the_top(&self) -> bool {
        let is_loose = |path: &RepoPath| is_test_path(path) && self.owners_of(path).is_empty();
        self.has_one_at_the_top() || self.paths.iter().any(is_loose)
    }

    /// The test commands of the packages that hold the `changed` paths, and of those that depend on
    /// them. The flag says that some path is in no package that has tests, and may bear on any.
    pub(crate) fn commands_for(&self, changed: &[&RepoPath]) -> Result<(Vec<VerifyCommand>, bool)> {
        let owner_sets: BTreeSet<_> =
            changed.iter().map(|path| (self.owners_of(path), is_paperwork(path))).collect();
        let mut has_strays = false;
        let mut commands = BTreeMap::new();
        for (owners, is_paperwork) in owner_sets {
            let mut is_tested = false;
            for tester in self.reach(owners)? {
                if let Entry::Vacant(entry) = commands.entry(tester) {
                    entry.insert(self.command_of(tester)?);
                }
                is_tested |= commands[&tester].is_some();
            }
            has_strays |= !is_tested && !is_paperwork;
        }
        Ok((commands.into_values().flatten().collect(), has_strays))
    }

    /// The test command of every package.
    pub(crate) fn all_commands(&self) -> Result<Vec<VerifyCommand>> {
        let mut commands = Vec::new();
        for tester in self.reach((0..self.list.len()).collect())? {
            commands.extend(self.command_of(tester)?);
        }
        Ok(commands)
    }

    /// The innermost packages that hold `path`. Where one folder has several, source and manifests
    /// belong to that of their own ecosystem.
    fn owners_of(&self, path: &RepoPath) -> BTreeSet<usize> {
        let holds = |at: &usize| path.is_within(&self.list[*at].project.folder);
        let mut owners: BTreeSet<_> = (0..self.list.len()).filter(holds).collect();
        let is_its_own = |at: &usize| self.list[*at].ecosystem.owns(path);
        let innermost = owners.last().map(|at| &self.list[*at].project.folder);
        // A script in a package of another language may be run by either.
        let of_its_ecosystem = owners.iter().copied().rfind(is_its_own);
        owners.retain(|at| Some(&self.list[*at].project.folder) == innermost);
        if owners.iter().any(is_its_own) {
            owners.retain(is_its_own);
        }
        owners.extend(of_its_ecosystem);
        owners
    }

    /// The packages whose commands test `reached` and all that depends on them.
    fn reach(&self, mut reached: BTreeSet<usize>) -> Result<BTreeSet<usize>> {
        let mut pending = Vec::from_iter(reached.iter().copied());
        while let Some(at) = pending.pop() {
            let name = (self.list[at].ecosystem.packaging.name)(&self.list[at].manifest);
            for (other, package) in self.list.iter().enumerate() {
                if !reached.contains(&other) && package.depends_on(&self.list[at], name.as_deref())
                {
                    reached.insert(other);
                    pending.push(other);
                }
            }
        }
        reached.into_iter().map(|at| self.tester_of(at)).collect()
    }

    /// The package whose command runs the tests of this one: itself, or a workspace around it.
    fn tester_of(&self, at: usize) -> Result<usize> {
        let inner = &self.list[at];
        for (index, outer) in self.list[..at].iter().enumerate().rev() {
            if std::ptr::eq(outer.ecosystem, inner.ecosystem)
                && inner.project.folder.is_within(&outer.project.folder)
                && (outer.ecosystem.packaging.runs_tests_of)(&outer.project, &inner.project)?
            {
                return self.tester_of(index);
            }
        }
        Ok(at)
    }

    /// `None` for a package without tests, whose command would only say that it found none.
    fn command_of(&self, at: usize) -> Result<Option<VerifyCommand>> {
        let Package { project, ecosystem, .. } = &self.list[at];
        if !(ecosystem.packaging.names_its_tests)(project)? && !self.has_tests(at)? {
            return Ok(None);
        }
        let text = (ecosystem.detect)(project)?;
        Ok(text.map(|text| VerifyCommand::new(&text, &project.folder, Author::Detection)))
    }

    fn has_tests(&self, at: usize) -> Result<bool> {
        let Package { project, ecosystem, .. } = &self.list[at];
        let is_its_own = |path: &&RepoPath| path.is_within(&project.folder) && ecosystem.owns(path);
        for path in self.paths.iter().filter(is_its_own) {
            let holds_tests = match ecosystem.packaging.embedded_tests {
                _ if is_test_path(path) => true,
                Some(mark) => {
                    project.files.text(Age::New, path)?.is_some_and(|it| it.contains(mark))
                }
                None => false,
            };
            let holds = |it: &Package| {
                std::ptr::eq(it.ecosystem, *ecosystem) && path.is_within(&it.project.folder)
            };
            if holds_tests && self.tester_of(self.list.iter().rposition(holds).unwrap_or(at))? == at
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Package<'_> {
    fn is(&self, ecosystem: &Ecosystem, folder: &RepoPath) -> bool {
        std::ptr::eq(self.ecosystem, ecosystem) && self.project.folder == *folder
    }

    /// Whether it holds `other`, or its manifests give that one's `name` or a path to it. A word that only
    /// looks so costs time, while a dependant that is missed would go untested.
    fn depends_on(&self, other: &Self, name: Option<&str>) -> bool {
        let own = &self.project.folder;
        if std::ptr::eq(self.ecosystem, other.ecosystem) && other.project.folder.is_within(own) {
            return true;
        }
        let is_apart = |c: char| !c.is_alphanumeric() && !"-_./@".contains(c);
        let is_name = |word: &str| {
            let same =
                |name: &str| name.replace('_', "-").eq_ignore_ascii_case(&word.replace('_', "-"));
            std::ptr::eq(self.ecosystem, other.ecosystem)
                && name.is_some_and(|it| it.len() == word.len() && same(it))
        };
        let is_path = |word: &str| {
            let target =
                word.contains('/').then(|| own.resolve(word.trim_start_matches('/'))).flatten();
            let theirs = &other.project.folder;
            target
                .is_some_and(|it| it == *theirs || (it.is_within(theirs) && !own.is_within(theirs)))
        };
        self.manifest.replace('\\', "/").split(is_apart).any(|word| is_name(word) || is_path(word))
    }
}

/// The value of the first line of `text` that reads `key = "value"`, as in TOML.
pub(super) fn value_in(text: &str, key: &str) -> Option<String> {
    let values = text.lines().filter_map(|line| line.split_once('='));
    let (_, value) =
        values.into_iter().find(|(name, _)| name.trim().rsplit('.').next() == Some(key))?;
    Some(value.split_whitespace().next()?.trim_matches(['"', '\'']).to_owned())
}

/// The `name` of a manifest in JSON.
pub(super) fn json_name(manifest: &str) -> Option<String> {
    let mut values = serde_json::Deserializer::from_str(manifest).into_iter::<serde_json::Value>();
    Some(values.next()?.ok()?["name"].as_str()?.to_owned())
}
