//! Go.

mod meaning;
mod signs;
mod syntax;
mod tracing;

use cflow_core::Result;

use super::{Ecosystem, Packaging, Probing, Project, Runner};
use crate::dependencies::Lock;
use crate::edit::EditRole;
use crate::source::{Language, Literal};
use crate::split::{Manifest, Syntax};

pub(super) static GO: Ecosystem = Ecosystem {
    name: "Go",
    language: Some(Language {
        meaning: meaning::meaning,
        tracing: Some(tracing::TRACING),
        signs: signs::SIGNS,
        telling_words: meaning::TELLING_WORDS,
        is_test_file: |path| path.file_name().ends_with("_test.go"),
        suites_of: |path, _| vec![path.parent().unwrap_or_default().to_string()],
        // A comment can be an example's expected output.
        comments_count: true,
        suppressions: &["nolint", "lint:ignore", "lint:file-ignore"],
        literals: &[
            ("int_literal", Literal::Integer),
            ("float_literal", Literal::Float),
            ("true", Literal::Boolean),
            ("false", Literal::Boolean),
            ("interpreted_string_literal_content", Literal::Text),
        ],
        loaders: &["env"],
        ..Language::new(
            &["go"],
            |_| tree_sitter_go::LANGUAGE.into(),
            syntax::shapes,
            syntax::throw_first,
        )
    }),
    detect,
    packaging: Packaging {
        name: |manifest| {
            manifest.lines().find_map(|line| Some(line.strip_prefix("module ")?.trim().into()))
        },
        ..Packaging::of(&["go.mod"])
    },
    manifests: &[Manifest {
        file: "go.mod",
        syntax: Syntax::Directives,
        settings: &[],
        lint_settings: &[],
        roles: &[
            (EditRole::Dependency, &["/exclude", "/require", "/toolchain"]),
            (EditRole::Inert, &["/retract"]),
        ],
        test_dependencies: &[],
        may_hold_only_settings: false,
    }],
    tool_settings: &[".goreleaser.*"],
    locks: &[Lock::of("go.mod", "go.sum"), Lock::of("go.mod", "go.work.sum")],
    lint_settings: &[".golangci.*", "staticcheck.conf"],
    toolchain: |_| vec!["go env GOVERSION".into()],
    runners: &[Runner::narrowed("`go test`", "tests")],
    probing: Probing { stand_ins: &["go"], ..Probing::NONE },
    test_runners: &["go test"],
    linters: &["go vet", "gofmt", "golangci-lint", "staticcheck"],
    installers: &["go mod download"],
    coverage_reports: &["go tool cover"],
    ..Ecosystem::EMPTY
};

fn detect(project: &Project) -> Result<Option<String>> {
    Ok(project.text("go.mod")?.map(|_| "go test ./...".into()))
}
