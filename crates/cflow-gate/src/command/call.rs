//! One call of a program in a shell command, and what sort of work it does.

use serde::{Deserialize, Serialize};

use crate::ecosystem::{self, Ecosystem};

/// How the names of scripts and `make` targets that lint begin.
const LINT_SCRIPTS: &[&str] = &[
    "check-format",
    "check-types",
    "clippy",
    "fmt-check",
    "fmt:check",
    "format-check",
    "format:check",
    "lint",
    "mypy",
    "type-check",
    "typecheck",
];
/// Options of linters that choose no rule.
const PLAIN_LINT_OPTIONS: &[&str] = &[
    "--",
    "--all",
    "--all-features",
    "--all-targets",
    "--check",
    "--deny",
    "--frozen",
    "--locked",
    "--max-warnings",
    "--noEmit",
    "--offline",
    "--quiet",
    "--strict",
    "--workspace",
    "-D",
    "-p",
    "-q",
];

/// Options of test runners that leave no test out.
const IDLE_OPTIONS: &[&str] = &[
    "--locked",
    "--no-fail-fast",
    "--offline",
    "--quiet",
    "--tb=short",
    "--verbose",
    "-count=1",
    "-q",
    "-s",
    "-v",
    "-vv",
    "-x",
];

/// What one program of a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Work {
    /// It runs tests, and nothing else.
    Tests,
    /// It checks source without running it.
    Lint,
    /// It installs dependencies.
    Install,
    /// It judges the coverage of the tests before it.
    CoverageReport,
    /// It may do anything.
    Unknown,
}

/// A program with its arguments.
pub(crate) struct Call<'a> {
    pub(crate) program: &'a str,
    pub(crate) arguments: &'a [&'a str],
    /// Whether a launcher looks the program up as a module, which a file of the project can shadow.
    pub(crate) is_module: bool,
}

impl<'a> Call<'a> {
    /// The call that `words` come to, without launchers such as `env` and `uv run`.
    pub(crate) fn of(words: &'a [&'a str]) -> Option<Self> {
        let (program, arguments) = words.split_first()?;
        let mut call = Self { program, arguments, is_module: false };
        while let Some(launched) = call.launched() {
            call = launched;
        }
        Some(call)
    }

    fn launched(&self) -> Option<Self> {
        if let ("php", [program, arguments @ ..]) = (self.name(), self.arguments)
            && program.starts_with("vendor/bin/")
        {
            return Some(Self { program, arguments, is_module: false });
        }
        let start = ecosystem::listed(|it| it.launchers).find_map(|it| self.end_of_launcher(it))?;
        let is_setting = |word: &str| {
            word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('=')
        };
        let at = (start..self.arguments.len()).find(|at| !is_setting(self.arguments[*at]))?;
        Some(Self {
            program: self.arguments[at],
            arguments: &self.arguments[at + 1..],
            is_module: self.arguments[..at].last() == Some(&"-m"),
        })
    }

    /// Where the arguments go on after `launcher`, if this is a call of it.
    fn end_of_launcher(&self, launcher: &str) -> Option<usize> {
        let Some((name, word)) = launcher.split_once(' ') else {
            return (self.name() == launcher).then_some(0);
        };
        let at = self.arguments.iter().position(|argument| *argument == word)?;
        let is_first = self.arguments[..at].iter().all(|argument| argument.starts_with('-'));
        (self.name() == name && is_first).then_some(at + 1)
    }

    /// The program without its folder, its version or a Windows ending, as `python` is for `bin/python3.12`.
    pub(crate) fn name(&self) -> &str {
        let name = self.program.rsplit(['/', '\\']).next().unwrap_or_default();
        let name =
            [".exe", ".cmd", ".bat"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            plain @ ("lua" | "perl" | "php" | "pip" | "python" | "ruby") => plain,
            _ => name,
        }
    }

    /// The call without the options that have no bearing on which tests it runs.
    pub(crate) fn without_idle_options(&self) -> String {
        let arguments = self.arguments.iter().copied().filter(|it| !IDLE_OPTIONS.contains(it));
        Vec::from_iter([self.name()].into_iter().chain(arguments)).join(" ")
    }

    pub(crate) fn operands(&self) -> Vec<&'a str> {
        self.arguments.iter().copied().filter(|word| !word.starts_with('-')).collect()
    }

    pub(crate) fn options(&self) -> impl Iterator<Item = &'a str> {
        self.arguments.iter().copied().filter(|word| word.starts_with('-'))
    }

    /// The value of the first of `options` that is given.
    pub(crate) fn value_of(&self, options: &[&str]) -> Option<&'a str> {
        for (at, word) in self.arguments.iter().enumerate() {
            match word.split_once('=') {
                Some((option, value)) if options.contains(&option) => return Some(value),
                None if options.contains(word) => return self.arguments.get(at + 1).copied(),
                _ => {}
            }
        }
        None
    }

    /// Whether it is one of the calls that some ecosystem has in `list`.
    pub(crate) fn is_in(&self, list: fn(&'static Ecosystem) -> &'static [&'static str]) -> bool {
        ecosystem::listed(list).any(|known| {
            let mut words = known.split(' ');
            words.next() == Some(self.name()) && words.all(|word| self.arguments.contains(&word))
        })
    }

    pub(crate) fn work(&self) -> Work {
        let targets = if self.name() == "make" { self.operands() } else { Vec::new() };
        if self.is_in(|it| it.test_runners) || self.is_in(|it| it.junit_writers) {
            Work::Tests
        } else if self.is_in(|it| it.linters)
            || (!targets.is_empty() && targets.into_iter().all(is_named_like_lint))
        {
            Work::Lint
        } else if self.is_in(|it| it.installers) {
            Work::Install
        } else if self.is_in(|it| it.coverage_reports) {
            Work::CoverageReport
        } else {
            Work::Unknown
        }
    }

    /// Whether it is a linter that takes its rules from the project's settings alone.
    pub(crate) fn is_plain_lint(&self) -> bool {
        self.is_in(|it| it.linters)
            && self.options().all(|option| {
                PLAIN_LINT_OPTIONS.contains(&option.split('=').next().unwrap_or_default())
            })
    }
}

pub(super) fn is_named_like_lint(script: &str) -> bool {
    LINT_SCRIPTS.iter().any(|start| script.starts_with(start)) && !script.contains("test")
}
