//! All that cflow knows of languages and their tools. Each has one module, and one line in `ALL`.

mod cpp;
mod dotnet;
mod go;
mod java;
mod javascript;
mod leftover;
mod other;
mod packages;
mod php;
mod probing;
mod project;
mod python;
mod ruby;
mod rust;
mod support;

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{RepoPath, Result};

pub use self::leftover::{Leftover, LeftoverSort};
use self::packages::{Packages, Packaging, json_name};
pub use self::probing::{Joint, Probing, RunPlaces, Variable};
pub use self::project::Machine;
pub(crate) use self::project::Project;
use self::support::Runner;
pub use self::support::{Support, support};
use crate::change::Files;
use crate::command::{Author, Call, VerifyCommand};
use crate::dependencies::Lock;
use crate::proof::Evidence;
use crate::report::Dialect;
use crate::source::Language;
use crate::split::{BuildFile, Manifest};

/// In the order in which a project's test command is looked for.
static ALL: &[&Ecosystem] = &[
    &rust::RUST,
    &go::GO,
    &javascript::JAVASCRIPT,
    &python::PYTHON,
    &java::JAVA,
    &java::KOTLIN,
    &ruby::RUBY,
    &php::PHP,
    &cpp::CPP,
    &dotnet::DOTNET,
    &other::OTHER,
];

/// Finds a command for a project.
type Detector = fn(&Project) -> Result<Option<String>>;

/// A language with its tools.
///
/// A file's name may start or end with `*`. A call is a program and the words that it must be
/// given, such as `cargo clippy`.
pub struct Ecosystem {
    /// What the manual calls it.
    name: &'static str,
    /// How its source is read.
    pub(crate) language: Option<Language>,
    /// The extensions of source that cflow cannot read.
    pub(crate) unread_extensions: &'static [&'static str],
    /// Folders that hold its tests, beside those of every ecosystem.
    pub(crate) test_folders: &'static [&'static str],

    packaging: Packaging,
    /// The command that tests the project, if it is one of this ecosystem.
    pub(crate) detect: Detector,
    /// The command that builds the project, if the tests load what that makes.
    pub(crate) detect_build: Detector,
    /// The command that builds what a call of a runner runs, if the runner does not.
    pub(crate) build_for: fn(&str) -> Option<String>,
    /// The command that installs its dependencies inside its own folder, and nowhere else.
    pub(crate) detect_install: Detector,

    pub(crate) manifests: &'static [Manifest],
    pub(crate) build_files: &'static [BuildFile],
    pub(crate) locks: &'static [Lock],
    /// Files that a test runner reads by itself. A name that ends in `/` is a folder of them.
    pub(crate) runner_settings: &'static [&'static str],
    /// Files that a linter or a type checker reads by itself.
    pub(crate) lint_settings: &'static [&'static str],
    /// Files of tools that neither test nor build the product.
    pub(crate) tool_settings: &'static [&'static str],
    /// Files of tasks, which count only if a check may run one.
    pub(crate) task_files: &'static [&'static str],
    /// Files that only declare types.
    pub(crate) type_declarations: &'static [&'static str],
    /// The names of the settings that demand a share of coverage.
    pub(crate) coverage_floors: &'static [&'static str],

    runners: &'static [Runner],
    /// The calls that print the versions of its tool chain.
    toolchain: fn(&Project) -> Vec<String>,
    /// Calls that run tests, and nothing else.
    pub(crate) test_runners: &'static [&'static str],
    /// Test runners whose JUnit XML is believed.
    pub(crate) junit_writers: &'static [&'static str],
    pub(crate) dialects: &'static [Dialect],
    /// What its tools print when they succeed without running a test.
    pub(crate) no_tests_phrases: &'static [&'static str],
    /// Programs, each with what makes it show single tests when it has not.
    pub(crate) advice: &'static [(&'static str, &'static str)],
    /// Calls that check source without running it.
    pub(crate) linters: &'static [&'static str],
    /// Calls that install dependencies.
    pub(crate) installers: &'static [&'static str],
    /// Calls that judge the coverage of the test run before them.
    pub(crate) coverage_reports: &'static [&'static str],
    /// Programs that run the file that they are given.
    pub(crate) interpreters: &'static [&'static str],
    /// Calls that run the rest of their words as a command.
    pub(crate) launchers: &'static [&'static str],
    /// The script of a manifest that a call in a folder runs.
    pub(crate) script: fn(&Call, &RepoPath, &dyn Files) -> Result<Option<Script>>,

    /// What its tools leave in a tree.
    pub leftovers: &'static [Leftover],
    /// How its runners are watched.
    pub probing: Probing,
    /// Variables that a scratch run gets; `None` removes one.
    pub scratch_variables: &'static [(&'static str, Option<&'static str>)],
    /// Variables that keep an install in the scratch tree from changing what the live tree uses.
    pub scratch_install_variables: &'static [(&'static str, &'static str)],
    /// Variables for an install in a private clone, which nobody watches; `None` removes one.
    pub clone_install_variables: &'static [(&'static str, Option<&'static str>)],
}

