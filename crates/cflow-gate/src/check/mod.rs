//! Checks: the commands that judge a change, and what each is for.

mod parts;

use std::fmt;
use std::time::Duration;

use cflow_core::{RepoPath, Result};
use serde::{Deserialize, Serialize};

pub(crate) use self::parts::may_build;
pub use self::parts::{Part, parts};
use crate::change::{Change, Files};
use crate::command::{Author, VerifyCommand};
use crate::ecosystem::{self, Machine};
use crate::policy::Policy;

/// What a check is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckRole {
    /// The policy's `setup`, which installs dependencies when they have changed.
    Setup,
    /// A part of a command that installs dependencies.
    Install,
    /// It makes what the other checks load, on every tree.
    Build,
    /// It runs the code.
    #[default]
    Test,
    /// It reads the code.
    Lint,
}

impl CheckRole {
    /// Whether it installs dependencies.
    pub fn installs(self) -> bool {
        matches!(self, Self::Setup | Self::Install)
    }
}

impl fmt::Display for CheckRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Setup => "setup",
            Self::Install => "install",
            Self::Build => "build",
            Self::Test => "test",
            Self::Lint => "lint",
        })
    }
}

/// A check as it was given. Its command may have several [`Part`]s.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// What findings call it; by default its command.
    pub name: Option<String>,
    /// What it runs.
    pub command: VerifyCommand,
    /// What it is for.
    pub role: CheckRole,
    /// The time limit of one run; by default the policy's.
    pub timeout: Option<Duration>,
    /// The file, folder or glob of its JUnit reports, from its folder. By default they are looked for.
    pub report: Option<String>,
}

impl Check {
    /// A check that only has a command.
    pub fn new(role: CheckRole, command: VerifyCommand) -> Self {
        Self { name: None, command, role, timeout: None, report: None }
    }

    /// Whether it tests or lints, and does not just prepare for that.
    pub fn judges(&self) -> bool {
        matches!(self.role, CheckRole::Test | CheckRole::Lint)
    }
}

/// The checks that were named for `changes`: a person's `own` command alone, or else the policy's
/// and the card's.
pub fn named(policy: &Policy, own: Option<&VerifyCommand>, changes: &[Change]) -> Vec<Check> {
    let mut checks = Vec::new();
    if own.is_none_or(|own| own.author != Author::Person) {
        checks = policy.checks_for(changes.iter().map(|change| &change.path));
    }
    checks.extend(own.map(|own| Check::new(CheckRole::Test, own.clone())));
    let mut distinct: Vec<Check> = Vec::new();
    for check in checks {
        let VerifyCommand { text, folder, .. } = &check.command;
        if !distinct.iter().any(|it| it.command.text == *text && it.command.folder == *folder) {
            distinct.push(check);
        }
    }
    distinct
}

/// Completes the `named` checks of `changes` in `folder`: with detected test commands if none of
/// them tests or only an agent's does, and with the policy's set-up and build.
pub fn complete(
    mut named: Vec<Check>,
    policy: &Policy,
    folder: &RepoPath,
    changes: &[Change],
    files: &dyn Files,
    machine: &dyn Machine,
) -> Result<Vec<Check>> {
    let changed: Vec<_> = changes.iter().map(|change| &change.path).collect();
    let detect = || ecosystem::detect_for(files, machine, folder, &changed);
    let has_tests = |checks: &[Check]| checks.iter().any(|check| check.role == CheckRole::Test);
    let agents = named.iter().find(|check| check.command.author == Author::Agent);
    if !has_tests(&named) {
        for command in detect()? {
            tracing::info!(
                "no test command was named, so `{}` was detected in `{}`",
                command.text,
                command.folder
            );
            named.push(Check::new(CheckRole::Test, command));
        }
    } else if let Some(agents) = agents.filter(|_| !has_tests(&policy.all_checks())) {
        let agents_calls = agents.command.read(files)?.test_calls;
        for own in detect()? {
            if !own.read(files)?.test_calls.is_subset(&agents_calls) {
                tracing::info!("`{}` runs the tests that the agent's command leaves out", own.text);
                let backstop = VerifyCommand { author: Author::Backstop, ..own };
                named.push(Check::new(CheckRole::Test, backstop));
            }
        }
    }
    if named.is_empty() {
        return Ok(named);
    }
    Ok(policy.preparations().into_iter().chain(named).collect())
}
