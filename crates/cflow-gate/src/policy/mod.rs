//! `cflow.toml`: what a project asks of every change.

mod file;

use std::time::Duration;

use cflow_core::{Confinement, Pattern, RepoPath, Result, decode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::file::schema;
use crate::change::{Age, Files};
use crate::check::{Check, CheckRole};
use crate::edit::EditRole;
use crate::proof::HiddenTests;
use crate::report::TestId;
use crate::split::{is_docs_or_test_by_name, is_test_path};

/// The name of the policy file.
pub const FILE_NAME: &str = "cflow.toml";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);

/// A project's policy, checked and ready to use. The default is that of a project without one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Source", into = "Source")]
pub struct Policy {
    source: Source,
    folder: RepoPath,
    preparations: Vec<Check>,
    checks: Vec<PolicyCheck>,
    timeout: Option<Duration>,
    tests: Vec<Pattern>,
    no_proof: Vec<Pattern>,
    /// The weightiest role first.
    roles: Vec<(EditRole, Vec<Pattern>)>,
    sensitive: Vec<Pattern>,
    known_failing: Vec<String>,
    /// Whether a declared refactor needs no person.
    pub allow_refactor: AllowRefactor,
    /// What each edit to behaviour needs.
    pub require: Require,
    /// How long the map of edits may take, if the policy says.
    pub map_time: Option<Duration>,
    /// Tests that are kept out of the work tree.
    pub hidden_tests: Option<HiddenTests>,
    /// The agent whose review a PASS needs.
    pub auditor: Option<String>,
    /// Whether a turn's changes are checked even with no task open.
    pub check_every_turn: bool,
    /// What its checks run in.
    pub confinement: Confinement,
}

/// When a refactor that an agent declares needs no person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AllowRefactor {
    /// It always needs one.
    #[default]
    Never,
    /// If old tests run every edit to behaviour.
    Covered,
    /// If the old tests pass.
    Always,
}

/// What each edit to behaviour needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Require {
    /// Nothing of its own: one witness serves the whole change.
    #[default]
    Witness,
    /// Tests run all of it.
    Run,
    /// A test also fails when it alone is undone.
    Proved,
}

/// The file, which is also the form in which a policy is stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Source {
    path: RepoPath,
    text: String,
}

impl From<Policy> for Source {
    fn from(policy: Policy) -> Self {
        policy.source
    }
}

#[derive(Clone, Debug)]
struct PolicyCheck {
    check: Check,
    /// It runs only when one of these changed. `None` if it always runs.
    paths: Option<Vec<Pattern>>,
}

impl PolicyCheck {
    fn covers(&self, path: &RepoPath) -> bool {
        self.paths.as_ref().is_none_or(|paths| any(paths, path))
    }
}

/// The path and content of the policy file in `folder` or the nearest one above it. `read` gives
/// the content at a path, if there is a file.
pub fn find_nearest<T>(
    folder: &RepoPath,
    mut read: impl FnMut(&RepoPath) -> Result<Option<T>>,
) -> Result<Option<(RepoPath, T)>> {
    for folder in folder.ancestors() {
        let path = folder.child(FILE_NAME);
        if let Some(content) = read(&path)? {
            return Ok(Some((path, content)));
        }
    }
    Ok(None)
}

impl Policy {
    /// Reads the policy file in `folder` or the nearest one above it.
    pub fn nearest(files: &dyn Files, age: Age, folder: &RepoPath) -> Result<Self> {
        let Some((path, entry)) = find_nearest(folder, |path| files.entry(age, path))? else {
            return Ok(Self::default());
        };
        let bytes = files.content(entry)?.ok_or_else(|| file::too_large(&path))?;
        Self::parse(&path, &bytes)
    }

    /// Reads the file at `path`. A refusal names the line.
    pub fn parse(path: &RepoPath, bytes: &[u8]) -> Result<Self> {
        Source { path: path.clone(), text: decode(bytes).into_owned() }.try_into()
    }

    /// The file that it was read from; `None` for a project without one.
    pub fn path(&self) -> Option<&RepoPath> {
        (!self.source.path.is_root()).then_some(&self.source.path)
    }

    /// The text of that file.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// Its `setup` and its `build`.
    pub fn preparations(&self) -> Vec<Check> {
        self.preparations.clone()
    }