impl Ecosystem {
    /// What a module leaves unsaid.
    const EMPTY: Self = Self {
        name: "",
        language: None,
        test_folders: &[],
        packaging: Packaging::of(&[]),
        build_for: |_| None,
        build_files: &[],
        task_files: &[],
        runners: &[],
        toolchain: |_| Vec::new(),
        dialects: &[],
        no_tests_phrases: &[],
        advice: &[],
        unread_extensions: &[],
        detect: |_| Ok(None),
        detect_build: |_| Ok(None),
        detect_install: |_| Ok(None),
        manifests: &[],
        locks: &[],
        runner_settings: &[],
        lint_settings: &[],
        tool_settings: &[],
        type_declarations: &[],
        coverage_floors: &[],
        test_runners: &[],
        junit_writers: &[],
        linters: &[],
        installers: &[],
        coverage_reports: &[],
        interpreters: &[],
        launchers: &[],
        script: |_, _, _| Ok(None),
        leftovers: &[],
        probing: Probing::NONE,
        scratch_variables: &[],
        scratch_install_variables: &[],
        clone_install_variables: &[],
    };

    /// Whether `path` is its source, or says what one of its packages is or needs.
    fn owns(&self, path: &RepoPath) -> bool {
        let read = self.language.as_ref().map_or(&[][..], |it| it.extensions);
        let extension = path.extension();
        [read, self.unread_extensions, self.packaging.also_builds]
            .iter()
            .any(|it| it.contains(&&*extension))
            || self.packaging.manifests.iter().any(|it| fits(it, &*path.file_name()))
            || self.locks.iter().any(|lock| lock.is_at(path))
    }
}

/// A script that a manifest defines, such as `test` in `package.json`.
pub(crate) struct Script {
    pub(crate) name: String,
    /// Its text at the baseline, if it was there.
    pub(crate) old: Option<String>,
    pub(crate) new: String,
    /// Whether the call runs other scripts too, before it or after it.
    pub(crate) has_company: bool,
    /// Runs a quoted command as if it were this script. `None` if that cannot be done.
    pub(crate) part_runner: Option<&'static str>,
}

/// Every ecosystem.
pub fn all() -> impl Iterator<Item = &'static Ecosystem> {
    ALL.iter().copied()
}

/// The entries of one list, in every ecosystem.
pub fn listed<T>(list: fn(&'static Ecosystem) -> &'static [T]) -> impl Iterator<Item = &'static T> {
    all().flat_map(list)
}

/// Whether `name` fits `pattern`, in which one `*` stands for any text.
pub(crate) fn fits(pattern: &str, name: impl AsRef<[u8]>) -> bool {
    let name = name.as_ref();
    match pattern.split_once('*') {
        Some((start, end)) => {
            name.strip_prefix(start.as_bytes()).is_some_and(|rest| rest.ends_with(end.as_bytes()))
        }
        None => name == pattern.as_bytes(),
    }
}

/// The language of `path`, if cflow can read it.
pub(crate) fn language(path: &RepoPath) -> Option<&'static Language> {
    let extension = path.extension();
    let mut languages = all().filter_map(|ecosystem| ecosystem.language.as_ref());
    languages.find(|language| language.extensions.contains(&&*extension))
}

/// Whether `path` is source code in any common language.
pub fn is_source(path: &RepoPath) -> bool {
    let extension = path.extension();
    language(path).is_some() || listed(|it| it.unread_extensions).any(|it| *it == extension)
}

pub(crate) fn manifest(path: &RepoPath) -> Option<&'static Manifest> {
    listed(|it| it.manifests).find(|manifest| fits(manifest.file, &*path.file_name()))
}

pub(crate) fn lock(path: &RepoPath) -> Option<&'static Lock> {
    listed(|it| it.locks).find(|lock| lock.is_at(path))
}

/// Whether `path` is a lock file that a tool writes from a manifest.
pub(crate) fn is_generated_lock(path: &RepoPath) -> bool {
    lock(path).is_some_and(|lock| lock.manifest.is_some())
}

