//! Languages that cflow cannot read, and tools that belong to no language.

use cflow_core::Result;

use super::LeftoverSort::{Cache, CacheFile};
use super::{Ecosystem, Leftover, Project};
use crate::dependencies::Lock;

pub(super) static OTHER: Ecosystem = Ecosystem {
    unread_extensions: &[
        "c", "cc", "clj", "cpp", "cs", "cxx", "dart", "erl", "ex", "exs", "fs", "groovy", "h",
        "hh", "hpp", "hs", "java", "jl", "kt", "kts", "lua", "m", "ml", "mm", "php", "pl", "proto",
        "r", "rb", "scala", "sh", "sql", "swift", "zig",
    ],
    detect,
    locks: &[Lock::of("Gemfile", "Gemfile.lock"), Lock::of("composer.json", "composer.lock")],
    runner_settings: &[".rspec", "phpunit.xml"],
    lint_settings: &[".rubocop.yml", ".shellcheckrc", "phpstan.neon"],
    junit_writers: &[
        "bats", "ctest", "dotnet", "gradle", "mix", "mvn", "phpunit", "rspec", "sbt", "swift",
    ],
    linters: &["codespell", "phpstan", "pre-commit run", "rubocop", "shellcheck", "typos"],
    installers: &["bundle install", "composer install"],
    interpreters: &["bash", "bats", "dash", "lua", "perl", "php", "ruby", "sh", "zsh"],
    launchers: &["bundle exec", "command", "env", "exec", "nice", "time", "timeout"],
    leftovers: &[Leftover::new(Cache, ".gradle"), Leftover::new(CacheFile, ".DS_Store")],
    ..Ecosystem::EMPTY
};

fn detect(project: &Project) -> Result<Option<String>> {
    let makefile = project.text("Makefile")?.unwrap_or_default();
    if makefile.lines().any(|line| line.starts_with("test:")) {
        return Ok(Some("make test".into()));
    }
    let builds = [("gradlew", "./gradlew test"), ("mvnw", "./mvnw test"), ("pom.xml", "mvn test")];
    let build = builds.into_iter().find(|(marker, _)| project.has(marker));
    Ok(build.map(|(_, command)| command.to_owned()))
}
