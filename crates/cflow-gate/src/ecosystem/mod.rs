//! All that cflow knows of languages and their tools. Each has one module, and one line in `ALL`.

mod go;
mod javascript;
mod other;
mod project;
mod python;
mod rust;

use cflow_core::{RepoPath, Result};

pub use self::project::Machine;
pub(crate) use self::project::Project;
use crate::change::Files;
use crate::command::{Author, Call, VerifyCommand};
use crate::dependencies::Lock;
use crate::source::Language;
use crate::split::Manifest;

/// In the order in which a project's test command is looked for.
static ALL: &[&Ecosystem] =
    &[&rust::RUST, &go::GO, &javascript::JAVASCRIPT, &python::PYTHON, &other::OTHER];

/// Finds a command for a project.
type Detector = fn(&Project) -> Result<Option<String>>;

/// A language with its tools.
///
/// A file's name may start or end with `*`. A call is a program and the words that it must be
/// given, such as `cargo clippy`.
pub struct Ecosystem {
    /// How its source is read.
    pub(crate) language: Option<Language>,
    /// The extensions of source that cflow cannot read.
    pub(crate) unread_extensions: &'static [&'static str],

    /// The command that tests the project, if it is one of this ecosystem.
    pub(crate) detect: Detector,
    /// The command that builds the project, if the tests load what that makes.
    pub(crate) detect_build: Detector,
    /// The command that installs its dependencies inside its own folder, and nowhere else.
    pub(crate) detect_install: Detector,

    pub(crate) manifests: &'static [Manifest],
    pub(crate) locks: &'static [Lock],
    /// Files that a test runner reads by itself. A name that ends in `/` is a folder of them.
    pub(crate) runner_settings: &'static [&'static str],
    /// Files that a linter or a type checker reads by itself.
    pub(crate) lint_settings: &'static [&'static str],
    /// Files of tools that neither test nor build the product.
    pub(crate) tool_settings: &'static [&'static str],
    /// Files that only declare types.
    pub(crate) type_declarations: &'static [&'static str],
    /// The names of the settings that demand a share of coverage.
    pub(crate) coverage_floors: &'static [&'static str],

    /// Calls that run tests, and nothing else.
    pub(crate) test_runners: &'static [&'static str],
    /// Test runners that cflow knows only by the JUnit XML that they write.
    pub(crate) junit_writers: &'static [&'static str],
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
    /// Programs in front of which a relay puts the probes back, if a wrapper dropped them.
    pub relayed: &'static [&'static str],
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
        language: None,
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
        relayed: &[],
        scratch_variables: &[],
        scratch_install_variables: &[],
        clone_install_variables: &[],
    };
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

/// A file or folder that a tool leaves in a tree, ignored by git or not.
#[derive(Debug)]
pub struct Leftover {
    /// Its name, which may start or end with `*`.
    pub name: &'static str,
    /// A path, from the folder that holds it, that must exist for the name to mean this.
    pub marker: Option<&'static str>,
    /// What it is.
    pub sort: LeftoverSort,
}

/// What a [`Leftover`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftoverSort {
    /// A folder that its tool rebuilds, so that each tree keeps its own.
    Cache,
    /// A file that every run rewrites, even where it is tracked.
    CacheFile,
    /// A folder in which the files with this ending are such files, and any others count.
    Bytecode(&'static str),
    /// Installed dependencies.
    Installed,
}

impl Leftover {
    const fn new(sort: LeftoverSort, name: &'static str) -> Self {
        Self { name, marker: None, sort }
    }

    const fn if_there_is(self, marker: &'static str) -> Self {
        Self { marker: Some(marker), ..self }
    }

    /// Whether a file or folder called `name` may be this one.
    pub fn is_named(&self, name: &[u8]) -> bool {
        fits(self.name, name)
    }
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

/// The command that installs the dependencies of that project, inside its own folder.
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
    let mut folders = std::collections::BTreeSet::new();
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
