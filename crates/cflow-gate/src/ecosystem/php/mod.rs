//! PHP, with Composer and PHPUnit.

mod meaning;
mod signs;
mod syntax;
mod tracing;

use cflow_core::Result;

use super::LeftoverSort::{Cache, CacheFile, Installed};
use super::{Ecosystem, Joint, Leftover, Packaging, Probing, Project, Runner, json_name};
use crate::dependencies::Lock;
use crate::edit::EditRole;
use crate::report::{Case, Dialect, Status, TestId};
use crate::source::{Language, Literal};
use crate::split::{Manifest, Syntax};

pub(super) static PHP: Ecosystem = Ecosystem {
    name: "PHP",
    language: Some(Language {
        meaning: meaning::meaning,
        tracing: Some(tracing::TRACING),
        signs: signs::SIGNS,
        is_test_file: |path| {
            path.file_name().ends_with("Test.php")
                && !path.names().any(|it| it == b"src" || it == b"app")
        },
        suites_of: syntax::classes,
        tests_import_each_other: true,
        callee: syntax::callee,
        suppressions: &["@phpstan-ignore", "@psalm-suppress", "phpcs:disable", "phpcs:ignore"],
        literals: &[
            ("integer", Literal::Integer),
            ("float", Literal::Float),
            ("boolean", Literal::Boolean),
            ("string_content", Literal::Text),
        ],
        loaders: &["getenv", "include", "require", "require_once"],
        constructors: &["__construct"],
        ..Language::new(
            &["php"],
            |_| tree_sitter_php::LANGUAGE_PHP.into(),
            syntax::shapes,
            syntax::throw_first,
        )
    }),
    test_folders: &["Tests"],
    detect,
    detect_install: |project| {
        let is_installed = project.has("composer.json") && project.has("vendor/bin");
        Ok(is_installed.then(|| "composer install --no-interaction --no-scripts".into()))
    },
    packaging: Packaging {
        name: json_name,
        names_its_tests: |project| Ok(has_settings(project)),
        ..Packaging::of(&["composer.json"])
    },
    manifests: &[Manifest {
        file: "composer.json",
        syntax: Syntax::Json,
        settings: &["/autoload-dev", "/scripts"],
        lint_settings: &[],
        roles: &[
            (
                EditRole::Inert,
                &[
                    "/authors",
                    "/description",
                    "/extra/branch-alias",
                    "/funding",
                    "/homepage",
                    "/keywords",
                    "/license",
                    "/suggest",
                    "/support",
                    "/version",
                ],
            ),
            (
                EditRole::Dependency,
                &["/conflict", "/minimum-stability", "/prefer-stable", "/repositories", "/require"],
            ),
            (EditRole::Tooling, &["/archive", "/config/allow-plugins", "/config/sort-packages"]),
        ],
        test_dependencies: &["/require-dev"],
        may_hold_only_settings: false,
    }],
    locks: &[Lock::of("composer.json", "composer.lock")],
    runner_settings: &["phpunit.dist.xml", "phpunit.xml*"],
    lint_settings: &[
        ".php-cs-fixer*",
        "phpcs.xml*",
        "phpstan*.neon",
        "phpstan.neon*",
        "psalm*.xml",
        "rector.php",
    ],
    toolchain: |_| vec!["php -r echo(PHP_VERSION);".into()],
    runners: &[Runner::narrowed("PHPUnit", "classes")],
    test_runners: &["phpunit", "simple-phpunit"],
    junit_writers: &["paratest", "pest", "phpunit"],
    dialects: &[Dialect { runner: "phpunit", mark: None, identify }],
    no_tests_phrases: &["No tests executed"],
    linters: &["php-cs-fixer", "phpcs", "phpstan", "psalm"],
    installers: &["composer install"],
    interpreters: &["php"],
    advice: &[
        ("pest", "Give Pest `--log-junit junit.xml`."),
        ("paratest", "Give ParaTest `--log-junit junit.xml`."),
    ],
    probing: Probing {
        variables: |places| {
            vec![("PHP_INI_SCAN_DIR", format!("{}/php", places.probes), Joint::LastFolder)]
        },
        ..Probing::NONE
    },
    leftovers: &[
        Leftover::new(Installed, "vendor").if_it_holds("autoload.php"),
        Leftover::new(Cache, ".phpunit.cache"),
        Leftover::new(CacheFile, ".phpunit.result.cache"),
    ],
    ..Ecosystem::EMPTY
};

/// What PHP says of code that is not there.
const MISSING_CODE: [&str; 4] =
    ["Error: Call to undefined ", "Error: Class \"", "Error: Class '", "Error: Undefined constant"];

fn has_settings(project: &Project) -> bool {
    ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"].iter().any(|it| project.has(it))
}

fn detect(project: &Project) -> Result<Option<String>> {
    let is_required =
        project.text("composer.json")?.is_some_and(|it| it.contains("phpunit/phpunit"));
    let program =
        if project.has("vendor/bin/phpunit") { "php vendor/bin/phpunit" } else { "phpunit" };
    Ok(match (has_settings(project), is_required && project.has("tests")) {
        (true, _) => Some(program.into()),
        (false, true) => Some(format!("{program} tests")),
        (false, false) => None,
    })
}

fn identify(case: &mut Case, _: &str) -> Option<TestId> {
    // The first line of a failure's text is the test's name.
    let mut lines = case.text.lines().filter(|line| !line.trim().is_empty());
    case.message = lines.nth(1).unwrap_or_default().to_owned();
    if case.error.contains("RiskyTest") {
        case.status = Status::Passed;
    } else if case.status == Status::Failed && MISSING_CODE.iter().any(|it| case.text.contains(it))
    {
        case.status = Status::Unloadable;
    }
    if case.class.is_none() {
        // A data provider has failed, and the suite around it is `Class::method`.
        let (class, method) = case.suites.last()?.split_once("::").unwrap_or(("*", ""));
        return Some(TestId::new(&class.replace('\\', "."), method));
    }
    Some(case.plain_id())
}
