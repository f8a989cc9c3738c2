//! Java, with Maven and Gradle. Kotlin is built by the same tools, and is not read.

mod gradle;
mod maven;
mod meaning;
mod signs;
mod syntax;
mod tracing;

use cflow_core::{RepoPath, Result};

use super::LeftoverSort::Cache;
use super::{Ecosystem, Joint, Leftover, Packaging, Probing, Project, RunPlaces, Runner, Variable};
use crate::dependencies::Lock;
use crate::source::{Language, Literal};
use crate::split::BuildFile;

pub(super) static JAVA: Ecosystem = Ecosystem {
    name: "Java",
    language: Some(Language {
        meaning: meaning::meaning,
        tracing: Some(tracing::TRACING),
        signs: signs::SIGNS,
        is_test_file,
        suites_of: syntax::classes,
        computes_test_names: true,
        tests_import_each_other: true,
        callee: syntax::callee,
        suppressions: &["@SuppressWarnings", "CHECKSTYLE:OFF", "NOPMD", "NOSONAR", "spotless:off"],
        literals: &[
            ("decimal_integer_literal", Literal::Integer),
            ("hex_integer_literal", Literal::Integer),
            ("decimal_floating_point_literal", Literal::Number),
            ("true", Literal::Boolean),
            ("false", Literal::Boolean),
            ("string_fragment", Literal::Text),
        ],
        loaders: &["forName", "getResource", "getResourceAsStream", "getenv"],
        ..Language::new(
            &["java"],
            |_| tree_sitter_java::LANGUAGE.into(),
            syntax::shapes,
            syntax::throw_first,
        )
    }),
    unread_extensions: &["groovy", "scala"],
    test_folders: &["integrationTest", "testFixtures"],
    detect,
    packaging: Packaging {
        name: |manifest| maven::artifact(manifest),
        runs_tests_of: |outer, inner| {
            Ok(maven::has_modules(outer)? || gradle::includes(outer, inner))
        },
        also_builds: &["kt", "kts"],
        ..Packaging::of(&["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle*"])
    },
    build_files: &[
        BuildFile { file: "pom.xml", read: maven::entries },
        BuildFile { file: "*.gradle", read: gradle::entries },
        BuildFile { file: "*.gradle.kts", read: gradle::entries },
        BuildFile { file: "gradle.properties", read: gradle::entries },
    ],
    locks: &[Lock::of("build.gradle", "gradle.lockfile"), Lock::by_hand("gradle/*.versions.toml")],
    runner_settings: &["junit-platform.properties", "testng.xml", ".mvn/"],
    lint_settings: &["checkstyle*.xml", "pmd*.xml", "spotbugs*.xml"],
    tool_settings: &[
        ".java-version",
        ".sdkmanrc",
        "gradle-wrapper.*",
        "gradlew*",
        "maven-wrapper.*",
        "mvnw*",
    ],
    runners: &[
        Runner::narrowed("Maven (Surefire), with JUnit 4 and 5", "classes"),
        Runner::narrowed("Gradle, with JUnit 4 and 5", "classes"),
    ],
    toolchain: |_| vec!["java --version".into()],
    junit_writers: &["gradle", "gradlew", "mvn", "mvnw", "sbt"],
    dialects: &[maven::SUREFIRE],
    no_tests_phrases: &["No tests to run", "Tests are skipped", ":test NO-SOURCE", ":test SKIPPED"],
    advice: &[
        ("mvn", "Surefire wrote no XML report in the project. Leave its `disableXmlReport` off."),
        (
            "gradlew",
            "Call `./gradlew` in the command itself, so that cflow can give it an init script.",
        ),
    ],
    probing: Probing {
        variables,
        first_words: Some((&["gradle", "gradlew"], gradle::first_words)),
        exclusions: Some((maven::EXCLUSIONS, maven::exclusion)),
        ..Probing::NONE
    },
    leftovers: &[
        // The compiler plug-in leaves the classes and resources of files that are gone.
        Leftover::new(Cache, "target").if_there_is("pom.xml").with_stale(&[
            "classes",
            "generated-sources",
            "generated-test-sources",
            "maven-status",
            "test-classes",
        ]),
        // Without the init script, a task whose reports are there is taken to be up to date.
        Leftover::new(Cache, "build").if_there_is("build.gradle").with_stale(&["test-results"]),
        Leftover::new(Cache, "build").if_there_is("build.gradle.kts").with_stale(&["test-results"]),
        Leftover::new(Cache, ".gradle"),
        Leftover::new(Cache, ".kotlin"),
    ],
    ..Ecosystem::EMPTY
};

pub(super) static KOTLIN: Ecosystem = Ecosystem {
    name: "Kotlin",
    unread_extensions: &["kt", "kts"],
    test_folders: &[
        "androidTest",
        "androidUnitTest",
        "commonTest",
        "jsTest",
        "jvmTest",
        "nativeTest",
    ],
    lint_settings: &["detekt.yml"],
    runners: &[Runner::narrowed("Gradle and Maven, as for Java", "classes").untried()],
    linters: &["detekt", "ktlint"],
    ..Ecosystem::EMPTY
};

/// Under `src/main`, `LoadTest.java` is a part of the product.
fn is_test_file(path: &RepoPath) -> bool {
    let name = path.file_name();
    (name.ends_with("Test.java") || name.ends_with("Tests.java"))
        && !path.names().any(|folder| folder == b"main")
}

/// Gradle comes first only where its wrapper says that the project is built with it.
fn detect(project: &Project) -> Result<Option<String>> {
    let is_gradle = gradle::is_project(project);
    let has_pom = project.has("pom.xml");
    let program = match project.wrapper("gradlew") {
        Some(wrapper) if is_gradle || project.has("gradlew") => wrapper,
        _ if has_pom || project.has("mvnw") => project.wrapper("mvnw").unwrap_or("mvn".into()),
        _ if is_gradle => "gradle".into(),
        _ => return Ok(None),
    };
    Ok(Some(format!("{program} test")))
}

fn variables(places: &RunPlaces) -> Vec<Variable> {
    vec![("MAVEN_OPTS", maven::options(places), Joint::FirstWords)]
}
