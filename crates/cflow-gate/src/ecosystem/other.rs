//! Languages that cflow cannot read, and tools that belong to no language.

use cflow_core::Result;

use super::LeftoverSort::CacheFile;
use super::{Ecosystem, Leftover, Project};

pub(super) static OTHER: Ecosystem = Ecosystem {
    unread_extensions: &[
        "clj", "dart", "erl", "ex", "exs", "hs", "jl", "lua", "m", "ml", "mm", "pl", "proto", "r",
        "sh", "sql", "swift", "zig",
    ],
    detect,
    lint_settings: &[".shellcheckrc"],
    task_files: &["Justfile", "Makefile", "Taskfile.yml", "justfile"],
    junit_writers: &["bats", "mix", "swift"],
    // Not "Nothing to be done": make says that too when the tests have run on these very files.
    no_tests_phrases: &["'test' is up to date"],
    advice: &[("bats", "Give Bats `--report-formatter junit`.")],
    linters: &["codespell", "pre-commit run", "shellcheck", "typos"],
    interpreters: &["bash", "bats", "dash", "lua", "perl", "sh", "zsh"],
    launchers: &["command", "env", "exec", "nice", "time", "timeout"],
    leftovers: &[Leftover::new(CacheFile, ".DS_Store")],
    ..Ecosystem::EMPTY
};

fn detect(project: &Project) -> Result<Option<String>> {
    let makefile = project.text("Makefile")?.unwrap_or_default();
    Ok(makefile.lines().any(|line| line.starts_with("test:")).then(|| "make test".into()))
}