    /// Whether it says how dependencies are installed.
    pub fn has_setup(&self) -> bool {
        self.preparations.iter().any(|check| check.role == CheckRole::Setup)
    }

    /// The checks that must pass when the paths `changed` change.
    pub fn checks_for<'a>(&self, changed: impl Iterator<Item = &'a RepoPath>) -> Vec<Check> {
        let changed: Vec<_> = changed.collect();
        let is_due =
            |it: &&PolicyCheck| it.paths.is_none() || changed.iter().any(|path| it.covers(path));
        self.checks.iter().filter(is_due).map(|it| it.check.clone()).collect()
    }

    /// Every check, whatever its paths.
    pub fn all_checks(&self) -> Vec<Check> {
        self.checks.iter().map(|it| it.check.clone()).collect()
    }

    /// Whether the policy says what is tested, and `path` is not among that.
    pub fn leaves_out(&self, path: &RepoPath) -> bool {
        let mut tests = self.checks.iter().filter(|it| it.check.role == CheckRole::Test).peekable();
        tests.peek().is_some() && !tests.any(|it| it.covers(path))
    }

    /// The time limit of one run.
    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Whether `path` is sensitive by the built-in list or by this policy.
    pub fn is_sensitive(&self, path: &RepoPath) -> bool {
        crate::card::is_sensitive(path) || any(&self.sensitive, path)
    }

    /// Whether `path` is only a test's fixture that is named like something sensitive.
    pub(crate) fn is_fixture(&self, path: &RepoPath) -> bool {
        !any(&self.sensitive, path) && (is_test_path(path) || self.names_as_test(path))
    }

    /// Whether the file, folder or glob `entry` names only docs or tests.
    pub(crate) fn is_docs_or_tests(&self, entry: &RepoPath) -> bool {
        let is_so = |path: &RepoPath| match self.role_of(path) {
            Some(role) => matches!(role, EditRole::Docs | EditRole::Test),
            None => self.names_as_test(path) || is_docs_or_test_by_name(path),
        };
        !self.is_sensitive(entry) && (is_so(entry) || is_so(&entry.child("*")))
    }

    /// Whether the policy lets `test` fail. An entry names a test, its file, or a group between;
    /// it may leave out the file, as a runner's own output does.
    pub fn is_known_failing(&self, test: &TestId) -> bool {
        let begins = |id: &str, entry: &str| {
            let rest = id.strip_prefix(entry);
            rest.is_some_and(|rest| {
                rest.is_empty() || rest.starts_with("::") || rest.starts_with('[')
            })
        };
        let id = test.to_string();
        self.known_failing.iter().any(|entry| {
            begins(&id, entry)
                || begins(&id, &format!("{}/{entry}", self.folder))
                || test.name() == entry
                || is_name_in_junit(entry, test)
        })
    }

    /// The role that `[roles]` gives `path`.
    pub(crate) fn role_of(&self, path: &RepoPath) -> Option<EditRole> {
        self.roles.iter().find(|(_, patterns)| any(patterns, path)).map(|(role, _)| *role)
    }

    pub(crate) fn names_as_test(&self, path: &RepoPath) -> bool {
        any(&self.tests, path)
    }

    pub(crate) fn names_as_no_proof(&self, path: &RepoPath) -> bool {
        any(&self.no_proof, path)
    }
}

fn any(patterns: &[Pattern], path: &RepoPath) -> bool {
    patterns.iter().any(|pattern| pattern.matches(path))
}

/// Whether `entry` is what a JUnit report calls `test`, as `spec.price_spec::Price adds` is for
/// `spec/price_spec.rb::Price::adds`. A policy may be from when the runner was known only by that.
fn is_name_in_junit(entry: &str, test: &TestId) -> bool {
    let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()));
    let Some((class, name)) = entry.split_once("::").filter(|(class, _)| !class.contains('/'))
    else {
        return false;
    };
    match test.suite().rsplit_once('.').filter(|_| test.suite().contains('/')) {
        Some((file, _)) => letters(entry) == letters(file) + &letters(test.name()),
        // CTest gives a test's name as its class too.
        None => {
            class == name
                && (name == test.name() || name == format!("{}.{}", test.suite(), test.name()))
        }
    }
}