/// Whether `path` says which dependencies a project has: a lock file, or the manifest of one.
pub(crate) fn names_dependencies(path: &RepoPath) -> bool {
    let name = path.file_name();
    listed(|it| it.locks).any(|lock| lock.is_at(path) || lock.manifest == Some(&*name))
}

/// The test command of the project in `folder`, or of the nearest one above it.
pub fn detect(
    files: &dyn Files,
    machine: &dyn Machine,
    folder: &RepoPath,
) -> Result<Option<VerifyCommand>> {
    nearest_command(files, machine, folder, |ecosystem| ecosystem.detect)
}

/// The test commands for a change of the paths `changed`: that of the one project in `folder`, or those
/// of the packages there which the change can reach. Without a change, those of all.
pub fn detect_for(
    files: &dyn Files,
    machine: &dyn Machine,
    folder: &RepoPath,
    changed: &[&RepoPath],
) -> Result<Vec<VerifyCommand>> {
    let packages = Packages::find(files, machine, folder)?;
    if !packages.are_several()? {
        return Ok(Vec::from_iter(detect(files, machine, folder)?));
    }
    let (mut commands, has_strays) = packages.commands_for(changed)?;
    if has_strays || changed.is_empty() {
        let own =
            if packages.leave_tests_to_the_top() { detect(files, machine, folder)? } else { None };
        let is_enough = own.is_some() && packages.has_one_at_the_top() && !changed.is_empty();
        let more = if is_enough { Vec::new() } else { packages.all_commands()? };
        for command in own.into_iter().chain(more) {
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
    }
    Ok(commands)
}

/// The version of each program in the tool chains of the ecosystems that `evidence` is about.
pub fn tool_versions(
    evidence: &Evidence,
    files: &dyn Files,
    machine: &dyn Machine,
) -> BTreeMap<String, String> {
    let suites = evidence.runs.iter().take(1).flat_map(|(_, seen)| seen.report().tests.keys());
    let mut paths = BTreeSet::from_iter(suites.filter_map(|test| RepoPath::parse(test.suite())));
    paths.extend(evidence.changes.iter().map(|change| change.path.clone()));
    let project = Project { files, machine, folder: evidence.spec.folder.clone() };
    let mut versions = BTreeMap::new();
    for ecosystem in all().filter(|it| paths.iter().any(|path| it.owns(path))) {
        for call in (ecosystem.toolchain)(&project) {
            let words: Vec<_> = call.split(' ').collect();
            let printed =
                machine.output_of(words[0], &words[1..], &project.folder).unwrap_or_default();
            let name = Call::of(&words).map(|call| call.name().to_owned());
            versions.extend(name.zip(printed.lines().next().map(String::from)));
        }
    }
    versions
}

/// Whether `folder` holds packages that are tested apart.
pub fn has_several_packages(
    files: &dyn Files,
    machine: &dyn Machine,
    folder: &RepoPath,
) -> Result<bool> {
    Packages::find(files, machine, folder)?.are_several()
}

/// The command that installs the dependencies of the nearest project, inside its own folder.
pub fn detect_install(
    files: &dyn Files,
    machine: &dyn Machine,
    folder: &RepoPath,
) -> Result<Option<VerifyCommand>> {
    nearest_command(files, machine, folder, |ecosystem| ecosystem.detect_install)
}

fn nearest_command(
    files: &dyn Files,
    machine: &dyn Machine,
    folder: &RepoPath,
    detector: fn(&Ecosystem) -> Detector,
) -> Result<Option<VerifyCommand>> {
    for folder in folder.ancestors() {
        let project = Project { files, machine, folder };
        for ecosystem in all() {
            if let Some(text) = detector(ecosystem)(&project)? {
                return Ok(Some(VerifyCommand::new(&text, &project.folder, Author::Detection)));
            }
        }
    }
    Ok(None)
}

/// The builds that the tests need, of the projects that hold the `changed` paths.
pub(crate) fn detect_builds<'a>(
    files: &dyn Files,
    machine: &dyn Machine,
    changed: impl Iterator<Item = &'a RepoPath>,
) -> Result<Vec<VerifyCommand>> {
    let mut folders = BTreeSet::new();
    for path in changed {
        folders.extend(path.ancestors().skip(1));
    }
    let mut builds = Vec::new();
    // A package is built before the workspace that holds it.
    for folder in folders.into_iter().rev() {
        let project = Project { files, machine, folder };
        for ecosystem in all() {
            if let Some(text) = (ecosystem.detect_build)(&project)? {
                builds.push(VerifyCommand::new(&text, &project.folder, Author::Detection));
            }
        }
    }
    Ok(builds)
}
